import numpy as np
import pytest

import learngames as lg

CASES = [
    (lg.Ultimatum(), {"demand": 9, "rejection_rate": 0}, [9, 1]),
    (lg.Ultimatum(laboratory=True), {"demand": 1000, "p_top_demand": 1}, [1000, 0]),
    (lg.Market(), {"price": 9.75, "p_top_price": 1}, [0.25 / 9, 9.75]),
    (lg.Market(n_buyers=2, laboratory=True, population=3), {"price": 1000}, [0, 1000]),
    (lg.BestShot(population=2), {"quantity_first": 0, "quantity_second": 4}, [3.7, 0.42]),
    (lg.Centipede(), {"stopping_node": 1}, [4, 1]),
]
CASES += [(game.replace(strategy_method=True), *rest) for game, *rest in CASES]
CASES += [(lg.BestShot(laboratory=True), {"quantity_first": 0, "quantity_second": 4}, [3.7, 0.42])]


@pytest.mark.parametrize(("game", "outcome", "payoffs"), CASES)
def test_the_outcome_is_the_known_one_and_no_one_gains_by_deviating(game, outcome, payoffs):
    solution = lg.subgame_perfect(game)
    assert {name: solution.outcome[name] for name in outcome} == pytest.approx(outcome)
    assert list(solution.payoffs.values()) == pytest.approx(payoffs)
    played = {
        role: np.tile(p, (1, game.members[role], 1, 1)) for role, p in solution.policies.items()
    }
    for own in game.prospects(played).values():
        np.testing.assert_allclose(own.best_payoff, own.payoff, atol=1e-12)


def test_moves_off_the_path_are_best_replies_too():
    assert lg.subgame_perfect(lg.Centipede()).policies["second"].tolist() == [[1, 0]] * 6
    replies = lg.subgame_perfect(lg.BestShot(laboratory=True)).policies["second"].argmax(axis=1)
    assert replies.tolist() == [4] + [0] * 21


def test_its_policies_can_be_played():
    game = lg.Ultimatum()
    result = lg.simulate(game, lg.subgame_perfect(game).policies, periods=5)
    assert result.table.is_nash.all()


@pytest.mark.parametrize("game", [lg.CheapTalk(), lg.MatrixGame(np.eye(2), np.eye(2))])
def test_games_with_hidden_moves_are_refused(game):
    with pytest.raises(lg.InputError, match="see all earlier moves"):
        lg.subgame_perfect(game)
