"""The rules that keep several tables, against what theory says of them."""

import numpy as np
import pytest

import learngames as lg

# Shapley's game, in which fictitious play cycles for ever, and a game without a pattern.
SHAPLEY = np.array([np.roll(np.eye(3), 1, axis=1), np.roll(np.eye(3), -1, axis=1)])
IRREGULAR = np.array(
    [
        [[9, 0, 3, 5], [2, 8, 1, 4], [0, 3, 10, 2]],
        [[0, 7, 4, 2], [5, 1, 9, 3], [8, 4, 0, 6]],
    ]
)


def largest_violation(payoffs, rows, columns):
    """The most that a player gains a round by always swapping one action for another."""
    joint = np.zeros(payoffs[0].shape)
    np.add.at(joint, (rows, columns), 1 / len(rows))
    gains = joint @ payoffs[0].T, joint.T @ payoffs[1]
    return max((gain - gain.diagonal()[:, None]).max() for gain in gains) / np.ptp(payoffs)


def played_for(periods, payoffs, rule):
    """The result, and each run's largest violation."""
    game, every = lg.MatrixGame(*payoffs), range(1, periods + 1)
    result = lg.simulate(game, rule, runs=8, periods=periods, log=every, workers=1)
    actions = result.plays.action.to_numpy().reshape(8, periods, 2)
    return result, np.array([largest_violation(payoffs, *run.T) for run in actions])


@pytest.mark.parametrize("payoffs", [SHAPLEY, IRREGULAR])
def test_regret_matching_approaches_the_correlated_equilibria(payoffs):
    def from_its_tables(result):
        gains = [result.checkpoint[f"{role} gains"].max(axis=(1, 2, 3)) for role in result.agents]
        return np.maximum(*gains) / result.table.periods.to_numpy() / np.ptp(payoffs)

    result, early = played_for(10_000, payoffs, lg.RegretMatching())
    np.testing.assert_allclose(from_its_tables(result), early, atol=1e-12)
    late = from_its_tables(lg.simulate(result.game, result.agents, start=result, periods=990_000))
    # The theorem gives no rate. A process that stalls, as below, would not fall at all.
    assert late.max() < early.min()
    assert late.mean() < early.mean() / 3


def test_fictitious_play_does_not_in_shapleys_game():
    assert played_for(10_000, SHAPLEY, lg.FictitiousPlay())[1].max() > 0.05


def test_an_inertia_that_would_give_no_probabilities_is_refused():
    with pytest.raises(lg.InputError, match="inertia should be above 20 for row_0"):
        lg.simulate(lg.MatrixGame(*IRREGULAR), lg.RegretMatching(inertia=20), periods=1)


def test_ucb_tries_each_action_once_and_a_worse_one_logarithmically_often():
    payoffs, periods = np.array([1.0, 0.5, 0.0]), 10_000
    game = lg.MatrixGame(payoffs[:, None], np.zeros((3, 1)))
    agents = {"row": lg.UCB(), "column": [1]}
    plays = lg.simulate(game, agents, runs=6, periods=periods, log=range(1, periods + 1)).plays
    actions = plays[plays.role == "row"].action.to_numpy().reshape(6, periods)
    assert (np.sort(actions[:, :3]) == [0, 1, 2]).all()
    assert len({tuple(first) for first in actions[:, :3]}) > 1
    # Without noise, the bounds of all actions end level: gap + bonus(best) = bonus(worse).
    counts = np.bincount(actions[0])
    bounds = payoffs + np.sqrt(2 * np.log(periods) / counts)
    np.testing.assert_allclose(bounds, bounds[0], atol=0.03)


@pytest.mark.parametrize("shift", [-100, 100])
def test_sample_averages_try_every_action_wherever_payoffs_lie(shift):
    game = lg.MatrixGame(np.c_[[0, 1, 2]] + shift, np.zeros((3, 1)))
    agents = {"row": lg.SampleAverageQ(epsilon=0), "column": [1]}
    policies = lg.simulate(game, agents, runs=16, periods=200).policies["row"]
    np.testing.assert_equal(policies, np.tile([0.0, 0, 1], (16, 1, 1)))
