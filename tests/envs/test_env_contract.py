"""What every game's AEC environment does."""

import numpy as np
import pettingzoo
import pytest
from catalogue import GAMES
from pettingzoo.test import api_test, seed_test

import learngames as lg
from learngames.games.core.leaves import leaves

pytestmark = pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)


def make(game, **more):
    env_id = f"learngames/{game.name.replace('-', '_')}-v{game.version}"
    return pettingzoo.make("aec", env_id, **game.settings(), **more)


def transcript(env, seed, episodes):
    choices, seen = np.random.default_rng(0), []
    for episode in range(episodes):
        env.reset(seed=None if episode else seed)
        for agent in env.agent_iter():
            observation, reward, *ends, _ = env.last()
            done = any(ends)
            seen.append((agent, observation, reward))
            env.step(None if done else np.array(choices.integers(env.action_space(agent).n)))
    return seen


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("rounds", [1, 3])
def test_pettingzoo_accepts_it(game, rounds):
    api_test(make(game, rounds=rounds), num_cycles=30)
    seed_test(lambda: make(game, rounds=rounds), num_cycles=30)


def test_a_seed_holds_over_many_episodes(game):
    env = make(game)
    first = transcript(env, 7, 200)
    assert transcript(env, 7, 200) == first == transcript(make(game), 7, 200)
    if game.lotteries or game.matches > 1:
        assert transcript(env, 8, 200) != first


def test_random_play_earns_what_the_analysis_expects(game):
    episodes, env = 100, make(game, rounds=20)
    rewards = transcript(env, 0, episodes)
    expected = game.prospects(game.uniform_policies())
    for role, (low, high) in game.payoff_ranges.items():
        paid = sum(reward for agent, _, reward in rewards if agent.startswith(role))
        plays = episodes * 20 * game.matches * game.roles[role].seats
        error = (high - low) / 2 / np.sqrt(episodes * 20)
        assert paid / plays == pytest.approx(expected[role].payoff.mean(), abs=4 * error)


def test_payoffs_lie_in_the_stated_ranges(game):
    if len(game.seats) <= 4:
        for role, payoffs in zip(game.seats, leaves(game).payoffs, strict=True):
            low, high = game.payoff_ranges[role]
            assert low <= payoffs.min() <= payoffs.max() <= high


def test_illegal_and_untimely_actions_are_refused(game):
    env = make(game)
    with pytest.raises(lg.InputError, match="reset"):
        env.step(0)
    env.reset(seed=0)
    mover = env.agent_selection
    for action in (-1, env.action_space(mover).n, 0.5, None, "0", [0, 1], {mover: 0}):
        with pytest.raises(lg.InputError, match=f"{mover}'s turn"):
            env.step(action)
    while not any(env.last()[2:4]):
        env.step(0)
    with pytest.raises(lg.InputError, match="episode is over"):
        env.step(0)
    for _ in env.agent_iter():
        env.step(None)
    with pytest.raises(lg.InputError, match="reset"):
        env.step(0)


@pytest.mark.parametrize("who", [slice(None), slice(-1, None)], ids=["all", "the last"])
def test_it_ends_when_a_wrapper_sets_truncations(game, who):
    env = make(game, max_cycles=50)
    env.reset(seed=0)
    env.step(0)
    for agent in env.agents[who]:
        env.truncations[agent] = True
    ended = []
    for agent in env.agent_iter(max_iter=1_000):
        _, _, terminated, truncated, _ = env.last()
        assert not terminated
        ended += [agent] * truncated
        env.step(None if truncated else 1)
    assert sorted(ended) == sorted(env.possible_agents)
    assert not env.agents


def test_it_renders_as_text(game):
    env = lg.GameEnv(game, render_mode="ansi")
    env.reset(seed=0)
    assert f"{env.agent_selection} to move" in env.render()
    while not any(env.last()[2:4]):
        env.step(0)
    assert " gets " in env.render()
