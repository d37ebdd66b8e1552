"""Objects that only have `act` and `learn`, in `simulate`."""

import random
import threading

import numpy as np
import pandas as pd
import pytest
from catalogue import GAMES

import learngames as lg

QUICK = lg.SoftmaxQ(temperature=0.5, decay=1e-2)


def play(game, agents, **options):
    return lg.simulate(game, agents, **{"engine": "env", "periods": 50} | options)


class Diary:
    """Plays at random, and notes its moves with the payoff that they got."""

    def __init__(self, player, rng):
        self.rng, self.moves, self.rounds = rng, [], []
        self.policy = np.full(player.shape, 1 / player.actions)

    def act(self, observation):
        self.moves.append((observation, int(self.rng.integers(self.policy.shape[1]))))
        return self.moves[-1][1]

    def learn(self, payoff):
        self.rounds.append((self.moves, payoff))
        self.moves = []


class Coin:
    """Has no `policy`."""

    def __init__(self, rng):
        self.rng, self.actions = rng, []

    def act(self, observation):
        self.actions.append(int(self.rng.random() < 0.3))
        return self.actions[-1]

    def learn(self, payoff):
        pass


class Wrapper:
    def __init__(self, agent):
        self.act, self.learn, self.policy = agent.act, agent.learn, lambda: agent.policy


@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
def test_outside_learners_get_the_table_of_the_rule_that_they_follow(game):
    def make(player, rng):
        agent = lg.Agent(QUICK, player, seed=4)
        return Wrapper(agent) if game.moves_once else agent

    options = {"seed": 4, "record": [0, 10], "average_over": 3}
    inside, outside = play(game, QUICK, **options), play(game, make, **options)
    pd.testing.assert_frame_equal(inside.table, outside.table, check_exact=True)
    pd.testing.assert_frame_equal(inside.curves, outside.curves, check_exact=True)
    np.testing.assert_equal(inside.policies, outside.policies)


def test_sender_and_receiver_are_each_paid_for_their_own_move():
    agents = play(lg.CheapTalk(bias=0.2), Diary).agents
    sender, receiver = (agents[role].learners[0].rounds for role in agents)
    assert len(sender) == 50
    for ([(state, sent)], own), ([(heard, action)], other) in zip(sender, receiver, strict=True):
        miss = action / 10 - state / 5
        assert (heard, own, other) == pytest.approx((sent, -((miss - 0.2) ** 2), -(miss**2)))


def test_a_round_without_a_move_is_credited_to_no_move():
    agents = play(lg.Centipede(), Diary, periods=200).agents
    first, second = (agents[role].learners[0].rounds for role in agents)
    reached = [(moves, payoff) for moves, payoff in first if moves[0] == (0, 1)]
    assert len(first) == 200 > len(reached) == len(second)
    for (own, own_payoff), (other, other_payoff) in zip(reached, second, strict=True):
        passes = sum(action for _, action in own + other)
        assert [own_payoff, other_payoff] == lg.Centipede().payoffs[:, passes].tolist()
    assert max(len(moves) for moves, _ in second) > 1


@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState, random.Random])
def test_an_object_is_copied_with_random_numbers_of_its_own(make):
    def actions(**options):
        result = play(lg.CheapTalk(n_states=2, population=2), coin, **options)
        return [tuple(each.actions) for role in result.agents.values() for each in role.learners]

    coin = Coin(make(0))
    assert len(set(actions(runs=2) + actions(seed=1))) == 12
    assert actions()[:2] == actions(runs=2)[:2]
    assert coin.actions == []
    assert coin.rng.random() == make(0).random()


def test_copies_of_an_agent_differ():
    game = lg.CheapTalk()
    agents = {"sender": lg.Agent(QUICK, game.player("sender")), "receiver": np.eye(11)[0]}
    first, second = play(game, agents, runs=2).policies["sender"]
    assert (first != second).any()
    assert agents["sender"].rounds == 0


@pytest.mark.parametrize("shared", [False, True])
def test_a_policy_is_estimated_without_disturbing_the_run(shared):
    class Global:
        random = staticmethod(random.random)

    def run(record):
        random.seed(0)
        coin = Coin(Global() if shared else np.random.default_rng())
        result = play(lg.CheapTalk(n_states=2), {"sender": coin, "receiver": QUICK}, record=record)
        return result.policies["sender"][0], result.agents["sender"].learners[0].actions

    (policy, actions), (recorded_policy, recorded_actions) = run(()), run([0, 10, 20])
    assert actions == recorded_actions
    assert len(actions) == 50
    np.testing.assert_array_equal(policy, recorded_policy)
    np.testing.assert_allclose(policy, [[0.7, 0.3]] * 2, atol=4 * np.sqrt(0.21 / 1000))


def test_a_learner_may_ask_for_forgone_payoffs():
    class Regretful(Diary):
        feedback = "forgone"

        def learn(self, payoff, forgone):
            super().learn(forgone.tolist())

    agents = {"row": Regretful, "column": [0, 1]}
    result = play(GAMES["matrix"], agents, periods=1)
    assert result.agents["row"].learners[0].rounds[0][1] == [2, 7, 1]
    with pytest.raises(lg.InputError, match="all move at once"):
        play(lg.CheapTalk(), Regretful)


def test_a_best_response_reads_an_outside_policy():
    with pytest.raises(lg.InputError, match="needs a `policy`"):
        play(lg.CheapTalk(), {"sender": changed(), "receiver": lg.BestResponse()})
    with pytest.raises(lg.InputError, match="only one role"):
        play(lg.CheapTalk(), lg.BestResponse())
    truthful = changed(policy=lambda state: np.eye(6)[state])
    result = play(lg.CheapTalk(), {"sender": truthful, "receiver": lg.BestResponse()})
    assert result.policies["receiver"][0].argmax(axis=1).tolist() == [0, 2, 4, 6, 8, 10]


def test_a_function_of_the_observation_is_a_fixed_policy():
    agents = {"sender": lambda state: np.eye(6)[5 - state], "receiver": QUICK}
    np.testing.assert_array_equal(
        play(lg.CheapTalk(), agents).policies["sender"][0], np.eye(6)[::-1]
    )


def test_an_agent_made_for_another_role_is_refused():
    with pytest.raises(lg.InputError, match="made for sender_0"):
        play(lg.CheapTalk(), lg.Agent(QUICK, lg.CheapTalk().player("sender")))


def changed(**attributes):
    coin = Coin(random.Random())
    vars(coin).update(attributes)
    return coin


@pytest.mark.parametrize(
    ("sender", "options", "message"),
    [
        (Diary, {"engine": "kernel"}, 'Diary.*engine="env"'),
        (changed(), {"engine": "kernel"}, 'Coin.*engine="env"'),
        (Diary, {"periods": None}, "periods is needed"),
        (Coin, {}, r"Coin cannot be called with \(player, rng\)"),
        (lg.SoftmaxQ, {}, r"SoftmaxQ\(\), with the brackets"),
        (object(), {}, r"act\(observation\) and learn\(payoff\)"),
        (lambda observation: 0, {}, "a probability for each of 6 actions"),
        (lambda: Diary, {}, "factory"),
        (np.full((2, 3, 6, 6), 1 / 6), {}, "at most the axes"),
        ([changed()], {}, "list of rules or learners"),
        (lambda player, rng: None, {}, "should give an object"),
        (changed(act=lambda observation: 6), {}, "sender_0.*from 0 to 5"),
        (changed(act=lambda observation: 1.0), {}, "whole number"),
        (changed(policy=np.eye(5)), {"periods": 10**9}, r"shape \(6, 6\)"),
        (changed(policy=2 * np.eye(6)), {"periods": 10**9}, "sum to 1"),
        (changed(lock=threading.Lock()), {}, "cannot be copied"),
        (lambda player, rng: changed(lock=threading.Lock()), {"periods": 10**9}, "`policy`"),
    ],
)
def test_mistakes_are_named(sender, options, message):
    with pytest.raises(lg.InputError, match=message):
        play(lg.CheapTalk(), {"sender": sender, "receiver": QUICK}, **options)
