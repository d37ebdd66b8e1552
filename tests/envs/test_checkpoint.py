"""An environment can be put down and taken up again, and tells of each match."""

import copy

import numpy as np
import pytest

import learngames as lg

GAMES = [lg.CheapTalk(), lg.CheapTalk(population=3), lg.CheapTalk(edges=[(0, 0), (0, 1), (1, 1)])]


def matches(env, rounds, **first_reset):
    """What `on_match` is told while every agent plays its observation."""
    told = []
    env.on_match = lambda *match: told.append(match)
    for played in range(rounds):
        env.reset(**({} if played else first_reset))
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            env.step(None if terminated or truncated else observation)
    return told


@pytest.mark.parametrize("game", GAMES, ids=str)
def test_a_checkpoint_goes_on_where_it_was_taken(game):
    whole, env = matches(lg.GameEnv(game), 20, seed=3), lg.GameEnv(game)
    first = matches(env, 8, seed=3)
    rest = matches(lg.GameEnv(game), 12, seed=99, options={"checkpoint": env.checkpoint()})
    assert first + rest == whole


def test_each_match_is_told_with_its_moves_and_payoffs():
    for members, moves, payoffs in matches(lg.GameEnv(lg.CheapTalk(bias=0)), 10, seed=0):
        state = moves[0][1]
        assert (list(members), moves) == ([0, 0], [(0, state, state), (1, state, state)])
        np.testing.assert_allclose(payoffs, [-((state / 5 - state / 10) ** 2)] * 2, atol=1e-15)


@pytest.mark.parametrize("entry", [{"state": 1}, {"sender order": [0, 1]}, {"chance state": 0.5}])
def test_a_checkpoint_of_another_game_is_refused(entry):
    with pytest.raises(lg.InputError, match=f"checkpoint: '{next(iter(entry))}'"):
        lg.GameEnv(lg.CheapTalk()).reset(seed=0, options={"checkpoint": entry})


@pytest.mark.parametrize("seed", [None, 0])
def test_copies_draw_alike_only_if_there_was_a_seed(seed):
    env = lg.GameEnv(lg.CheapTalk())
    env.reset(seed)
    one, other = (matches(copy.deepcopy(env), 30) for _ in range(2))
    assert (one == other) == (seed is not None)
