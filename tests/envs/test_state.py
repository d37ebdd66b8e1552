"""Games whose state lasts from round to round, through every interface."""

import copy
import warnings

import numpy as np
import pettingzoo
import pytest
from catalogue.stateful import Pond
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, parallel_api_test
from pettingzoo.utils import aec_to_parallel

import learngames as lg

DILEMMA = lg.MatrixGame([[3, 0], [5, 1]], [[3, 5], [0, 1]], memory=1)
TIT_FOR_TAT = np.eye(2)[[0, 1, 0, 1]]
GAMES = {
    "dilemma": DILEMMA,
    "three firms": lg.Pricing(n_firms=3, n_prices=3),
    "pond": Pond(),
    "pond with memory": Pond(memory=1),
}
every_game = pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
FARSIGHTED = lg.SoftmaxQ(discount=0.9, decay=1e-2)


def test_an_episode_is_cut_short_and_shows_the_next_state():
    env = lg.ParallelGameEnv(DILEMMA, rounds=2)
    env.reset(seed=0)
    seen, payoffs, terminated, truncated, _ = env.step({"row_0": 1, "column_0": 0})
    assert (seen, payoffs) == ({"row_0": 2, "column_0": 1}, {"row_0": 5, "column_0": 0})
    assert not any((terminated | truncated).values())
    seen, _, terminated, truncated, _ = env.step({"row_0": 0, "column_0": 1})
    assert seen == {"row_0": 1, "column_0": 2}
    assert (set(terminated.values()), set(truncated.values())) == ({False}, {True})
    assert env.reset()[0] == seen
    assert env.reset(options={"checkpoint": {"state": 3}})[0] == {"row_0": 3, "column_0": 3}


def test_the_first_state_is_drawn_uniformly():
    env = lg.gym_vector_env(DILEMMA, "row", TIT_FOR_TAT, 4_000)
    assert np.abs(np.bincount(env.reset(seed=0)[0]) - 1_000).max() < 4 * np.sqrt(750)


def test_episodes_are_long_by_default():
    assert pettingzoo.make("parallel", "learngames/pricing-v0").rounds == 100
    env = lg.gym_env(DILEMMA, "row", TIT_FOR_TAT)
    env.reset(seed=0)
    assert [env.step(0)[2:4] for _ in range(100)] == [(False, False)] * 99 + [(False, True)]


@every_game
def test_the_libraries_accept_it(game):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        api_test(lg.GameEnv(game, rounds=3), num_cycles=10)
        parallel_api_test(lg.ParallelGameEnv(game, rounds=3), num_cycles=10)
        parallel_api_test(aec_to_parallel(lg.GameEnv(game, rounds=3)), num_cycles=10)
    role = game.seats[0]
    actions = game.roles[role].actions
    check_env(lg.gym_env(game, role, np.full(actions, 1 / actions)), skip_render_check=True)


def through_gymnasium(game, periods):
    env = lg.gym_env(game, game.seats[0], FARSIGHTED, rounds=7)
    agent = lg.Agent(FARSIGHTED, env.player, seed=5)
    seen, _ = env.reset(seed=5)
    for _ in range(periods):
        seen, payoff, _, truncated, _ = env.step(agent.act(seen))
        agent.learn(payoff, next_observation=seen)
        if truncated:
            seen, _ = env.reset()
    return [each.values for each in (agent, *env.others.values())]


def through_the_parallel_env(game, periods):
    env = lg.ParallelGameEnv(game, rounds=periods)
    agents = {name: lg.Agent(FARSIGHTED, player, seed=5) for name, player in env.players.items()}
    seen, _ = env.reset(seed=5)
    while env.agents:
        seen, payoffs, *_ = env.step({name: agents[name].act(seen[name]) for name in agents})
        for name, agent in agents.items():
            agent.learn(payoffs[name], next_observation=seen[name])
    return [agent.values for agent in agents.values()]


class Outsider:
    discount = 0.9

    def __init__(self, player, rng):
        self.agent = lg.Agent(FARSIGHTED, player, seed=5)
        self.act, self.policy = self.agent.act, lambda: self.agent.policy

    def learn(self, payoff, next_observation):
        self.agent.learn(payoff, next_observation=next_observation)


def as_outside_agents(game, periods):
    result = lg.simulate(game, Outsider, seed=5, periods=periods, engine="env")
    return [each.agent.values for role in result.agents.values() for each in role.learners]


@every_game
@pytest.mark.parametrize("play", [through_gymnasium, through_the_parallel_env, as_outside_agents])
def test_learners_with_foresight_learn_what_they_learn_in_the_kernel(game, play):
    values = lg.simulate(game, FARSIGHTED, seed=5, periods=60).values
    expected = [
        own for role in game.roles for own in values[role].reshape(-1, *game.player(role).shape)
    ]
    np.testing.assert_array_equal(play(game, 60), expected)


@pytest.mark.parametrize(("discount", "earned"), [(0.1, 1), (0.45, 2.5), (0.9, 3)])
def test_plain_q_learning_finds_the_best_reply_to_tit_for_tat(discount, earned):
    envs = lg.gym_vector_env(DILEMMA, "row", TIT_FOR_TAT, 64, rounds=5)
    values, rng = np.zeros((4, 2)), np.random.default_rng(0)
    seen, _ = envs.reset(seed=0)
    for _ in range(150):
        actions = rng.integers(2, size=64)
        following, payoffs, terminated, _, _ = envs.step(actions)
        values[seen, actions] = payoffs + discount * ~terminated * values[following].max(axis=1)
        seen = following
    greedy = []
    for _ in range(12):
        seen, payoffs, *_ = envs.step(values[seen].argmax(axis=1))
        greedy.append(payoffs)
    np.testing.assert_array_equal(np.mean(greedy[2:], axis=0), earned)


def test_gymnasium_renders_the_round_just_played():
    env = lg.gym_env(DILEMMA, "row", [1, 0], render_mode="ansi")
    env.reset(seed=0)
    env.step(1)
    assert "row_0 gets 5" in env.render()


def test_a_match_is_told_from_the_state_in_which_it_began():
    env, told = lg.ParallelGameEnv(DILEMMA), []
    env.on_match = lambda members, moves, payoffs: told.append(moves)
    env.reset(seed=0, options={"checkpoint": {"state": 1}})
    env.step({"row_0": 1, "column_0": 1})
    assert told == [[(0, 1, 1), (1, 2, 1)]]


def test_forgone_payoffs_are_those_of_the_state_that_was_left():
    env = lg.ParallelGameEnv(Pond())
    env.reset(seed=0, options={"checkpoint": {"state": 1}})
    payoffs = env.step({"fisher_0": 1, "fisher_1": 1})[1]
    assert payoffs["fisher_0"] in (100, 150, 200)
    assert env.forgone_payoffs("fisher_0").tolist() == [0, payoffs["fisher_0"]]


def test_unseeded_copies_start_in_their_own_states_but_keep_one_that_was_reached():
    env = lg.ParallelGameEnv(lg.Pricing())
    env.reset()
    assert len({copy.deepcopy(env).reset()[0]["firm_0"] for _ in range(10)}) > 1
    seen = env.step({"firm_0": 3, "firm_1": 4})[0]
    assert copy.deepcopy(env).reset()[0] == seen == {"firm_0": 49, "firm_1": 63}


def test_an_outside_agent_is_judged_at_its_own_discount():
    inside, outside = (
        lg.simulate(DILEMMA, agents, seed=5, periods=20, engine="env").table
        for agents in (FARSIGHTED, Outsider)
    )
    assert outside.gain_row[0] == inside.gain_row[0]
