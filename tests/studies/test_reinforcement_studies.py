"""The studies of reinforcement learning, at their full size and default seed."""

import io

import pytest

import learngames as lg
from learngames.studies.claims import Claim, claims_table
from learngames.studies.reproduce import find_study, reproduce

CLAIMS = {"roth-erev": 30, "centipede": 16, "replicator": 5, "convergence": 6}


@pytest.mark.parametrize(("name", "count"), CLAIMS.items())
def test_every_claim_holds(name, count, tmp_path):
    report = reproduce(find_study(name), tmp_path, progress=False)
    tables = [table for table in report.tables.values() if "holds" in table]
    assert sum(map(len, tables)) == count
    for table in tables:
        assert table.holds.all(), table[~table.holds].to_string()
    for figure in report.figures.values():
        figure.savefig(io.BytesIO(), dpi=20)


def test_twenty_forgetful_runs_reach_the_ultimatum_equilibrium():
    rule = lg.ErevRoth(experimentation=0.05, forgetting=0.001, initial="random")
    table = lg.simulate(lg.Ultimatum(strategy_method=True), rule, runs=20, periods=10**6).table
    assert (table.modal_demand == 9).mean() >= 0.9
    assert 8.65 < table.demand.mean() < 8.85


def test_a_claim_outside_its_bounds_is_reported_as_failed():
    measured = [0.5, 1.5, 2.5, float("nan")]
    table = claims_table(Claim("claim", "measure", value, 1, 2) for value in measured)
    assert table.holds.tolist() == [False, True, False, False]
