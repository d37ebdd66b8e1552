"""Every later version must open this store. The numbers are from `simulate` when it was made."""

import re
import shutil
from pathlib import Path

import pytest
from sweeping import contents_of

import learngames as lg
from learngames.results.store.description import Absent

STORE = Path(__file__).with_name("format-1")


def test_the_table_and_curves():
    stored = lg.load(STORE)
    assert stored.parameters == ["variant", "game.bias"]
    assert stored.table[["variant", "game.bias", "run"]].to_numpy().tolist() == [
        [variant, bias, run]
        for variant in ("pair", "population")
        for bias in (0, 0.25)
        for run in (0, 1)
    ]
    assert stored.table["payoff_sender"][[2, 3, 6, 7]].tolist() == pytest.approx(
        [-0.174836994690, -0.181589906609, -0.161284078998, -0.176565482958], abs=1e-12
    )
    assert stored.curves["period"].tolist() == [0, 500] * 8
    assert stored.curves["mutual_information"][4:8].tolist() == pytest.approx(
        [0.116099202846, 0.162886158072, 0.030538672643, 0.286053200080], abs=1e-12
    )


def test_a_cell():
    result = lg.load(STORE).cell({"variant": "population", "game.bias": 0.25})
    assert result.game == lg.CheapTalk(n_states=3, bias=0.25, population=2)
    rule = lg.SoftmaxQ(temperature=0.1, decay=5e-6)
    assert result.agents == {"sender": rule, "receiver": rule.replace(learning_rate=0.05)}
    assert (result.options["seed"], result.options["window"]) == (1, 10_000)
    assert result.policies["receiver"][1, 1, 2, 4] == pytest.approx(0.025711004320, abs=1e-12)
    assert result.history["sender"].shape == (2, 2, 2, 3, 3)


def test_its_policies_make_a_tidy_table():
    table = lg.load(STORE).arrow("policies").to_pandas()
    entry = "variant == 'population' and `game.bias` == 0.25 and run == 1 and role == 'receiver'"
    rows = table.query(f"{entry} and member == 1 and observation == 2 and action == 4")
    assert rows["probability"].tolist() == pytest.approx([0.025711004320], abs=1e-12)


def test_todays_runs_are_not_added_to_it(tmp_path):
    folder = shutil.copytree(STORE, tmp_path / "store")
    before = contents_of(folder)
    with pytest.raises(lg.InputError, match=r"an earlier version of learngames ran it"):
        lg.sweep(folder / "experiment.toml", out=folder, runs=3)
    assert before.items() <= contents_of(folder).items()
    assert len(lg.load(folder)) == 8


@pytest.mark.parametrize(
    ("name", "expected"),
    [("ucb", Absent("ucb", {})), ("best-response", lg.BestResponse(tolerance=1e-10))],
    ids=["a user's class with a later built-in's name", "a constant that became a parameter"],
)
def test_a_rule_is_the_one_that_was_run(tmp_path, name, expected):
    record = shutil.copytree(STORE, tmp_path / "store") / "experiment.json"
    text = record.read_text().replace('"softmax-q"', f'"{name}"')
    record.write_text(re.sub(r',\n *"agents\.\w+\.(?!rule)\w+": [^,\n]+', "", text))
    rule = lg.load(record.parent).cell({"variant": "pair", "game.bias": 0}).agents["sender"]
    assert rule == expected
