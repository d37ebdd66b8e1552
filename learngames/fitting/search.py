"""Minimising a loss that is a weighted sum over subjects, from several starts."""

from typing import Any

import numpy as np
from scipy.optimize import Bounds, minimize

from learngames.fitting.models.model import Vector
from learngames.fitting.objective import Axes, Objective, inverse_root

_SAME = 1e-11  # losses per choice that differ by less are equal
_SAME_MINIMUM = 1e-7
_STEP = 1e-7
_FLATTEST = 1e-4  # the least curvature, per choice, that shapes a descent's first step


class Search:
    """Finds the minima for all subjects along some `axes`, and from them those for other weights.

    Weights of 0 hold subjects out, and a bootstrap's weights repeat them. With no `starts`, it
    only descends from `base`, which otherwise gives what is not screened. A `tolerance` is in the
    loss of all choices together.

    Attributes
    ----------
    minima
        The distinct local minima, best first.
    free
        The axes that a descent from them moves along.
    """

    def __init__(
        self, objective: Objective, axes: Axes, base: Vector, starts: int, tolerance: float = 0
    ) -> None:
        self.objective, self._choices = objective, objective.choices.counts.sum()
        self._weights = (objective.choices.counts > 0) / self._choices
        self._tolerance = max(_SAME, tolerance / self._choices)
        self._roots: dict[bytes, Vector] = {}
        self.minima = [base]
        self.free = axes[[objective.ranges[axis].start != "guessed" for axis in axes]]
        if starts:
            self.minima = self._distinct([self._settle(x) for x in self._screen(base)[:starts]])
        if not starts or len(self.free) < len(axes):
            self.free = axes
            self.minima = self._distinct([self._settle(x, shaped=True) for x in self.minima])
        self.minima[0] = self._on_bounds(self.minima[0])

    @property
    def least(self) -> float:
        """The loss of all choices at the best minimum."""
        return self._loss(self.minima[0]) * self._choices

    def minimum(self, repeats: Vector, base: Vector, tries: int, tolerance: float) -> Vector:
        """The best point when each subject counts so often. `base` gives the other axes."""
        weights = repeats / (repeats @ self.objective.choices.counts)
        ends, tolerance = [], max(self._tolerance, tolerance / self._choices)
        for known in sorted(self.minima, key=lambda point: self._loss(point, weights))[:tries]:
            start = base.copy()
            start[self.free] = known[self.free]
            ends.append(self._descend(start, weights, self._root(known), tolerance))
        return min(ends, key=lambda point: self._loss(point, weights))

    def without_effect(self) -> list[int]:
        """The axes whose two ends both fit as well as the minimum."""
        point, loss = self.minima[0], self._loss(self.minima[0])
        return [
            axis
            for axis in self.free
            if all(abs(self._loss(_moved(point, axis, end)) - loss) < _SAME for end in (0, 1))
        ]

    def _screen(self, base: Vector) -> Vector:
        """A Latin hypercube, best first."""
        count = 2 ** min(len(self.free) + 4, 8) if len(self.free) else 1
        centres = np.tile((np.arange(count) + 0.5) / count, (len(self.free), 1))
        points = np.tile(base, (count, 1))
        points[:, self.free] = np.random.default_rng(0).permuted(centres, axis=1).T
        return points[np.argsort(np.round(list(map(self._loss, points)), 11), kind="stable")]

    def _settle(self, start: Vector, shaped: bool = False) -> Vector:
        """Descend until the steps of a parameter that jumps have nothing more to give."""
        point = self._descend(
            start, self._weights, self._root(start) if shaped else None, self._tolerance
        )
        while (
            self._loss(moved := self._best_steps(point, self._weights)) < self._loss(point) - _SAME
        ):
            point = self._descend(moved, self._weights, None, self._tolerance)
        return point

    def _on_bounds(self, point: Vector) -> Vector:
        """A descent stops short where the loss flattens out towards a bound."""
        loss = self._loss(point)
        for axis in self.free:
            ends = (_moved(point, axis, end) for end in (0, 1))
            point = next((end for end in ends if self._loss(end) <= loss + _SAME), point)
        return point

    def _distinct(self, points: list[Vector]) -> list[Vector]:
        points.sort(key=self._loss)
        gaps = np.diff(list(map(self._loss, points)), prepend=-np.inf)
        return [point for point, gap in zip(points, gaps, strict=True) if gap > _SAME_MINIMUM]

    def _best_steps(self, point: Vector, weights: Vector) -> Vector:
        for axis in self.free:
            if steps := self.objective.ranges[axis].steps:
                grid = [_moved(point, axis, step / steps) for step in range(steps + 1)]
                point = min(grid, key=lambda each: round(self._loss(each, weights), 11))
        return point

    def _root(self, point: Vector) -> Vector:
        """A change of coordinates under which the loss curves alike in all directions."""
        if (known := point.tobytes() + self.free.tobytes()) not in self._roots:
            hessian = self.objective.curvature(point, self._smooth).hessian / self._choices
            self._roots[known] = inverse_root(hessian, _FLATTEST)
        return self._roots[known]

    @property
    def _smooth(self) -> Axes:
        return np.array([a for a in self.free if not self.objective.ranges[a].steps], int)

    def _descend(
        self, start: Vector, weights: Vector, root: Vector | None, tolerance: float
    ) -> Vector:
        start, axes = self._best_steps(start, weights), self._smooth
        if not len(axes):
            return start
        first, shape = start[axes], np.eye(len(axes)) if root is None else root

        def placed(shift: Vector) -> Vector:
            return _moved(start, axes, (first + shape @ shift).round(14).clip(0, 1))

        def gradient(shift: Vector) -> Vector:
            point = placed(shift)
            steps = np.where(point[axes] < 0.5, _STEP, -_STEP)
            nearby = [
                self._loss(_moved(point, axis, point[axis] + step), weights)
                for axis, step in zip(axes, steps, strict=True)
            ]
            return (np.array(nearby) - self._loss(point, weights)) / steps @ shape

        sides, room = np.vstack([shape, -shape]), np.append(first, 1 - first)
        inside: Any = {"type": "ineq", "fun": lambda z: room + sides @ z, "jac": lambda _: sides}
        limits = {"bounds": Bounds(-first, 1 - first)} if root is None else {"constraints": inside}
        # L-BFGS-B would wake the threads of BLAS, whose idling triples the cost of a fit.
        found = minimize(  # type: ignore[call-overload]
            lambda shift: self._loss(placed(shift), weights),
            np.zeros(len(axes)),
            jac=gradient,
            method="SLSQP",
            options={"ftol": tolerance, "maxiter": 200},
            **limits,
        )
        return min(placed(found.x), start, key=lambda point: self._loss(point, weights))

    def _loss(self, point: Vector, weights: Vector | None = None) -> float:
        return float(self.objective.losses(point) @ (self._weights if weights is None else weights))


def _moved(point: Vector, axes: Any, coordinates: Any) -> Vector:
    moved = point.copy()
    moved[axes] = coordinates
    return moved
