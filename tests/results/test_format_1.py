"""Every later version must open this store. The numbers are from `simulate` when it was made."""

from pathlib import Path

import pytest

import learngames as lg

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
    assert result.agents == {"sender": lg.SoftmaxQ(), "receiver": lg.SoftmaxQ(learning_rate=0.05)}
    assert result.policies["receiver"][1, 1, 2, 4] == pytest.approx(0.025711004320, abs=1e-12)
    assert result.history["sender"].shape == (2, 2, 2, 3, 3)
