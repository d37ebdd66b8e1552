"""One model's estimates, scores and intervals."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator

from learngames.fitting.data.panel import Choices
from learngames.fitting.models.model import Model, Settings
from learngames.fitting.models.replay import DEVIATION, LOG_LIKELIHOOD
from learngames.fitting.search import Search, Values, Vector
from learngames.parameters import Matrix, Parameters


class Procedure(Parameters):
    """The options of `fit` that say how to estimate."""

    method: Literal["likelihood", "qdm"] = "likelihood"
    starts: Annotated[int, Field(ge=1, le=1_000)] = 4
    folds: Annotated[int, Field(ge=0, le=1_000)] = 5
    bootstrap: Annotated[int, Field(ge=0, le=100_000)] = 0
    confidence: Annotated[float, Field(gt=0, lt=1)] = 0.95
    seed: Annotated[int, Field(ge=0)] = 0
    pooled: bool = False
    fixed: dict[str, bool | float | tuple[float, ...] | Matrix] = {}
    bounds: dict[str, tuple[float, float]] = {}

    @field_validator("folds")
    @classmethod
    def _refuse_one_fold(cls, folds: int) -> int:
        if folds == 1:
            raise ValueError("should be at least 2, or 0 for no cross-validation")
        return folds


@dataclass(frozen=True, eq=False)
class Estimate:
    """A model, fitted to one role or to all. Scores are arrays (2, subjects) of sums."""

    name: str
    model: Model
    choices: Choices
    values: Values
    scores: NDArray[np.float64]
    held_out: NDArray[np.float64] | None
    intervals: dict[str, tuple[float, float]]
    without_effect: list[str]

    @property
    def settings(self) -> dict[str, Any]:
        return self.model.held | self.values

    @property
    def at_bound(self) -> list[str]:
        ranges = self.model.ranges
        return [
            name for name, x in self.values.items() if x in (ranges[name].low, ranges[name].high)
        ]


class Estimator:
    """Fits a model to any weighting of the subjects. `pause` may raise to give up."""

    def __init__(
        self, model: Model, choices: Choices, procedure: Procedure, pause: Callable[[], None]
    ) -> None:
        self._model, self._choices, self._procedure, self._pause = model, choices, procedure, pause
        self._subjects = np.flatnonzero(choices.counts)
        # By quadratic deviation a tremble is left out, and then fitted by likelihood.
        self._later = ["tremble"] * (procedure.method == "qdm" and "tremble" in model.ranges)
        names = [name for name in model.ranges if name not in self._later]
        by = DEVIATION if procedure.method == "qdm" else LOG_LIKELIHOOD
        self._search = self._searcher(names, dict.fromkeys(self._later, 0.0), by)

    def estimate(self, name: str) -> Estimate:
        everyone = self._choices.counts > 0
        point, values = self._fit(everyone)
        return Estimate(
            name,
            self._model,
            self._choices,
            values,
            self._reported_scores(values),
            self._cross_validate(),
            self._bootstrap(point),
            self._search.without_effect(point, self._per_choice(everyone)),
        )

    def _fit(self, repeats: NDArray[Any], near: Vector | None = None) -> tuple[Vector, Values]:
        weights = self._per_choice(repeats)
        point = self._search.minimum(weights, near)
        values = self._search.values(point)
        if self._later:
            search = self._searcher(self._later, values, LOG_LIKELIHOOD)
            values = values | search.values(search.minimum(weights))
        return point, values

    def _cross_validate(self) -> NDArray[np.float64] | None:
        """Each subject's scores under estimates that never saw it. All models share the folds."""
        folds = min(self._procedure.folds, len(self._subjects))
        if folds < 2 or self._model.hindsight:
            return None
        shuffled = np.random.default_rng([self._procedure.seed, 0]).permutation(self._subjects)
        scores = np.zeros((2, len(self._choices.counts)))
        for fold in np.array_split(shuffled, folds):
            training = self._choices.counts > 0
            training[fold] = False
            scores[:, fold] = self._reported_scores(self._fit(training)[1])[:, fold]
        return scores

    def _bootstrap(self, near: Vector) -> dict[str, tuple[float, float]]:
        """Percentile intervals, from samples of whole subjects."""
        if not (self._procedure.bootstrap and self._model.ranges):
            return {}
        generator, draws = np.random.default_rng([self._procedure.seed, 1]), []
        for _ in range(self._procedure.bootstrap):
            sample = generator.choice(self._subjects, len(self._subjects))
            repeats = np.bincount(sample, minlength=len(self._choices.counts))
            draws.append(self._fit(repeats, near)[1])
        tail = (1 - self._procedure.confidence) / 2
        return {
            name: tuple(np.quantile([draw[name] for draw in draws], [tail, 1 - tail]).tolist())
            for name in draws[0]
        }

    def _searcher(self, names: list[str], others: Values, by: int) -> Search:
        sign = -1 if by == LOG_LIKELIHOOD else 1
        return Search(
            lambda values: sign * self._scores(others | values)[by],
            {name: self._model.ranges[name] for name in names},
            self._procedure.starts,
        )

    def _reported_scores(self, values: Values) -> NDArray[np.float64]:
        scores = self._scores(values)
        if "tremble" in values:
            scores[DEVIATION] = self._scores(values | {"tremble": 0.0})[DEVIATION]
        return scores

    def _scores(self, values: Settings) -> NDArray[np.float64]:
        self._pause()
        settings, scores = {**self._model.held, **values}, np.zeros((2, len(self._choices.counts)))
        for panel in self._choices.panels:
            scores[:, panel.owners] += self._model.scores(settings, panel)
        return scores

    def _per_choice(self, repeats: NDArray[Any]) -> Vector:
        return repeats / (repeats @ self._choices.counts)
