"""Public goods, the volunteer's dilemma, Cournot and the normal form, by hand."""

import numpy as np
import pytest

import learngames as lg


def test_a_free_rider_among_a_hundred():
    game = lg.PublicGoods(n_players=100, endowment=10, marginal_return=0.03)
    scores = lg.score(game, {"player": np.eye(11)[[0] + [10] * 99, None]})
    assert (scores.payoff_player_0, scores.payoff_player_99) == pytest.approx((39.7, 29.7))
    assert (scores.contribution, scores.p_free_riding) == pytest.approx((9.9, 0.01))
    assert scores.gain_player == pytest.approx(0.99 * 9.7)


@pytest.mark.parametrize("players", [2, 3, 12])
def test_the_volunteers_mixed_equilibrium(players):
    game, abstains = lg.VolunteersDilemma(n_players=players), 0.25 ** (1 / (players - 1))
    scores = lg.score(game, {"player": [abstains, 1 - abstains]})
    assert (scores.payoff_player, scores.nash_gap) == pytest.approx((0.8, 0))
    assert (scores.p_volunteer, scores.p_no_volunteer) == pytest.approx(
        (1 - abstains, abstains**players)
    )
    assert lg.score(game, {"player": [abstains + 3e-4, 1 - abstains - 3e-4]}).is_nash
    assert not lg.score(game, {"player": [abstains + 0.03, 1 - abstains - 0.03]}).is_nash


def test_cournots_equilibrium_with_unequal_costs():
    game = lg.Cournot(cost=[0, 3], step=0.5, n_quantities=25)
    scores = lg.score(game, {"firm": np.eye(25)[[10, 4], None]})
    assert (scores.payoff_firm_0, scores.payoff_firm_1) == (25, 4)
    assert (scores.price, scores.total_quantity, scores.is_nash) == (5, 7, True)


def test_cournots_price_stays_at_zero():
    scores = lg.score(lg.Cournot(cost=1), {"firm": np.eye(13)[[2, 12]].mean(axis=0)})
    assert (scores.price, scores.payoff_firm) == (8 / 4, 16 / 4 - 7)


def test_a_normal_form_of_two_is_the_matrix_game():
    row, column = np.random.default_rng(0).random((2, 3, 4))
    games = lg.MatrixGame(row, column), lg.NormalForm([row, column], role_names=["row", "column"])
    first, second = (lg.simulate(game, lg.EWA(), runs=3, periods=30).table for game in games)
    assert first.equals(second)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: lg.NormalForm(np.zeros((2, 2, 2, 3))), "moveaxis"),
        (lambda: lg.NormalForm([[[1, 2], [3]], [[1, 2], [3, 4]]]), "one shape"),
        (lambda: lg.NormalForm([[1, np.inf]]), "finite"),
        (lambda: lg.NormalForm(np.zeros((2, 2, 2)), role_names=["a", "a"]), "2 different words"),
        (lambda: lg.NormalForm(np.zeros((2, 2, 2)), strategies=[["a", "b"]]), "strategies"),
        (lambda: lg.Cournot(cost=[1, 2, 3]), "3 values for 2 firms"),
        (lambda: lg.Cournot(cost=[1, 2], population=2), "cannot form a population"),
        (lambda: lg.Cournot(n_firms=100, n_quantities=1000), "the limit is 20,000,000"),
        (lambda: lg.Cournot(edges=[(0, 0)]), "role of its own"),
    ],
)
def test_bad_parameters_are_named(make, message):
    with pytest.raises(lg.InputError, match=message):
        make()
