"""Softmax Q, the sampler and the stopping rule, against plain float64 NumPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax
from scipy.stats import chisquare

import learngames as lg
from learngames.simd.streams import advance, first_states


def test_one_step_by_hand():
    rule = lg.SoftmaxQ(learning_rate=0.5, temperature=1, decay=0, initial=[[0, -100], [1, 1]])
    agent = lg.Agent(rule, lg.Player("me", 2, 2), seed=0)
    assert agent.act(0) == 0
    agent.learn(-200 + 2 * np.log(3))
    np.testing.assert_allclose(agent.policy, [[0.75, 0.25], [0.5, 0.5]], rtol=1e-4)


@pytest.mark.parametrize("actions", [2, 11, 40])
def test_it_follows_the_equations_draw_by_draw(actions):
    rule, random = (
        lg.SoftmaxQ(learning_rate=0.2, temperature=0.5, decay=2e-3),
        np.random.default_rng(0),
    )
    agent = lg.Agent(rule, lg.Player("me", 3, actions), seed=4)
    q, stream = agent.values.astype(float), first_states(4, range(1), "me")[0].tolist()
    for period in range(1, 2001):
        temperature = 0.5 * np.exp(-2e-3 * (period - 1))
        seen = random.integers(3)
        bits, stream = advance(stream)
        bounds = np.append(0, softmax(q[seen] / temperature).cumsum())
        action, payoff = agent.act(seen), random.normal()
        assert bounds[action] - 1e-4 <= bits / 2**31 <= bounds[action + 1] + 1e-4
        agent.learn(payoff)
        q[seen, action] += 0.2 * (payoff - q[seen, action])
    np.testing.assert_allclose(agent.values, q, atol=1e-6)
    np.testing.assert_allclose(agent.policy, softmax(q / temperature, axis=1), rtol=1e-3, atol=1e-9)


def test_draws_have_the_policys_frequencies():
    q = np.array([-0.3, -50, 0.0, -0.1, -0.25, -50])
    agent = lg.Agent(lg.SoftmaxQ(initial=q), lg.Player("me", 1, 6), seed=0)
    counts = np.bincount([agent.act(0) for _ in range(100_000)], minlength=6)
    possible = q > -50
    assert not counts[~possible].any()
    assert not agent.policy[0, ~possible].any()
    assert chisquare(counts[possible], 100_000 * softmax(q[possible] / 0.1)).pvalue > 1e-3


def test_first_values_lie_between_each_players_babbling_payoff_and_zero():
    game = lg.CheapTalk(bias=0.3)
    for role, babbling in {"sender": -7 / 60 - 0.3**2, "receiver": -7 / 60}.items():
        first = np.array(
            [lg.Agent(lg.SoftmaxQ(), game.player(role), seed=0, run=r).values for r in range(60)]
        )
        np.testing.assert_allclose(
            np.quantile(first / babbling, [0, 0.5, 1]), [0, 0.5, 1], atol=0.04
        )
        for initial, value in {"babbling": babbling, "zero": 0}.items():
            agent = lg.Agent(lg.SoftmaxQ(initial=initial), game.player(role), seed=0)
            np.testing.assert_allclose(agent.values, value, rtol=1e-6)


def test_elsewhere_they_lie_between_random_play_and_the_highest_payoff():
    game = lg.MatrixGame([[3, 0], [5, 1]], [[3, 7], [0, 2]])
    assert game.player("row").initial_range == (2.25, 5)
    assert game.player("column").initial_range == (3, 7)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.floats(0, 1e308), st.floats(0, 1))
def test_no_nan_at_any_temperature(temperature, decay):
    rule = lg.SoftmaxQ(temperature=temperature, decay=decay)
    result = lg.simulate(lg.CheapTalk(n_states=3), rule, runs=8, periods=1_000, workers=1)
    assert not result.table.isna().any(axis=None)
    np.testing.assert_allclose(result.policies["receiver"].sum(axis=-1), 1)


@pytest.mark.parametrize("temperature", [0, 1e-30, 1e-300])
def test_in_the_limit_it_is_uniform_among_the_maxima(temperature):
    rule = lg.SoftmaxQ(temperature=temperature, initial=[1e20, 0.9999e20, 1e20, -1e20])
    assert lg.Agent(rule, lg.Player("me", 1, 4)).policy.tolist() == [[0.5, 0, 0.5, 0]]


@pytest.mark.parametrize("check_every", [1, 25])
def test_runs_stop_where_the_rule_says(check_every):
    game, rule, window = lg.CheapTalk(n_states=3), lg.SoftmaxQ(decay=5e-3), 200
    stopped = lg.simulate(game, rule, runs=6, window=window, check_every=check_every)
    last = int(stopped.table.periods.max())
    history = lg.simulate(game, rule, runs=6, periods=last, record=range(last + 1)).history

    def steady_counts(policies):
        anchor, count = policies[0], 0
        for policy in policies[check_every::check_every]:
            size = max(np.linalg.norm(policy), np.linalg.norm(anchor))
            close = np.linalg.norm(policy - anchor) < 1e-3 * size
            anchor, count = (anchor, count + check_every) if close else (policy, 0)
            yield count

    for run, period in enumerate(stopped.table.periods):
        counts = np.min([list(steady_counts(history[role][run])) for role in game.roles], axis=0)
        assert period == check_every * (1 + np.argmax(counts >= window))
        np.testing.assert_equal(stopped.policies["sender"][run], history["sender"][run, period])
