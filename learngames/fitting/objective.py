"""A model's loss for each subject, at points whose coordinates run from 0 to 1."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from learngames.fitting.data.panel import Choices
from learngames.fitting.models.model import Model, Values, Vector
from learngames.fitting.models.replay import LOG_LIKELIHOOD

type Axes = NDArray[np.intp]

_IMPOSSIBLE = 1e12  # stands in for the infinite loss of a choice of probability 0
_REMEMBERED_LOSSES = 2**22
_SMOOTH_STEP, _JUMPY_STEP = 1e-4, 0.05


class Curvature(NamedTuple):
    """Along some axes: each subject's slopes, and the second derivatives of their sum."""

    slopes: Vector
    hessian: Vector


class Objective:
    """`kind` is a row of the scores. `overrides` replace values. `pause` may raise to give up."""

    def __init__(
        self,
        model: Model,
        choices: Choices,
        kind: int,
        overrides: Values,
        pause: Callable[[], None] = lambda: None,
    ) -> None:
        self.model, self.choices, self.kind, self.overrides = model, choices, kind, overrides
        self.ranges, self._pause = list(model.ranges.values()), pause
        self._losses = functools.lru_cache(_REMEMBERED_LOSSES // len(choices.counts))(self._compute)

    def losses(self, point: Vector) -> Vector:
        return self._losses(point.tobytes())

    def rough(self) -> Objective:
        return Objective(self.model.rough(), self.choices, self.kind, self.overrides, self._pause)

    def curvature(self, point: Vector, axes: Axes) -> Curvature:
        """By differences, with steps that lead inwards."""
        sizes = np.array([_JUMPY_STEP if self.ranges[a].steps else _SMOOTH_STEP for a in axes])
        sizes = np.where(point[axes] < 0.5, sizes, -sizes)
        steps, centre = np.eye(len(point))[axes] * sizes[:, None], self.losses(point)
        slopes, hessian = np.zeros((len(centre), len(axes))), np.zeros((len(axes), len(axes)))
        rises = [self.losses(point + step) - centre for step in steps]
        for i, j in zip(*np.triu_indices(len(axes)), strict=True):
            bend = self.losses(point + steps[i] + steps[j]) - centre - rises[i] - rises[j]
            hessian[i, j] = hessian[j, i] = bend.sum() / (sizes[i] * sizes[j])
            if i == j:
                slopes[:, i] = (rises[i] - bend / 2) / sizes[i]
        return Curvature(slopes, hessian)

    def _compute(self, point: bytes) -> Vector:
        self._pause()
        values = values_at(self.model, np.frombuffer(point)) | self.overrides
        scores = self.model.by_subject(values, self.choices, self.kind)
        return np.fmin(-scores if self.kind == LOG_LIKELIHOOD else scores, _IMPOSSIBLE)


def values_at(model: Model, point: Vector) -> Values:
    shares = zip(model.ranges.items(), point.tolist(), strict=True)
    return {name: span.at(share) for (name, span), share in shares}


def inverse_root(hessian: Vector, least: float) -> Vector:
    """`R`, such that `R @ R.T` inverts the Hessian with every curvature made at least `least`."""
    curvatures, directions = np.linalg.eigh(hessian)
    return directions / np.sqrt(np.maximum(abs(curvatures), least))
