"""A sweep with phases equals a chain of continued simulations."""

import numpy as np
import pandas as pd
import pytest
from sweeping import EXPERIMENT, assert_same, assert_same_arrays, rows_on_disk, small_sweep

import learngames as lg

RULE = lg.SoftmaxQ(decay=1e-3)
SHOCK = {"shock": {"from": 101, "game.bias": 0.3}}


def test_each_phase_changes_what_it_names_and_keeps_the_rest(tmp_path):
    phases = {
        "shock": {"from": 101, "agents.receiver.learning_rate": 0.5},
        "entry": {"game.bias": 0.4, "newcomers": ["sender"], "rewind": "receiver"},
    }
    over = {"phases.shock.game.bias": [0.2, 0.3], "phases.entry.from": [201, 251]}
    listed = {"record": [0, 100, 101, 300], "log": [100, 101, 300]}
    small_sweep(tmp_path, over, agents=RULE, phases=phases, keep="values", **listed)
    quick = {"sender": RULE, "receiver": RULE.replace(learning_rate=0.5)}
    first = lg.simulate(
        lg.CheapTalk(), RULE, runs=3, seed=7, periods=100, record=[0, 100], log=[100]
    )
    for swept, stored in lg.load(tmp_path).cells():
        bias, entry = swept.values()
        options = {"start": first, "periods": entry - 101, "record": [101], "log": [101]}
        second = lg.simulate(lg.CheapTalk(bias=bias), quick, **options)
        options = {"start": second, "periods": 301 - entry, "record": [300], "log": [300]}
        options |= {"newcomers": ["sender"], "rewind": ["receiver"]}
        third = lg.simulate(lg.CheapTalk(bias=0.4), quick, **options)
        assert stored.table.equals(third.table)
        assert (stored.game, stored.agents) == (third.game, third.agents)
        assert_same_arrays(stored.values, third.values)
        chain = first, second, third
        for name in ("curves", "plays"):
            rows = pd.concat(getattr(result, name) for result in chain)
            expected = rows.sort_values("run", kind="stable", ignore_index=True)
            pd.testing.assert_frame_equal(getattr(stored, name), expected, check_exact=True)
        for name in ("history", "value_history"):
            expected = np.hstack([getattr(result, name)["sender"] for result in chain])
            assert np.array_equal(getattr(stored, name)["sender"], expected)


@pytest.mark.parametrize("engine", ["kernel", "env"])
def test_phases_that_change_nothing_change_no_bit(tmp_path, engine):
    options = {"record": [-301, -200, -1], "log": range(95, 105), "average_over": 20}
    cuts = {name: {"from": first} for name, first in zip("abcd", (1, 100, 100, 281), strict=True)}
    cut = small_sweep(tmp_path / "cut", phases=cuts, engine=engine, **options)
    assert_same(cut, small_sweep(tmp_path / "whole", **options))


def test_the_last_phase_may_run_until_it_converges(tmp_path):
    stored = small_sweep(tmp_path, {}, agents=RULE, phases=SHOCK, periods=None, window=500).cell()
    trained = lg.simulate(lg.CheapTalk(), RULE, runs=3, seed=7, periods=100)
    assert_same(stored, lg.simulate(lg.CheapTalk(bias=0.3), RULE, start=trained, window=500))
    assert stored.table["converged"].all()


def test_early_phases_report_greedy_policies_if_the_last_does(tmp_path):
    game, options = lg.Pricing(n_prices=3), {"periods": None, "max_periods": 200, "record": [50]}
    arguments = {"over": {}, "game": game, "agents": lg.EpsilonGreedyQ(discount=0.5)} | options
    cut = small_sweep(tmp_path / "cut", phases={"same": {"from": np.int64(101)}}, **arguments)
    assert_same(cut, small_sweep(tmp_path / "whole", **arguments))


def test_a_file_has_the_same_phases_and_a_variant_may_add_one(tmp_path):
    file = tmp_path / "experiment.toml"
    file.write_text(EXPERIMENT + "[phases.shock]\nfrom = 101\ngame.bias = 0.3\n")
    called = small_sweep(tmp_path / "called", phases=SHOCK)
    assert_same(lg.sweep(file, out=tmp_path / "read"), called)
    both = small_sweep(tmp_path / "both", variants={"calm": {}, "shaken": {"phases": SHOCK}})
    assert_same(both.cell({"variant": "shaken", "game.bias": 0}), called.cell({"game.bias": 0}))
    assert both.cell({"variant": "calm", "game.bias": 0}).game.bias == 0


def test_a_store_grows_but_its_phases_stay(tmp_path):
    key, phases = "phases.shock.game.bias", {"shock": {"from": 101}}
    small_sweep(tmp_path, {key: [0.1]}, phases=phases)
    stored = small_sweep(tmp_path, {key: [0.1, 0.2]}, phases=phases, runs=4)
    assert rows_on_disk(tmp_path) == 8
    settings = stored.settings({key: 0.2})
    assert [settings[name] for name in ("game.bias", "phases.shock.from", key)] == [0.1, 101, 0.2]
    with pytest.raises(lg.InputError, match=r"phases\.shock\.from was 101 and is now 102"):
        small_sweep(tmp_path, {key: [0.1]}, phases={"shock": {"from": 102}})


@pytest.mark.parametrize(
    ("phases", "options", "message"),
    [
        ([{"from": 5}], {}, r"as \[phases.shock\] does"),
        ({"from": 5}, {}, "should be in a named phase"),
        ({"a.b": {"from": 5}}, {}, "cannot have a dot"),
        ({"a": {"game.bias": 0.1}}, {}, r"phases\.a\.from should be .* missing"),
        ({"a": {"start": 5}}, {}, "followed by from"),
        ({"a": {"from": 0}}, {}, "from 1 to"),
        ({"a": {"from": 2.5}}, {}, "whole number"),
        ({"a": {"from": 301}}, {}, "runs end at 300"),
        ({"a": {"from": 9}, "b": {"from": 8}}, {}, "listed before it starts later, at 9"),
        ({"a": {"from": 9, "periods": 5}}, {}, "option of the whole experiment"),
        ({"a": {"from": 9, "game.bais": 0}}, {}, "did you mean 'bias'"),
        ({"a": {"from": 9, "agents.dcay": 0}}, {}, "did you mean 'decay'"),
        ({"a": {"from": 9, "game.n_states": 3}}, {}, r"phases\.a: sender had 6 observations"),
        ({"a": {"from": 9, "newcomers": ["sendr"]}}, {}, "did you mean 'sender'"),
        ({"a": {"from": 9, "rewind": True}}, {}, "list of roles or players"),
        ({"a": {"from": 291}}, {"average_over": 11}, "within the last phase"),
        ({}, {"over": {"phases.shok.game.bias": [0]}}, r"phases\.shok\.from .* missing"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(tmp_path, phases, options, message):
    with pytest.raises(lg.InputError, match=message):
        small_sweep(tmp_path / "out", phases=phases, **options)
    assert not (tmp_path / "out").exists()
