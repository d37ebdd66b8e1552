"""Before it acts, the receiver is given nothing that depends on the state but the message."""

import pickle
from collections import defaultdict

import numpy as np
import pytest

import learngames as lg

GAMES = {
    "cheap-talk": lg.CheapTalk(),
    "population": lg.CheapTalk(n_states=3, population=2),
    "beer-quiche": lg.SenderReceiver.beer_quiche(),
}
every_mode = pytest.mark.parametrize("one_hot", [False, True])


def frozen(*things):
    """Bytes that differ if any value, type or dtype does."""
    return b"".join(pickle.dumps(thing) for thing in things)


def given_to(env, agent):
    spaces = repr((env.observation_space(agent), env.action_space(agent)))
    status = env.terminations[agent], env.truncations[agent]
    last = env.last() if env.agent_selection == agent else None
    return frozen(env.observe(agent), env.infos[agent], env.rewards[agent], status, spaces, last)


def views_by_state(env, message):
    """For each state, everything that the receivers had been given when the first had to act."""
    views = defaultdict(set)
    receivers = [name for name in env.possible_agents if name.startswith("receiver")]
    for seed in range(80):
        env.reset(seed=seed)
        state = frozen(env.observe(env.agent_selection))
        before = sorted(given_to(env, name) for name in receivers)
        env.step(message)
        views[state].add((*before, *sorted(given_to(env, name) for name in receivers)))
    return views


@every_mode
@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
def test_the_receivers_view_is_the_same_in_every_state(game, one_hot):
    env, by_message = lg.GameEnv(game, one_hot=one_hot), set()
    for message in range(game.roles["sender"].actions):
        views = views_by_state(env, message)
        assert len(views) == game.roles["sender"].observations
        (view,) = set.union(*views.values())
        by_message.add(view)
    assert len(by_message) == game.roles["sender"].actions


@pytest.mark.parametrize("channel", ["infos", "rewards", "_seen"])
def test_that_check_notices_a_leak(channel):
    class Leaky(lg.GameEnv):
        def reset(self, seed=None, options=None):
            super().reset(seed, options)
            getattr(self, channel)["receiver_0"] = self.observe("sender_0")

    assert len(set.union(*views_by_state(Leaky(lg.CheapTalk()), 0).values())) == 6


@every_mode
def test_earlier_rounds_and_noise_say_nothing_of_the_state(one_hot):
    rounds = 6_000
    env = lg.GameEnv(lg.CheapTalk(n_states=3, noise=0.5), rounds=rounds, one_hot=one_hot)
    env.reset(seed=0)
    counts = defaultdict(lambda: np.zeros(3))
    for period in range(rounds):
        seen = env.last()[0]
        state = seen["observation"].argmax() if one_hot else seen
        env.step(0)
        observation, last_payoff, *flags, info = env.last()
        assert (flags, info) == ([False, False], {"matches": period})
        counts[frozen(observation, last_payoff)][state] += 1
        env.step(0)
    # The view is one of 3 messages and 3 last payoffs. Chi-squared with 18 degrees of freedom
    # passes 42.3 once in a thousand.
    table = np.array(list(counts.values()))
    expected = table.mean(axis=1, keepdims=True)
    assert len(table) == 9
    assert ((table - expected) ** 2 / expected).sum() < 42.3


@every_mode
def test_gymnasium_shows_the_receiver_only_the_message(one_hot):
    babbler = np.eye(6)[[2] * 6]
    env = lg.gym_env(lg.CheapTalk(), "receiver", babbler, one_hot=one_hot)
    views, payoffs = set(), set()
    for seed in range(80):
        views.add(
            frozen(env.reset(seed=seed), repr(env.observation_space), env.np_random_seed - seed)
        )
        payoffs.add(env.step(0)[1])
    assert (len(views), len(payoffs)) == (1, 6)

    envs = lg.gym_vector_env(lg.CheapTalk(), "receiver", babbler, 80, one_hot=one_hot)
    assert frozen(envs.reset(seed=0)) == frozen(envs.reset(seed=1))
    first, second = (envs.step(np.zeros(80, int)) for _ in range(2))
    assert frozen(first[0], first[2:]) == frozen(second[0], second[2:])
    assert len(set(first[1])) == 6


def test_an_outside_receiver_is_told_only_the_message():
    class Listener:
        def __init__(self, player, rng):
            self.policy, self.heard = np.full(player.shape, 1 / player.actions), set()

        def act(self, *given, **more):
            self.heard.add(frozen(given, more))
            return 0

        def learn(self, payoff):
            pass

    agents = {"sender": np.eye(6)[[2] * 6], "receiver": Listener}
    result = lg.simulate(lg.CheapTalk(), agents, engine="env", periods=100)
    assert result.agents["receiver"].learners[0].heard == {frozen((2,), {})}
