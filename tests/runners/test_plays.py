"""The log holds what was played, and values follow from it."""

import numpy as np
import pytest
from running import DILEMMA, PAYOFFS, QUICK, assert_same_end, on_both_engines

import learngames as lg

COLUMNS = ["run", "period", "match", "role", "member", "observation", "action", "payoff"]


def test_a_log_of_known_play():
    agents = {"first": np.eye(2)[[1, 0, 0, 0, 0, 0]], "second": np.eye(2)[[1] * 6]}
    plays = on_both_engines(lg.Centipede(), agents, periods=3, log=[2]).plays
    assert list(plays) == COLUMNS
    assert plays.to_numpy().tolist() == [
        [0, 2, 0, "first", 0, 0, 1, 8.0],
        [0, 2, 0, "second", 0, 0, 1, 2.0],
        [0, 2, 0, "first", 0, 1, 0, 8.0],
    ]


def test_in_a_population_each_member_is_paid_for_its_own_match():
    game = DILEMMA.replace(population=4)
    plays = on_both_engines(game, QUICK, runs=3, periods=20, log=range(1, 21)).plays
    rows, columns = (plays[plays.role == role] for role in game.roles)
    np.testing.assert_equal(rows.payoff.to_numpy(), PAYOFFS[rows.action, columns.action])
    assert (np.sort(columns.member.to_numpy().reshape(-1, 4)) == np.arange(4)).all()
    assert (columns.member != columns.match).any()


def test_logging_changes_no_result_and_ends_with_the_run():
    options = {"runs": 70, "window": 300, "workers": 1}
    logged = lg.simulate(lg.CheapTalk(), QUICK, log=range(1, 5_000, 7), **options)
    assert_same_end(logged, lg.simulate(lg.CheapTalk(), QUICK, **options))
    last = logged.plays.groupby("run").period.max()
    np.testing.assert_equal(last.to_numpy(), (logged.table.periods.to_numpy() - 1) // 7 * 7 + 1)


def test_periods_count_back_from_each_runs_own_end():
    first = lg.simulate(lg.CheapTalk(), QUICK, runs=5, window=300)
    ends = first.table.periods.to_numpy() + 10
    assert len(set(ends)) > 1
    more = {"start": first, "periods": 10, "log": [-1], "record": [-11, -1]}
    result = on_both_engines(lg.CheapTalk(), QUICK, **more)
    np.testing.assert_equal(result.plays.period.to_numpy(), ends.repeat(2))
    np.testing.assert_equal(result.value_history["sender"][:, 0], first.values["sender"])
    np.testing.assert_equal(result.value_history["sender"][:, 1], result.values["sender"])


@pytest.mark.parametrize("lanes", [1, None])
def test_discounted_values_follow_from_the_log(lanes):
    game = lg.MatrixGame(PAYOFFS, PAYOFFS.T, memory=1)
    rule = lg.EpsilonGreedyQ(learning_rate=0.3, discount=0.8, decay=0.01, initial="zero")
    result = lg.simulate(game, rule, runs=2, periods=400, log=range(1, 401), lanes=lanes)
    for run, plays in result.plays.groupby("run"):
        own, other = plays[plays.role == "column"], plays[plays.role == "row"]
        following = 2 * own.action.to_numpy() + other.action.to_numpy()
        np.testing.assert_equal(own.observation.to_numpy()[1:], following[:-1])
        q = np.zeros((4, 2))
        for move, ahead in zip(own.itertuples(), following, strict=True):
            place = move.observation, move.action
            q[place] += 0.3 * (move.payoff + 0.8 * q[ahead].max() - q[place])
        np.testing.assert_allclose(result.values["column"][run], q, rtol=1e-5)


def test_a_log_too_large_for_memory_is_refused_before_the_run():
    with pytest.raises(lg.InputError, match="log: the result would pass the limit"):
        lg.simulate(DILEMMA, QUICK, runs=10_000, periods=10**9, log=range(1, 10**5))
    with pytest.raises(lg.InputError, match="log should have at most"):
        lg.simulate(DILEMMA, QUICK, periods=10**9, log=range(1, 10**9))
