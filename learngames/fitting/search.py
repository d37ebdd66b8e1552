"""Minimising a loss that is a weighted sum over subjects, from several starts."""

from collections.abc import Callable, Mapping
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from learngames.fitting.models.ranges import Range

Values = dict[str, float]
Vector = NDArray[np.float64]

_IMPOSSIBLE = 1e12  # stands in for the infinite loss of a choice of probability 0
_STEP = 1e-7
_SAME = 1e-11  # losses per choice that differ by less are equal


class Search:
    """Screens a spread of points once, and refines the best of them for any weights.

    Weights of 0 hold subjects out, and a bootstrap's weights repeat them.
    """

    def __init__(
        self, losses: Callable[[Values], Vector], ranges: Mapping[str, Range], starts: int
    ) -> None:
        self._losses, self._ranges, self._starts = losses, ranges, starts
        self._smooth = np.array([span.steps is None for span in ranges.values()], bool)

    def minimum(self, weights: Vector, near: Vector | None = None) -> Vector:
        """The best point found. A point `near` it takes the place of all starts but one."""
        if not self._ranges:
            return np.zeros(0)
        points, losses = self._screened
        order = np.argsort((losses @ weights).round(11), kind="stable")
        starts = points[order[: self._starts]] if near is None else [near, points[order[0]]]
        loss, point = min((self._descend(x, weights) for x in starts), key=lambda end: end[0])
        # A descent stops short where the loss flattens out towards a bound.
        for axis in range(len(point)):
            for end in self._ends(point, axis):
                if self._loss(end, weights) <= loss + _SAME:
                    point = end
                    break
        return point

    def without_effect(self, point: Vector, weights: Vector) -> list[str]:
        """The parameters whose two bounds both fit as well as the point."""
        loss = self._loss(point, weights)
        return [
            name
            for axis, name in enumerate(self._ranges)
            if all(abs(self._loss(end, weights) - loss) < _SAME for end in self._ends(point, axis))
        ]

    def values(self, point: Vector) -> Values:
        shares = zip(self._ranges.items(), point.tolist(), strict=True)
        return {name: span.at(share) for (name, span), share in shares}

    @cached_property
    def _screened(self) -> tuple[Vector, Vector]:
        """A Latin hypercube, crossed with each grid of steps; and each subject's loss there."""
        smooth = int(self._smooth.sum())
        count = max(self._starts, 2 ** min(smooth + 4, 9)) if self._smooth.all() else 2**smooth
        centres = np.tile((np.arange(count) + 0.5) / count, (len(self._ranges), 1))
        points = np.random.default_rng(0).permuted(centres, axis=1).T
        for axis, span in enumerate(self._ranges.values()):
            if span.steps is not None:
                grid = np.repeat(np.arange(span.steps + 1) / span.steps, len(points))
                points = np.tile(points, (span.steps + 1, 1))
                points[:, axis] = grid
        return points, np.array([self._finite_losses(point) for point in points])

    def _descend(self, start: Vector, weights: Vector) -> tuple[float, Vector]:
        if not self._smooth.any():
            return self._loss(start, weights), start

        def placed(smooth: Vector) -> Vector:
            point = start.copy()
            point[self._smooth] = smooth
            return point

        @cache
        def loss(*smooth: float) -> float:
            return self._loss(placed(np.array(smooth)), weights)

        def gradient(smooth: Vector) -> Vector:
            steps = np.where(smooth < 0.5, _STEP, -_STEP)
            nearby = [loss(*moved) for moved in smooth + np.diag(steps)]
            return (np.array(nearby) - loss(*smooth)) / steps

        # L-BFGS-B would wake the threads of BLAS, whose idling triples the cost of a fit.
        first = start[self._smooth]
        found = minimize(  # type: ignore[call-overload]
            lambda smooth: loss(*smooth),
            first,
            jac=gradient,
            method="SLSQP",
            bounds=[(0, 1)] * len(first),
            options={"ftol": _SAME, "maxiter": 200},
        )
        best = min(found.x, first, key=lambda smooth: loss(*smooth))
        return loss(*best), placed(best)

    def _ends(self, point: Vector, axis: int) -> list[Vector]:
        return [np.where(np.arange(len(point)) == axis, end, point) for end in (0.0, 1.0)]

    def _loss(self, point: Vector, weights: Vector) -> float:
        return float(self._finite_losses(point) @ weights)

    def _finite_losses(self, point: Vector) -> Vector:
        return np.fmin(self._losses(self.values(point)), _IMPOSSIBLE)
