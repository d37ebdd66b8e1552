import numpy as np
import pandas as pd
import pytest

import learngames as lg

PLAYER = lg.Player("chooser", observations=1, actions=4)
PRISONERS_DILEMMA = lg.MatrixGame([[3, 0], [5, 1]], [[3, 5], [0, 1]])


def test_it_follows_the_equations():
    values = np.array([0.5, 0.25, 0.5, 0])
    agent = lg.Agent(lg.EpsilonGreedyQ(epsilon=0.8, decay=0.01, initial=values), PLAYER, seed=0)
    np.testing.assert_allclose(agent.policy, [[0.3, 0.2, 0.3, 0.2]], rtol=1e-6)
    for period, payoff in enumerate(np.random.default_rng(0).random(300), start=1):
        action = agent.act(0)
        agent.learn(payoff)
        values[action] += 0.1 * (payoff - values[action])
        epsilon = 0.8 * np.exp(-0.01 * (period - 1))
        greedy = values == values.max()
        expected = epsilon / 4 + (1 - epsilon) * greedy / greedy.sum()
        np.testing.assert_allclose(agent.policy[0], expected, rtol=1e-5)


def test_it_explores_as_often_as_stated():
    agent = lg.Agent(lg.EpsilonGreedyQ(epsilon=0.4, decay=0, initial=[1, 0, 1, 0]), PLAYER, seed=0)
    shares = np.bincount([agent.act(0) for _ in range(20_000)]) / 20_000
    np.testing.assert_allclose(shares, [0.4, 0.1, 0.4, 0.1], atol=0.015)


@pytest.mark.parametrize("schedule", [{"epsilon": 0}, {"decay": 1}])
def test_without_exploration_it_is_greedy(schedule):
    agent = lg.Agent(lg.EpsilonGreedyQ(initial=[1, 0, 1, 0], **schedule), PLAYER, seed=0)
    for _ in range(200):
        agent.learn(0)
    assert agent.policy.tolist() == [[0.5, 0, 0.5, 0]]


def test_by_default_it_stops_late_enough_for_is_nash():
    table = lg.simulate(PRISONERS_DILEMMA, lg.EpsilonGreedyQ(), runs=8).table
    assert table.converged.all()
    assert table.is_nash.all()


def test_a_constant_epsilon_needs_periods():
    with pytest.raises(lg.InputError, match="periods"):
        lg.simulate(PRISONERS_DILEMMA, lg.EpsilonGreedyQ(decay=0))


def test_engines_stop_in_the_same_period():
    rule, options = lg.EpsilonGreedyQ(decay=5e-3), {"runs": 2, "window": 300}
    kernel, env = (
        lg.simulate(lg.CheapTalk(), rule, engine=e, **options) for e in ("kernel", "env")
    )
    pd.testing.assert_frame_equal(kernel.table, env.table, check_exact=True)
    np.testing.assert_equal(kernel.policies, env.policies)
    assert kernel.table.converged.all()
