"""Runs go on from where they stopped."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from catalogue import RING
from running import DILEMMA, QUICK, Counting, Pond, assert_same_end, on_both_engines

import learngames as lg

TALK = lg.CheapTalk(n_states=3)
FORGETFUL = lg.ErevRoth(forgetting=0.05, rescale=True)
FARSIGHTED = lg.EpsilonGreedyQ(decay=5e-3, discount=0.9)
MODELS = {
    "noise": (TALK.replace(noise=0.1), QUICK),
    "population": (TALK.replace(population=3), FORGETFUL),
    "graph": (TALK.replace(edges=RING), QUICK),
    "moves not reached": (lg.Centipede(), FORGETFUL),
    "long rows": (lg.Ultimatum(laboratory=True), FORGETFUL.replace(experimentation=0.1)),
    "ties": (lg.Market(n_buyers=3), lg.PowerRPS()),
    "best reply": (TALK, {"sender": QUICK, "receiver": lg.BestResponse()}),
    "memory": (DILEMMA.replace(memory=1), FARSIGHTED),
    "own state and tables": (Pond(), Counting()),
}


def engine(rng):
    return str(rng.choice(["kernel", "env"]))


@pytest.mark.parametrize("name", MODELS)
def test_cutting_a_run_at_random_periods_changes_no_bit(name):
    rng, (game, agents) = np.random.default_rng(list(name.encode())), MODELS[name]
    whole = lg.simulate(game, agents, runs=3, seed=5, periods=90, log=range(1, 91))
    for _ in range(3):
        cuts = [0, *np.sort(rng.integers(0, 91, 4)).tolist(), 90]
        result, plays = lg.simulate(game, agents, runs=3, seed=5, periods=0, engine=engine(rng)), []
        for first, last in zip(cuts, cuts[1:], strict=False):
            more = {"periods": last - first, "log": range(first + 1, last + 1)}
            result = lg.simulate(game, agents, start=result, engine=engine(rng), **more)
            plays += [result.plays] * (last > first)
        assert_same_end(whole, result)
        joined = pd.concat(plays).sort_values("run", kind="stable", ignore_index=True)
        pd.testing.assert_frame_equal(whole.plays, joined, check_exact=True)


@pytest.mark.parametrize("name", ["noise", "graph", "memory"])
def test_the_stopping_rule_goes_on_too(name):
    rng, (game, agents) = np.random.default_rng(1), MODELS[name]
    whole, result = lg.simulate(game, agents, runs=3, window=300, max_periods=4_000), None
    assert whole.table.converged.any()
    soonest = whole.table.periods.min()
    for cap in (*np.sort(rng.integers(1, soonest - 200, 2)), soonest - 200, soonest, 4_000, 4_000):
        options = {"runs": 3, "window": 300, "max_periods": cap, "engine": engine(rng)}
        result = lg.simulate(game, agents, start=result, **options)
    assert_same_end(whole, result)


def test_the_earlier_result_is_not_altered():
    first = lg.simulate(TALK, QUICK, runs=3, periods=50)
    before = copy.deepcopy([first.checkpoint, first.values, first.policies, first.columns])
    on_both_engines(TALK, QUICK, start=first, periods=50, newcomers=["sender"], rewind="receiver")
    np.testing.assert_equal([first.checkpoint, first.values, first.policies, first.columns], before)


def test_a_pickled_result_goes_on():
    first = pickle.loads(pickle.dumps(lg.simulate(TALK, QUICK, runs=3, seed=2, periods=50)))
    whole = lg.simulate(TALK, QUICK, runs=3, seed=2, periods=80)
    assert_same_end(whole, lg.simulate(TALK, QUICK, start=first, periods=30, workers=2))


def test_after_a_shock_a_run_has_to_converge_anew():
    first = lg.simulate(DILEMMA, QUICK, runs=4, window=300)
    harmony = lg.MatrixGame([[5, 3], [0, 0]], [[5, 0], [3, 0]])
    after = on_both_engines(harmony, QUICK, start=first, window=300, rewind=["row", "column"])
    assert (after.table.periods >= first.table.periods + 300).all()
    assert first.policies["row"][:, 0, 0].max() < 0.01 < 0.99 < after.policies["row"][:, 0, 0].min()


def test_a_newcomer_starts_afresh_beside_a_trained_member():
    game, rule = DILEMMA.replace(population=2), lg.SoftmaxQ(decay=0.05, initial="zero")
    first, fresh = (lg.simulate(game, rule, runs=2, periods=periods) for periods in (300, 0))
    met = on_both_engines(game, rule, start=first, periods=9, newcomers=["row_1"], record=[300])
    np.testing.assert_equal(met.history["row"][:, 0, 1], fresh.policies["row"][:, 1])
    np.testing.assert_equal(met.history["row"][:, 0, 0], first.policies["row"][:, 0])
    np.testing.assert_equal(met.value_history["column"][:, 0], first.values["column"])


def test_rewinding_restarts_exploration_and_keeps_the_values():
    rule = lg.EpsilonGreedyQ(decay=0.05)
    first = lg.simulate(DILEMMA, rule, runs=2, periods=400)
    again = on_both_engines(DILEMMA, rule, start=first, periods=0, rewind=["row"])
    np.testing.assert_equal(again.values, first.values)
    np.testing.assert_allclose(again.policies["row"], 0.5)
    np.testing.assert_equal(again.policies["column"], first.policies["column"])
    assert again.table.periods.tolist() == [400, 400]


def test_forgetting_that_is_owed_keeps_its_rate_when_the_rule_changes():
    first = lg.simulate(lg.Centipede(), FORGETFUL, runs=2, periods=40)
    for forgetting in (0, 0.5):
        rule = FORGETFUL.replace(forgetting=forgetting)
        same = on_both_engines(lg.Centipede(), rule, start=first, periods=0)
        np.testing.assert_equal(same.values, first.values)


def test_a_fixed_policy_takes_over_no_values_and_hands_on_none():
    first = lg.simulate(DILEMMA, QUICK, runs=2, periods=50)
    fixed = on_both_engines(DILEMMA, {"row": [1, 0], "column": QUICK}, start=first, periods=5)
    np.testing.assert_equal(fixed.policies["row"][:, 0], [[1, 0], [1, 0]])
    learning = on_both_engines(DILEMMA, QUICK, start=fixed, periods=0)
    fresh = lg.simulate(DILEMMA, QUICK, runs=2, periods=0)
    np.testing.assert_equal(learning.policies["row"], fresh.policies["row"])


def test_outside_learners_go_on_as_copies():
    class Counter:
        def __init__(self, player, rng):
            self.rounds, self.policy = 0, [0.5, 0.5]

        def act(self, observation):
            return self.rounds % 3 == 0

        def learn(self, payoff):
            self.rounds += 1

    agents, options = {"row": Counter, "column": QUICK}, {"engine": "env", "runs": 2}
    first = lg.simulate(DILEMMA, agents, periods=10, **options)
    second = lg.simulate(DILEMMA, agents, periods=7, start=first, **options)
    whole = lg.simulate(DILEMMA, agents, periods=17, **options)
    np.testing.assert_equal(second.values, whole.values)
    assert [each.rounds for each in first.agents["row"].learners] == [10, 10]
    assert [each.rounds for each in second.agents["row"].learners] == [17, 17]


@pytest.mark.parametrize("engine", ["kernel", "env"])
@pytest.mark.parametrize(
    ("game", "agents", "options", "message"),
    [
        (TALK.replace(n_actions=4), QUICK, {}, "receiver had 5 actions, but has 4"),
        (TALK.replace(population=2), QUICK, {}, "sender had 1 members, but has 2"),
        (DILEMMA, QUICK, {}, "start has the roles sender, receiver"),
        (TALK, Counting(), {}, "keeps a table 'counts'.*newcomers"),
        (TALK, FORGETFUL, {}, "start: sender's ErevRoth cannot choose by the values.*newcomers"),
        (TALK, QUICK, {"runs": 5}, "runs comes from start, which has 2"),
        (TALK, QUICK, {"seed": 1}, "seed comes from start"),
        (TALK, QUICK, {"record": [3]}, "record has period 3, but the first .* is 10"),
        (TALK, QUICK, {"log": [10]}, "log has period 10, but the first .* is 11"),
        (TALK, QUICK, {"periods": None, "max_periods": 5}, "already played 10"),
        (TALK, QUICK, {"newcomers": ["sendr"]}, "newcomers: .*did you mean 'sender'"),
        (TALK, QUICK, {"start": "results"}, "start should be a result"),
        (TALK, QUICK, {"start": None, "rewind": ["sender"]}, "need start"),
    ],
)
def test_what_does_not_fit_is_refused_with_the_cause(game, agents, options, message, engine):
    first = lg.simulate(TALK, QUICK, runs=2, periods=10)
    with pytest.raises(lg.InputError, match=message):
        lg.simulate(game, agents, engine=engine, **{"start": first, "periods": 5} | options)
