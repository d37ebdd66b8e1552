"""Extreme equilibria against published lists, and against a search of every basis."""

import itertools

import numpy as np
import pytest

import learngames as lg
from learngames.analysis import vertices
from learngames.analysis.equilibria_table import equilibria_report
from learngames.analysis.nash import nash_equilibria
from learngames.analysis.strategic_form import Payoffs, StrategicForm

# Savani and von Stengel's game with 75 equilibria, as in Gambit's catalogue.
SEVENTY_FIVE = (
    [
        [-81, 36, -126, 126, -36, 90],
        [-180, 72, -333, 297, -153, 270],
        [20, -3, 42, -33, 17, -30],
        [-30, 17, -33, 42, -3, 20],
        [270, -153, 297, -333, 72, -180],
        [90, -36, 126, -126, 36, -81],
    ],
    [
        [72, 36, 17, -3, -36, -153],
        [-180, -81, -30, 20, 90, 270],
        [297, 126, 42, -33, -126, -333],
        [-333, -126, -33, 42, 126, 297],
        [270, 90, 20, -30, -81, -180],
        [-153, -36, -3, 17, 36, 72],
    ],
)
PENNIES = lg.MatrixGame([[1, 0], [0, 1]], [[0, 1], [1, 0]])


def listed(*payoffs):
    found = nash_equilibria(lg.MatrixGame(*payoffs))
    return sorted(tuple(np.hstack([*each.policies.values()])[0].round(7)) for each in found)


def corners(payoffs):
    """Mixtures at which as many constraints bind as the mixture has entries."""
    size = payoffs.shape[1]
    constraints = np.vstack([np.eye(size, size + 1), np.c_[-payoffs, np.ones(len(payoffs))]])
    for rows in itertools.combinations(constraints, size):
        system = np.vstack([*rows, np.append(np.ones(size), 0)])
        if abs(np.linalg.det(system)) > 0.5:
            point = np.linalg.solve(system, np.eye(size + 1)[-1])
            if (constraints @ point > -1e-9).all():
                yield point[:-1]


def by_brute_force(a, b):
    return sorted(
        {
            tuple(np.append(x, y).round(7))
            for x, y in itertools.product(corners(b.T), corners(a))
            if x @ a @ y > (a @ y).max() - 1e-9 and x @ b @ y > (x @ b).max() - 1e-9
        }
    )


def test_gambits_published_examples():
    # Selten's game in the manual of gambit-enummixed, which is degenerate.
    assert listed([[1, 1], [0, 0], [0, 2]], [[1, 1], [2, 3], [2, 0]]) == [
        (1, 0, 0, 0.5, 0.5),
        (1, 0, 0, 1, 0),
    ]
    assert len(listed(*SEVENTY_FIVE)) == 75
    # Shapley's Figure 3, two of whose equilibria the Lemke-Howson method cannot reach.
    shapley = np.array([[0, 3, 0], [2, 2, 0], [3, 0, 1]])
    assert len(listed(shapley, shapley.T)) == 3


@pytest.mark.parametrize("seed", range(40))
def test_games_full_of_ties_in_any_unit(seed, monkeypatch):
    monkeypatch.setattr(vertices, "_BLOCK", 4 if seed % 2 else 1000)
    rng = np.random.default_rng(seed)
    a, b = rng.integers(0, rng.choice([2, 3, 5]), (2, *rng.integers(1, 6, 2)))
    unit = rng.choice([0.1, 1 / 3, 1e-9, np.pi * 1e8])
    assert (
        listed(a, b) == by_brute_force(a, b) == listed(a * unit + 7 * unit, b / unit - 0.7 / unit)
    )


def test_one_huge_payoff_hides_no_difference():
    a = np.array([[3, 0, -1e12], [5, 1, 0], [-1e12, -1e12, -1e12]])
    assert listed(a, a.T) == [(0, 1, 0, 0, 1, 0)]
    scores = lg.score(lg.MatrixGame(a, a.T), {"row": [1, 0, 0], "column": [1, 0, 0]})
    assert scores.equilibrium_distance == 1


@pytest.mark.parametrize(
    "game", [lg.Centipede(), lg.SenderReceiver.beer_quiche(noise=0.1), lg.CheapTalk(n_states=2)]
)
def test_no_one_gains_by_leaving_an_equilibrium_of_a_game_played_move_by_move(game):
    found = nash_equilibria(game)
    scores = lg.score(game, {role: [each.policies[role] for each in found] for role in game.roles})
    assert scores.filter(like="gain_").max(axis=None) < 1e-12
    for role in game.roles:
        assert [each.payoffs[role] for each in found] == pytest.approx(scores[f"payoff_{role}"])


def test_beer_and_quiche_pools_on_either_breakfast():
    found = nash_equilibria(lg.SenderReceiver.beer_quiche(population=3))
    assert [each.payoffs["sender"] for each in found] == pytest.approx([2.9, 2.1, 2.9, 2.1])
    assert found[2].policies["receiver"].tolist() == [[0, 1], [0.5, 0.5]]


def test_dominated_strategies_do_not_count_towards_the_limit():
    quantity = np.arange(61)
    profit = quantity[:, None] * (90 - quantity[:, None] - quantity)
    found = nash_equilibria(lg.MatrixGame(profit, profit.T))
    assert {"row": 900, "column": 900} in [each.payoffs for each in found]


def test_score_finds_a_mixed_equilibrium():
    scores = lg.score(PENNIES, {"row": [0.6, 0.4], "column": [0.5, 0.5]})
    assert scores.nearest_equilibrium == {"row": ((0.5, 0.5),), "column": ((0.5, 0.5),)}
    assert scores.equilibrium_distance == pytest.approx(0.1)


def test_past_the_limit_score_still_finds_a_pure_one():
    policies = dict.fromkeys(["row", "column"], np.eye(20)[3])
    scores = lg.score(lg.MatrixGame(np.eye(20), np.eye(20)), policies)
    assert scores.nearest_equilibrium == {"row": (3,), "column": (3,)}


def test_the_table_names_the_strategies():
    table, note = equilibria_report(PENNIES.replace(row_strategies=["up", "down"]))
    assert table.iloc[0].tolist() == ["up (0.5) + down (0.5)", "0 (0.5) + 1 (0.5)", 0.5, 0.5]
    assert note == "1 extreme Nash equilibrium."


@pytest.mark.parametrize(
    ("game", "cause"),
    [
        (lg.MatrixGame(np.eye(16), np.eye(16)), "16 by 16 .* at most 225 pairs"),
        (lg.Ultimatum(), "pure strategies"),
        (lg.Market(strategy_method=True), "two players, and this Market has 10"),
        (PENNIES.replace(memory=1), "memory=0"),
        ("pennies", "should be a game"),
    ],
)
def test_refusals(game, cause):
    with pytest.raises(lg.InputError, match=cause):
        nash_equilibria(game)


def test_a_mixture_of_plans_ends_where_its_policy_does():
    form = StrategicForm(lg.Centipede())
    mixtures = np.random.default_rng(0).dirichlet(np.ones(7), 3)
    for seat in range(2):
        by_policy = form.leaf_chances(seat, form.policies(seat, mixtures))
        assert by_policy == pytest.approx(mixtures @ form.allowed[seat])


@pytest.mark.parametrize("seed", range(5))
def test_repeated_strategies_add_no_vertices(seed):
    payoffs = np.random.default_rng(seed).integers(0, 4, (4, 5)).repeat(2, axis=0)
    found = vertices.best_reply_vertices(Payoffs(payoffs.astype(float), np.zeros(payoffs.shape)))
    expected = {tuple(corner.round(7)) for corner in corners(payoffs)}
    assert sorted(map(tuple, found.mixtures.round(7))) == sorted(expected)
