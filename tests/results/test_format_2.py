"""Every later version must open this store. The numbers are from `simulate` when it was made."""

from pathlib import Path

import numpy as np
import pytest

import learngames as lg

STORE = Path(__file__).with_name("format-2")
RATE = "phases.shock.agents.learning_rate"


def test_the_tables():
    stored = lg.load(STORE)
    assert stored.table[["variant", RATE, "run"]].to_numpy().tolist() == [
        [variant, rate, run]
        for variant in ("talk", "prices")
        for rate in (0.2, 0.4)
        for run in (0, 1)
    ]
    assert stored.table["payoff_receiver"][[2, 3]].tolist() == pytest.approx(
        [-0.126747038104, -0.115267807477], abs=1e-12
    )
    assert stored.curves["period"].tolist() == [0, 600] * 8
    assert stored.curves["payoff_firm"][[13, 15]].tolist() == pytest.approx(
        [0.319943555880, 0.203545334793], abs=1e-12
    )
    assert stored.plays["period"].tolist() == [500, 500, 501, 501] * 8
    assert stored.plays["action"][8:16].tolist() == [0, 3, 2, 1, 2, 1, 1, 3]


def test_a_cell_has_its_values_and_what_was_in_force():
    stored = lg.load(STORE)
    talk, prices = (stored.cell({"variant": name, RATE: 0.4}) for name in ("talk", "prices"))
    assert talk.game == lg.CheapTalk(n_states=3, bias=0.25)
    assert talk.agents["sender"] == lg.SoftmaxQ(learning_rate=0.4, temperature=0.1, decay=1e-6)
    assert stored.settings({"variant": "talk", RATE: 0.4})["game.bias"] == 0.1
    assert (talk.options["stop"], talk.options["window"]) == ("policy", 50_000)
    assert (prices.options["stop"], prices.options["window"]) == ("greedy", 100_000)
    assert prices.agents["firm"].temperature == 0.03356045812510235
    assert talk.values["receiver"][1, -1, -1] == pytest.approx(-0.6137437, abs=1e-7)
    assert prices.value_history["firm"][1, 1, 1, -1, -1] == pytest.approx(0.5627908, abs=1e-7)


@pytest.mark.parametrize("variant", ["talk", "prices"])
def test_its_runs_can_go_on(variant):
    cell = lg.load(STORE).cell({"variant": variant, RATE: 0.4})
    later = lg.simulate(cell.game, cell.agents, start=cell, periods=1)
    assert later.table["periods"].tolist() == [1001, 1001]
    for role, values in cell.values.items():
        moves = 2 * cell.game.members[role]
        assert 0 < np.count_nonzero(later.values[role] != values) <= moves
