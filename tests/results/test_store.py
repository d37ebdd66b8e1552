"""A folder holds one experiment, computes each run once, and knows when it is unfinished."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from sweeping import assert_same, contents_of, pieces_in, rows_on_disk, small_sweep

import learngames as lg


def test_more_runs_and_cells_compute_only_what_is_missing(tmp_path):
    out, wider = tmp_path / "out", {"game.bias": [0, 0.1, 0.25]}
    small_sweep(out, record=[100])
    first = {path: path.stat().st_mtime_ns for path in pieces_in(out)}
    small_sweep(out, wider, runs=5, record=[100])
    assert rows_on_disk(out) == 15
    assert {path: path.stat().st_mtime_ns for path in first} == first
    assert_same(lg.load(out), small_sweep(tmp_path / "fresh", wider, runs=5, record=[100]))


def test_asking_for_less_returns_less_and_loses_nothing(tmp_path):
    whole = small_sweep(tmp_path)
    before = contents_of(tmp_path)
    part = small_sweep(tmp_path, {"game.bias": [0.25]}, runs=2)
    assert part.table.equals(whole.table[3:5].reset_index(drop=True))
    assert contents_of(tmp_path) == before


def test_other_cells_join_those_stored(tmp_path):
    small_sweep(tmp_path)
    assert len(small_sweep(tmp_path, {"game.bias": [0.5]}, runs=1)) == 1
    assert lg.load(tmp_path).table["game.bias"].tolist() == [0] * 3 + [0.25] * 3 + [0.5]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 8}, "seed was 7 and is now 8"),
        ({"periods": 400}, "periods was 300 and is now 400"),
        ({"keep": "values"}, "keep was unset and is now 'values'"),
        ({"phases": {"late": {"from": 9}}}, "phases.late.game.name was unset"),
        ({"record": [10]}, r"record was \[\] and is now \[10\]"),
        (
            {"game": lg.CheapTalk(loss="absolute")},
            "game.loss was 'quadratic' and is now 'absolute'",
        ),
        ({"agents": lg.SoftmaxQ(decay=0.01)}, r"decay was the default \(5e-06\) and is now 0.01"),
        ({"agents": lg.EpsilonGreedyQ()}, "sender.rule was 'softmax-q' and is now 'epsilon-greedy"),
        (
            {"over": {"agents.decay": [0.1]}},
            r"over \['game.bias'\] and is now over \['agents.decay",
        ),
    ],
)
def test_a_different_experiment_is_refused(tmp_path, change, message):
    small_sweep(tmp_path)
    before = contents_of(tmp_path)
    with pytest.raises(lg.InputError, match=message):
        small_sweep(tmp_path, **change)
    assert contents_of(tmp_path) == before


def test_variants_may_be_added_but_not_changed(tmp_path):
    slow, fast = ({"agents.learning_rate": rate} for rate in (0.05, 0.5))
    small_sweep(tmp_path, variants={"slow": slow})
    with pytest.raises(lg.InputError, match=r"learning_rate was 0\.05 and is now 0\.5"):
        small_sweep(tmp_path, variants={"slow": fast})
    with pytest.raises(lg.InputError, match=r"game\.loss"):
        small_sweep(tmp_path, variants={"fast": fast}, game=lg.CheapTalk(loss="absolute"))
    small_sweep(tmp_path, variants={"fast": fast})
    rates = [result.agents["sender"].learning_rate for _, result in lg.load(tmp_path).cells()]
    assert rates == [0.05, 0.05, 0.5, 0.5]


def test_a_new_version_of_a_model_is_refused(tmp_path, monkeypatch):
    small_sweep(tmp_path)
    monkeypatch.setattr(lg.SoftmaxQ, "version", lg.SoftmaxQ.version + 1)
    with pytest.raises(lg.InputError, match=r"softmax-q had version \d+ and now has"):
        small_sweep(tmp_path, runs=4)
    assert len(lg.load(tmp_path)) == 6


def test_a_change_in_behaviour_is_refused_without_a_new_version(tmp_path, monkeypatch):
    small_sweep(tmp_path)
    monkeypatch.setattr(lg.CheapTalk, "initial_range", lambda *_: (-0.3, 0.0))
    with pytest.raises(lg.InputError, match="behaviour of cheap-talk with softmax-q has changed"):
        small_sweep(tmp_path, {"game.bias": [0.5]})


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 3] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize(
    "harm", [flip_a_bit, lambda p: p.write_bytes(p.read_bytes()[:100]), lambda p: p.unlink()]
)
def test_a_damaged_piece_is_noticed_and_recomputed(tmp_path, harm):
    small_sweep(tmp_path / "out", workers=2)
    harm(pieces_in(tmp_path / "out")[0])
    with pytest.raises(lg.InputError, match="unfinished: 3 of 6 runs are missing"):
        lg.load(tmp_path / "out")
    part = lg.load(tmp_path / "out", partial=True)
    assert (part.finished, len(part.table)) == (False, 3)
    small_sweep(tmp_path / "out")
    assert rows_on_disk(tmp_path / "out") == 6
    assert_same(lg.load(tmp_path / "out"), small_sweep(tmp_path / "fresh"))


def test_a_request_that_was_given_up_does_not_linger(tmp_path, monkeypatch):
    small_sweep(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr("learngames.sweeps.prepared.compute", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            small_sweep(tmp_path, runs=10**6)
    with pytest.raises(lg.InputError, match="unfinished"):
        lg.load(tmp_path)
    small_sweep(tmp_path, runs=4)
    assert len(lg.load(tmp_path)) == 8


def test_overlapping_and_foreign_pieces_are_not_mixed_in(tmp_path):
    out = tmp_path / "out"
    small_sweep(out)
    small_sweep(tmp_path / "twin", runs=5)
    small_sweep(tmp_path / "foreign", runs=9, seed=1)
    for name in ("twin", "foreign"):
        shutil.copytree(tmp_path / name / "runs", out / "runs", dirs_exist_ok=True)
    assert_same(small_sweep(out, runs=7), small_sweep(tmp_path / "fresh", runs=7))


def test_pieces_open_without_the_library(tmp_path):
    stored = small_sweep(tmp_path, record=[0, 100])
    frame = pd.read_parquet(tmp_path / "runs").sort_values(["game.bias", "run"], ignore_index=True)
    assert frame[list(stored.table)].equals(stored.table)
    assert np.array_equal(np.stack(frame["policy_receiver"][4]), stored.policies["receiver"][4])
    assert np.array_equal(np.concatenate(frame["curve_is_nash"]), stored.curves["is_nash"])


def test_the_record_has_the_whole_experiment_and_the_versions(tmp_path):
    small_sweep(tmp_path)
    record = json.loads((tmp_path / "experiment.json").read_text())
    assert record["format"] == 2
    assert record["versions"][0]["learngames"] == lg.__version__
    assert record["models"][0]["settings"]["agents.receiver.learning_rate"] == 0.1
    assert record["requests"] == [{"sweep": {"game.bias": [0, 0.25]}, "runs": 3, "finished": True}]


@pytest.mark.parametrize(
    ("text", "message"), [('{"format": 3}', "upgrade learngames"), ("{", "damaged"), ("[]", "dam")]
)
def test_a_record_that_cannot_be_read_is_left_alone(tmp_path, text, message):
    small_sweep(tmp_path)
    (tmp_path / "experiment.json").write_text(text)
    before = contents_of(tmp_path)
    for action in (lg.load, small_sweep):
        with pytest.raises(lg.InputError, match=message):
            action(tmp_path)
    assert contents_of(tmp_path) == before


def test_someone_elses_folder_is_left_alone(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    with pytest.raises(lg.InputError, match=r"other files \(thesis.tex\)"):
        small_sweep(tmp_path)
    with pytest.raises(lg.InputError, match="is a file"):
        small_sweep(tmp_path / "thesis.tex")
    with pytest.raises(lg.InputError, match="holds no sweep"):
        lg.load(tmp_path)
    assert contents_of(tmp_path) == {tmp_path / "thesis.tex": b"mine"}
