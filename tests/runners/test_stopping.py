"""A run converges only once exploration decides nothing, and averages are fair to any cycle."""

import numpy as np
import pytest
from running import DILEMMA, PAYOFFS, PENNIES, Counting, on_both_engines

import learngames as lg


@pytest.mark.parametrize(
    ("rule", "options"),
    [
        (lg.SoftmaxQ(temperature=1e4, decay=1e-4), {}),
        (lg.SoftmaxQ(temperature=1e9, decay=1e-4), {"window": 100}),
        (lg.EpsilonGreedyQ(decay=1e-5), {"window": 100}),
        (lg.EpsilonGreedyQ(decay=1e-5), {"stop": "greedy"}),
        (Counting(decay=1e-5), {"window": 100}),
    ],
)
def test_a_learner_that_still_explores_has_not_converged(rule, options):
    result = lg.simulate(DILEMMA, rule, runs=4, **options)
    assert result.table.converged.all()
    exploring = lg.simulate(DILEMMA, rule, start=result, periods=0).policies["row"][:, 0, 0]
    assert exploring.max() < 0.01


def test_one_huge_payoff_does_not_hide_the_small_ones():
    payoffs = np.array([[3, 0], [5, 1], [-1e6, -1e6]])
    game = lg.MatrixGame(payoffs, np.vstack([PAYOFFS.T, [0, 1]]))
    result = lg.simulate(game, lg.SoftmaxQ(decay=1e-4), runs=4)
    assert result.policies["row"].max(axis=-1).min() > 0.99


def test_a_hot_sender_does_not_stop_at_babbling():
    table = lg.simulate(
        lg.CheapTalk(bias=0), lg.SoftmaxQ(temperature=1e3, decay=5e-5), runs=4
    ).table
    assert table.mutual_information.min() > 0.5


@pytest.mark.parametrize(
    ("decay", "window", "cap"), [(5e-6, 10_000, 10**7), (1e-3, 10_000, 10**7), (1e-6, 50_000, 5e7)]
)
def test_the_window_and_the_cap_follow_the_slowest_schedule(decay, window, cap):
    agents = {"row": lg.SoftmaxQ(temperature=0, decay=decay), "column": lg.SoftmaxQ(decay=0.1)}
    result = lg.simulate(DILEMMA, agents)
    assert (result.options["window"], result.options["max_periods"]) == (window, cap)
    assert window <= result.table.periods[0] < 2 * window


def test_greedy_runs_stop_one_window_after_the_last_change():
    game, rule = DILEMMA.replace(memory=1), lg.EpsilonGreedyQ(decay=0.02, discount=0.5)
    result = lg.simulate(game, rule, runs=6, window=333, record=range(2_000))
    values = np.concatenate([result.value_history[role] for role in game.roles], axis=2)
    best = values == values.max(axis=-1, keepdims=True)
    changed = (best[:, 1:] != best[:, :-1]).any(axis=(2, 3))
    last_change = [1 + np.flatnonzero(each).max() for each in changed]
    assert result.table.periods.tolist() == [period + 333 for period in last_change]
    np.testing.assert_equal(result.policies["row"], np.eye(2)[best[:, -1, :4].argmax(axis=-1)])


def test_with_memory_the_default_is_the_greedy_rule():
    options = lg.simulate(DILEMMA.replace(memory=1), lg.EpsilonGreedyQ(decay=0.01)).options
    assert (options["stop"], options["window"], options["max_periods"]) == ("greedy", 10**5, 10**9)


class Cycling(lg.Rule):
    """Plays its first action in one period of every `length`."""

    length: int = 2

    def weight(self, values, period):
        return lg.ops.where(period % self.length == 0, values, 1 - values)

    def update(self, values, outcome):
        return values

    def start(self, player, uniforms):
        return np.array([1.0, 0.0])


@pytest.mark.parametrize("length", [2, 5, 10, 40, 200])
def test_a_time_average_is_exact_up_to_2000_periods_and_then_unbiased(length):
    agents, truth = {"row": Cycling(length=length), "column": [1, 0]}, 2 / length - 1
    exact = lg.simulate(PENNIES, agents, runs=2, periods=2_003, average_over=2_000).table
    np.testing.assert_allclose(exact.mean_payoff_row, truth, atol=1e-12)
    assert "error_payoff_row" not in exact
    sampled = lg.simulate(PENNIES, agents, runs=30, periods=20_003, average_over=20_000).table
    misses, errors = sampled.mean_payoff_row - truth, sampled.error_payoff_row
    assert abs(misses.mean()) <= 3 * errors.mean() / np.sqrt(30) + 1e-12
    assert misses.std() <= 1.5 * errors.mean() + 1e-12 < 0.05


def test_both_engines_sample_the_same_periods():
    on_both_engines(PENNIES, lg.FictitiousPlay(), runs=2, periods=2_100, average_over=2_050)
