"""The two engines agree bit for bit, and a run depends on nothing but its seed and number."""

import numpy as np
import pandas as pd
import pytest
from catalogue import GAMES, RING, RULES, can_give_feedback
from running import DILEMMA, QUICK, Counting, Pond, assert_identical, on_both_engines

import learngames as lg
from learngames.runners.cell import Cell, Job
from learngames.runners.kernel.engine import Kernel
from learngames.runners.options import Options


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
def test_every_rule_on_every_game(game, rule):
    agents = dict.fromkeys(game.roles, rule)
    if rule.replies() and len(agents) > 1:
        agents[game.seats[0]] = QUICK
    if not can_give_feedback(game, rule):
        with pytest.raises(lg.InputError, match=type(rule).__name__):
            lg.simulate(game, agents, periods=1)
        return
    result = on_both_engines(game, agents, runs=2, seed=3, periods=60, record=[0, 7], log=[3, 4])
    assert any((result.history[role][:, 0] != result.policies[role]).any() for role in game.roles)


@pytest.mark.parametrize(
    ("game", "agents", "options"),
    [
        (lg.CheapTalk(), QUICK, {}),
        (lg.CheapTalk(bias=0, loss="absolute", prior="increasing"), QUICK, {"check_every": 1}),
        (lg.CheapTalk(bias=0.3, loss="fourth", prior="decreasing"), QUICK, {"check_every": 7}),
        (lg.CheapTalk(n_states=2, n_messages=5, n_actions=4, prior=[1, 3]), QUICK, {}),
        (lg.CheapTalk(n_states=4, n_messages=33, n_actions=35), QUICK, {"max_periods": 1234}),
        (lg.CheapTalk(n_states=3, edges=RING), QUICK, {}),
        (lg.CheapTalk(n_states=3, population=2), QUICK, {}),
        (
            lg.CheapTalk(),
            {
                "sender": lg.SoftmaxQ(learning_rate=0.4, temperature=1, decay=1e-2, initial="zero"),
                "receiver": lg.SoftmaxQ(learning_rate=0.05, decay=4e-3, initial="babbling"),
            },
            {"record": [1, 500, 9_000]},
        ),
        (lg.CheapTalk(n_states=3), {"sender": np.eye(3), "receiver": QUICK}, {}),
        (DILEMMA, lg.SoftmaxQ(temperature=1e4, decay=5e-3), {"log": [1, 2, 8_999]}),
        (DILEMMA, Counting(), {"stop": "greedy"}),
        (DILEMMA.replace(memory=2), lg.EpsilonGreedyQ(decay=5e-3, discount=0.9), {"log": [9]}),
        (
            Pond(),
            QUICK.replace(discount=0.5, learning_rate=1e-4),
            {"record": [0, 5, 9_000], "window": 60},
        ),
        (DILEMMA.replace(memory=1), QUICK.replace(discount=0.5), {"stop": "policy"}),
    ],
)
def test_engines_stop_in_the_same_period(game, agents, options):
    options = {"runs": 3, "seed": 11, "window": 300, "max_periods": 9_000} | options
    table = on_both_engines(game, agents, **options).table
    assert (table.converged | (table.periods == options["max_periods"])).all()
    assert table.converged.any() or options["max_periods"] < 9_000


@pytest.mark.parametrize("how", [{"workers": 3}, *({"lanes": n} for n in (1, 4, 11, 64))])
def test_workers_and_lanes_change_nothing(how):
    options = {"runs": 70, "window": 300, "max_periods": 2_050, "record": [100, 1_500]}
    plain = lg.simulate(lg.CheapTalk(), QUICK, workers=1, **options)
    assert 0 < plain.table.converged.mean() < 1
    assert_identical(plain, lg.simulate(lg.CheapTalk(), QUICK, **{"workers": 1} | how, **options))


def test_sixteen_lanes_give_the_same_bits(monkeypatch):
    game, options = lg.CheapTalk(population=2), {"runs": 20, "window": 300, "workers": 1}
    narrow = lg.simulate(game, QUICK, lanes=8, **options)
    monkeypatch.setattr("learngames.runners.kernel.engine.native_width", lambda: 16)
    assert_identical(narrow, lg.simulate(game, QUICK, **options))


def test_a_run_does_not_depend_on_its_batch():
    options = Options(window=300)
    cells = [
        Cell.of(lg.CheapTalk(bias=bias, prior=prior), QUICK.replace(learning_rate=rate), options)
        for bias, prior, rate in [(0.1, [1] * 6, 0.1), (0.2, [1, 2, 3, 3, 2, 1], 0.3)]
    ]
    mixed = Kernel(cells[0], options).run([Job(cells[0], range(9)), Job(cells[1], range(5, 7))])[1]
    alone = lg.simulate(cells[1].game, cells[1].agents, runs=8, window=300)
    pd.testing.assert_frame_equal(
        mixed.table, alone.table[5:7].reset_index(drop=True), check_exact=True
    )
    np.testing.assert_equal(mixed.policies["sender"], alone.policies["sender"][5:7])


def test_seeds_and_runs_differ():
    policies = [
        lg.simulate(lg.CheapTalk(), QUICK, runs=2, periods=50, seed=seed).policies["sender"]
        for seed in (0, 1)
    ]
    assert len({policy.tobytes() for policy in np.concatenate(policies)}) == 4
