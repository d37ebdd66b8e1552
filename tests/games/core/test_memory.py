import numpy as np
import pytest
from own_states import Fishery, dilemma

import learngames as lg
from learngames.games.core.moves import play_out


@pytest.mark.parametrize("memory", [1, 2, 3])
def test_an_observation_lists_the_rounds_with_the_own_action_first(memory):
    actions, rng = (2, 4, 3), np.random.default_rng(0)
    game = lg.NormalForm(np.zeros((3, *actions)), memory=memory)
    rounds = rng.integers(actions, size=(memory + 2, 200, 3)).swapaxes(1, 2)
    state = rng.integers(game.state_count, size=200)
    for played in rounds:
        state = play_out(game.match([0] * 3, state), lambda m, played=played: played[m.seat]).state
    for seat, order in enumerate([[0, 1, 2], [1, 0, 2], [2, 0, 1]]):
        digits, radices = np.concatenate(rounds[-memory:, order]), np.take(actions, order * memory)
        np.testing.assert_array_equal(
            game.observation(seat, state), np.ravel_multi_index(digits, radices)
        )


def test_the_games_own_state_comes_before_the_memory():
    game = Fishery(memory=1)
    moves = []
    end = play_out(game.match([0, 0], 4 * 6 + 2 * 2 + 1), lambda move: moves.append(move) or 1)
    assert [move.sees for move in moves[:2]] == [4 * 6 + 2 * 2 + 1, 4 * 6 + 1 * 3 + 2]
    assert end.state == 3 * 6 + 1 * 2 + 1


def test_a_users_roles_gain_the_observations():
    class Renamed(lg.MatrixGame):
        @property
        def roles(self):
            return dict(zip("ab", super().roles.values(), strict=True))

    game = Renamed(np.ones((2, 3)), np.ones((2, 3)), memory=2)
    assert game.roles == {"a": lg.Role(36, 2), "b": lg.Role(36, 3)}
    assert game.stage_game == game.replace(memory=0)


def test_expected_initial_values_follow_the_own_state():
    values = Fishery(memory=1).player("trawler").random_play_values()
    assert values == pytest.approx(np.minimum.outer(np.arange(5).repeat(6), np.arange(3)))


class Blind(Fishery):
    def play(self, members, state):
        return (yield from lg.all_choose(2)), state


class Peeking(Fishery):
    def play(self, members, state):
        first = yield lg.Choice(0, sees=state)
        return (first, (yield lg.Choice(1, sees=first))), state


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: lg.Ultimatum(memory=1), "all move at once"),
        (lambda: dilemma().replace(edges=[(0, 0), (1, 0)]), "fixed partners"),
        (lambda: dilemma(memory=11), "4,194,304 states"),
        (lambda: dilemma(memory=-1), "memory should be greater"),
        (lambda: Fishery(population=2), "fixed partners"),
        (Blind, "sees the state"),
        (Peeking, "sees the state"),
        (lambda: lg.subgame_perfect(dilemma()), "needs a last round"),
    ],
)
def test_what_cannot_have_a_state_is_refused_with_the_reason(make, message):
    with pytest.raises(lg.InputError, match=message):
        make()
