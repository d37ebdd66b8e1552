"""`is_nash` and `nash_gap`."""

import numpy as np
import pytest
from own_states import DILEMMA

import learngames as lg

PENNIES = np.array([[1.0, -1.0], [-1.0, 1.0]])
UNITS = [(1, 0), (2.0**-40, 0), (2.0**40, 0), (1e-8, 0), (1, 1e6), (0.01, -7)]


def scores(row_payoffs, column_payoffs, row, column):
    return lg.score(lg.MatrixGame(row_payoffs, column_payoffs), {"row": row, "column": column})


@pytest.mark.parametrize(("unit", "origin"), UNITS)
def test_matching_pennies_in_any_unit(unit, origin):
    heads = np.array([0.5, 0.5001, 0.498, 0.515, 0.55, 1])
    row = np.column_stack([heads, 1 - heads])[:, None]
    found = scores(origin + unit * PENNIES, origin - unit * PENNIES, row, [0.5, 0.5])
    assert found.is_nash.tolist() == [True, True, True, False, False, False]
    assert found.nash_gap.to_numpy() == pytest.approx(np.abs(heads - 0.5), abs=1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_random_games_get_the_same_verdicts_in_any_unit(seed):
    """Each game is made to have a given mixed equilibrium, beside an action that does not pay."""
    rng, size = np.random.default_rng(seed), 2 + seed % 4
    mixtures, payoffs = rng.dirichlet(np.full(size, 9), 2), rng.random((2, size + 1, size + 1))
    for own, other in zip(payoffs, mixtures[::-1], strict=True):
        own -= own[:, :size] @ other[:, None] + np.eye(size + 1)[:, -1:]
    exact = np.pad(mixtures, [(0, 0), (0, 1)])[:, None, None]
    astray = np.eye(size + 1)[[0, 0, -1, 0, -1], None]
    policies = exact + np.array([0, 1e-4, 1e-3, 0.2, 0.02])[:, None, None] * (astray - exact)
    gaps = []
    for unit, origin in UNITS:
        found = scores(origin + unit * payoffs[0], payoffs[1].T / unit, *policies)
        assert found.is_nash.tolist() == [True, True, True, False, False]
        gaps.append(found.nash_gap.to_numpy())
    np.testing.assert_array_equal(gaps[0], gaps[1])
    assert np.ptp(gaps, axis=0).max() < 1e-9


@pytest.mark.parametrize("huge", [1e12, -1e12])
def test_a_huge_payoff_elsewhere_hides_nothing(huge):
    def widened(payoffs):
        wide = np.pad(payoffs, (0, 1), constant_values=-9)
        wide[2, 2] = huge
        return wide

    dilemma, pennies = widened(DILEMMA), (widened(PENNIES), widened(-PENNIES))
    assert not scores(dilemma, dilemma.T, [0.5, 0.5, 0], [0.5, 0.5, 0]).is_nash
    assert not scores(dilemma, dilemma.T, [1, 0, 0], [1, 0, 0]).is_nash
    assert scores(dilemma, dilemma.T, [0, 1, 0], [0, 1, 0]).is_nash
    assert not scores(*pennies, [0.55, 0.45, 0], [0.5, 0.5, 0]).is_nash
    assert scores(*pennies, [0.5001, 0.4999, 0], [0.5, 0.5, 0]).is_nash


def test_a_tremble_does_not_undo_an_equilibrium_in_weakly_dominated_strategies():
    payoffs = np.array([[1, 0], [0, 0]])
    assert scores(payoffs, payoffs, [1e-3, 1 - 1e-3], [1e-3, 1 - 1e-3]).is_nash
    assert not scores(payoffs, payoffs, [0.03, 0.97], [0.03, 0.97]).is_nash


def test_a_mixed_equilibrium_in_a_tree():
    """In beer-quiche with likely weakness, the weak type bluffs and the receiver mixes."""
    game = lg.SenderReceiver.beer_quiche(prior=[0.8, 0.2])
    for error, expected in ((1e-4, True), (0.03, False)):
        sender, receiver = [[0.25 + error, 0.75 - error], [1, 0]], [[0.5, 0.5], [1, 0]]
        assert lg.score(game, {"sender": sender, "receiver": receiver}).is_nash == expected


def test_many_rare_observations_are_not_all_off_the_path():
    class Guess(lg.Game):
        @property
        def roles(self):
            return {"guesser": lg.Role(2000, 2)}

        def play(self, members):
            number = yield lg.Pick("number", 2000)
            return [(yield lg.Choice(0, sees=number)) == number % 2]

    assert not lg.score(Guess(), {"guesser": [1, 0]}).is_nash


def test_a_move_that_a_players_own_policy_rules_out_is_off_the_path():
    first, second = np.tile([1.0, 0.0], (6, 1)), np.full((6, 2), 0.5)
    game = lg.Centipede()
    own = game.prospects({"first": first[None, None], "second": second[None, None]})["first"]
    assert own.on_path.ravel().tolist() == [True] + [False] * 5


def test_a_game_without_stakes_is_in_equilibrium():
    found = scores(np.zeros((2, 2)), np.ones((2, 2)), [0.3, 0.7], [1, 0])
    assert (found.is_nash, found.nash_gap) == (True, 0)


def test_cheap_talk_keeps_the_papers_definition():
    """The receiver mixes between two actions, and is indifferent only if the sender babbles."""
    game, replies = lg.CheapTalk(n_states=2, n_actions=2), [0.5, 0.5]
    assert lg.score(game, {"sender": [0.5, 0.5], "receiver": replies}).is_nash
    nearly = {"sender": [[0.5001, 0.4999], [0.5, 0.5]], "receiver": replies}
    assert not lg.score(game, nearly).is_nash
    same = lg.SenderReceiver([1, 1], game.sender_table[0, :, 0], game.receiver_table[0, :, 0])
    assert lg.score(same, nearly).is_nash
