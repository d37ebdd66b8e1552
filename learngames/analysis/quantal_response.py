"""Logit quantal response equilibria of games in which two players move at once."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from learngames.errors import InputError
from learngames.games.core.checks import check_game
from learngames.games.core.game import Game
from learngames.games.core.pairs import payoff_matrix

type Vector = NDArray[np.float64]

MAX_STRATEGIES = 500
END = 1e6
"""The branch is followed until the precision times the range of payoffs is this large."""

_LONGEST_STEP, _SHORTEST_STEP, _MOST_STEPS = 0.2, 1e-9, 5_000
_STRAIGHT = 0.995  # the least cosine between successive tangents


def is_bimatrix(game: Game) -> bool:
    return game.simultaneous and game.state_count == 1 and len(game.seats) == len(game.roles) == 2


def payoff_matrices(game: Game) -> dict[str, Vector]:
    """Each role's expected payoffs, by its own action and the other's."""
    if not is_bimatrix(game):
        raise InputError(
            f"this {type(game).__name__} should have two players, each in a role of its own, who "
            "move at once and have no memory: use a matrix game, or strategy_method=True"
        )
    return {role: payoff_matrix(game, seat) for seat, role in enumerate(game.seats)}


def is_symmetric(game: Game) -> bool:
    if not is_bimatrix(game):
        return False
    first, second = payoff_matrices(game).values()
    return np.array_equal(first, second)


class Branch:
    """The principal branch: the equilibria that start from uniform play at precision 0.

    A point on it holds all the probabilities, and then ``log(1 + precision * payoff range)``. The
    precision can fall along the way, so the branch is followed by its own length.
    """

    def __init__(self, game: Game) -> None:
        self.matrices = payoff_matrices(game)
        first, second = self.matrices.values()
        if sum(first.shape) > MAX_STRATEGIES:
            raise InputError(f"the players have more than {MAX_STRATEGIES} strategies between them")
        self._span = float(max(np.ptp(first), np.ptp(second))) or 1.0
        first, second = ((matrix - matrix.min()) / self._span for matrix in (first, second))
        rows, columns = first.shape
        if is_symmetric(game):  # one population, so that rounding cannot lead onto a side branch
            self._payoffs, self._blocks = first, [slice(0, rows)]
        else:
            zeros = np.zeros((rows, rows)), np.zeros((columns, columns))
            self._payoffs = np.block([[zeros[0], first], [second, zeros[1]]])
            self._blocks = [slice(0, rows), slice(rows, rows + columns)]
        self._upwards = np.eye(len(self._payoffs) + 1)[-1]
        self._points = np.array(list(self._follow()))
        self._reached = np.maximum.accumulate(self._points[:, -1])
        self.highest_precision = END / self._span

    def log_probabilities(self, precision: float) -> dict[str, Vector]:
        """Each role's equilibrium where the branch first reaches this precision."""
        if not 0 <= precision <= self.highest_precision:
            raise InputError(
                f"precision should be from 0 to {self.highest_precision:g} in this game "
                f"(got {precision})"
            )
        logs = self._log_response(self._point(math.log1p(precision * self._span)))
        blocks = self._blocks[0], self._blocks[-1]
        return {role: logs[block] for role, block in zip(self.matrices, blocks, strict=True)}

    def _point(self, level: float) -> Vector:
        index = max(1, int(np.searchsorted(self._reached, level)))
        before, after = self._points[index - 1 : index + 1]
        # Near a turn, Newton's method at a fixed precision may miss: then halve the interval.
        while (length := np.linalg.norm(chord := after - before)) > _SHORTEST_STEP:
            guess = before + chord * (level - before[-1]) / chord[-1]
            point = self._correct(guess, self._upwards)
            if point is not None and np.linalg.norm(point - (before + after) / 2) < 0.51 * length:
                return point
            middle = self._correct((before + after) / 2, chord, most_iterations=30)
            if middle is None:
                raise self._lost(before)
            before, after = (middle, after) if middle[-1] < level else (before, middle)
        return after

    def _follow(self) -> Iterator[Vector]:
        """Step along the tangent and correct, with shorter steps where the branch bends."""
        point = np.append(np.exp(self._log_response(0 * self._upwards)), 0)
        tangent, step = self._tangent(point, self._upwards), _LONGEST_STEP
        yield point
        for _ in range(_MOST_STEPS):
            guess = point + step * tangent
            found = self._correct(guess, tangent)
            if found is not None and np.linalg.norm(found - guess) < step / 10:
                turned = self._tangent(found, tangent)
                if turned @ tangent > _STRAIGHT:
                    point, tangent, step = found, turned, min(1.5 * step, _LONGEST_STEP)
                    yield point
                    if point[-1] > math.log1p(END):
                        return
                    continue
            if (step := step / 2) < _SHORTEST_STEP:
                break
        raise self._lost(point)

    def _correct(self, point: Vector, normal: Vector, most_iterations: int = 6) -> Vector | None:
        """Newton's method, within the plane through the point that has this normal."""
        for _ in range(most_iterations):
            residual, jacobian = self._linearise(point)
            change = np.linalg.solve(np.vstack([jacobian, normal]), np.append(residual, 0))
            point, size = point - change, np.abs(change).max()
            if size < 1e-10:
                return point
            if not size < 1:
                break
        return None

    def _tangent(self, point: Vector, previous: Vector) -> Vector:
        system = np.vstack([self._linearise(point)[1], previous])
        tangent = np.linalg.solve(system, self._upwards)
        return tangent / np.linalg.norm(tangent)

    def _linearise(self, point: Vector) -> tuple[Vector, Vector]:
        """How far the probabilities are from the response to them, and the derivative of that."""
        response, precision = np.exp(self._log_response(point)), math.expm1(point[-1])
        slopes = np.column_stack(
            [precision * self._payoffs, (1 + precision) * self._payoffs @ point[:-1]]
        )
        for block in self._blocks:
            slopes[block] -= response[block] @ slopes[block]
        return point[:-1] - response, np.eye(*slopes.shape) - response[:, None] * slopes

    def _log_response(self, point: Vector) -> Vector:
        logs = math.expm1(point[-1]) * (self._payoffs @ point[:-1])
        for block in self._blocks:
            logs[block] -= logs[block].max()
            logs[block] -= np.logaddexp.reduce(logs[block])
        return logs

    def _lost(self, point: Vector) -> InputError:
        return InputError(
            "the branch of logit equilibria could not be followed past precision "
            f"{math.expm1(point[-1]) / self._span:.4g}"
        )


def logit_qre(game: Game, precision: float) -> dict[str, Vector]:
    """The logit quantal response equilibrium on the branch that starts from uniform play.

    Each player chooses in proportion to ``exp(precision * expected payoff)``, given the other.

    Returns
    -------
    dict
        Each role's policy table, of shape (1, actions).

    Examples
    --------
    >>> import learngames as lg
    >>> dilemma = lg.MatrixGame([[2, 0], [3, 1]], [[2, 3], [0, 1]])
    >>> logit_qre(dilemma, precision=1)["row"].round(4)
    array([[0.2689, 0.7311]])
    """
    check_game(game)
    logs = Branch(game).log_probabilities(precision)
    return {role: np.exp(own)[None] for role, own in logs.items()}
