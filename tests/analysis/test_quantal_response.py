import math

import numpy as np
import pytest
from scipy.special import softmax

import learngames as lg
from learngames.analysis.quantal_response import Branch
from learngames.analysis.selection import limiting_equilibrium

PENNIES = lg.MatrixGame([[7, 0], [0, 1]], [[0, 2], [2, 0]])


def test_a_solution_worked_by_hand():
    # Against (1/4, 3/4) the top row pays 1 more, and against (3/4, 1/4) the left column 1 less.
    # At precision log 3, a gap of 1 gives odds of 3 to 1.
    policies = lg.logit_qre(PENNIES, math.log(3))
    np.testing.assert_allclose(policies["row"], [[0.75, 0.25]], rtol=1e-10)
    np.testing.assert_allclose(policies["column"], [[0.25, 0.75]], rtol=1e-10)


@pytest.mark.parametrize(
    ("game", "row", "column"),
    [
        (PENNIES, [1 / 2, 1 / 2], [1 / 8, 7 / 8]),
        (lg.MatrixGame([[4, 0], [3, 3]], [[4, 3], [0, 3]]), [0, 1], [0, 1]),  # risk dominance
        (lg.MatrixGame([[0, 3], [1, 2]], [[0, 1], [3, 2]]), [1 / 2, 1 / 2], [1 / 2, 1 / 2]),
        (lg.MatrixGame([[2, 0], [0, 1]], [[1, 0], [0, 3]]), [0, 1], [0, 1]),
        (lg.MatrixGame(np.ones((2, 3)), np.ones((2, 3))), [1 / 2] * 2, [1 / 3] * 3),
    ],
)
def test_known_limits(game, row, column):
    limit = limiting_equilibrium(Branch(game))
    np.testing.assert_allclose([*limit["row"], *limit["column"]], row + column, atol=1e-12)


@pytest.mark.parametrize("seed", range(12))
def test_random_games_give_fixed_points_that_end_in_a_nash_equilibrium(seed):
    generator = np.random.default_rng(seed)
    shape = 2, *generator.integers(2, 6, size=2)
    first, second = generator.integers(4, size=shape) if seed % 2 else generator.normal(size=shape)
    branch = Branch(lg.MatrixGame(first, second))
    for precision in (0, 0.3, 2, 7, 50):
        row, column = map(np.exp, branch.log_probabilities(precision).values())
        np.testing.assert_allclose(row, softmax(precision * first @ column), atol=1e-7)
        np.testing.assert_allclose(column, softmax(precision * row @ second), atol=1e-7)
    row, column = limiting_equilibrium(branch).values()
    assert row @ first @ column == pytest.approx(max(first @ column), abs=1e-9)
    assert row @ second @ column == pytest.approx(max(row @ second), abs=1e-9)


def test_a_symmetric_battle_of_the_sexes_keeps_to_the_branch_through_its_fork():
    game = lg.MatrixGame([[2, 0], [0, 1]], [[1, 0], [0, 2]])
    row, column = limiting_equilibrium(Branch(game)).values()
    np.testing.assert_allclose([row, column], [[2 / 3, 1 / 3], [1 / 3, 2 / 3]])


def test_refusals():
    with pytest.raises(lg.InputError, match="precision"):
        lg.logit_qre(PENNIES, -1)
    with pytest.raises(lg.InputError, match="strategy_method"):
        lg.logit_qre(lg.Centipede(), 1)
