"""One model's estimates, scores and intervals."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from learngames.fitting.data.panel import Choices
from learngames.fitting.inference import Intervals, intervals, linearised_samples
from learngames.fitting.models.mixture import Mixture
from learngames.fitting.models.model import Model, Values, Vector
from learngames.fitting.models.replay import DEVIATION, LOG_LIKELIHOOD
from learngames.fitting.objective import Axes, Objective, values_at
from learngames.fitting.options import FitOptions
from learngames.fitting.search import Search

_TOLERANCE = 1e-4  # in the loss of all choices: about a hundredth of a standard error
_WORTH_THE_COST = 0.5  # likewise: about one standard error


@dataclass(frozen=True, eq=False)
class Estimate:
    """A model, fitted to some panels. Scores are arrays (2, subjects) of sums.

    Attributes
    ----------
    point
        The estimate in the coordinates of the search.
    """

    name: str
    model: Model
    choices: Choices
    point: Vector
    scores: Vector
    held_out: Vector | None
    intervals: Intervals
    without_effect: list[str]

    @property
    def settings(self) -> dict[str, Any]:
        return self.model.held | values_at(self.model, self.point)

    @property
    def values(self) -> Values:
        return self.model.reported(values_at(self.model, self.point))

    @property
    def at_bound(self) -> list[str]:
        return [name for name, x in zip(self.model.ranges, self.point, strict=True) if x in (0, 1)]

    @property
    def shared(self) -> bool:
        """Whether it holds several treatments to the same parameters."""
        return len({panel.treatment for panel in self.choices.panels}) > 1

    def treatments_among(self, estimates: list[Estimate]) -> list[Estimate]:
        """The same model's estimates for each of its treatments apart."""
        return [
            each
            for each in estimates
            if each.name == self.name
            and not each.shared
            and each.choices.panels[0] in self.choices.panels
        ]


def stages(
    model: Model, choices: Choices, options: FitOptions, pause: Callable[[], None] = lambda: None
) -> list[tuple[Objective, Axes]]:
    """What is minimised, in turn, and along which axes.

    By quadratic deviation a tremble is left out, and then fitted by likelihood.
    """
    axes = np.flatnonzero([span.start != "read" for span in model.ranges.values()])
    tremble = np.array([name == "tremble" for name in model.ranges])[axes]
    likelihood = Objective(model, choices, LOG_LIKELIHOOD, {}, pause)
    if options["method"] == "likelihood" or isinstance(model, Mixture):
        return [(likelihood, axes)]
    if not tremble.any():
        return [(Objective(model, choices, DEVIATION, {}, pause), axes)]
    deviation = Objective(model, choices, DEVIATION, {"tremble": 0.0}, pause)
    return [(deviation, axes[~tremble]), (likelihood, axes[tremble])]


def _search(objective: Objective, axes: Axes, base: Vector, starts: int) -> Search:
    """Costly parameters stay at their lowest, unless the rough model gains by them."""
    cheap = axes[[objective.ranges[axis].start != "costly" for axis in axes]]
    search = Search(objective, cheap, base, starts)
    if len(cheap) < len(axes):
        rough = Search(objective.rough(), axes, base, -(-starts // 2), _TOLERANCE)
        if rough.least < search.least - _WORTH_THE_COST:
            finer = Search(objective, axes, rough.minima[0], starts=0)
            return min(search, finer, key=lambda each: each.least)
    return search


class Estimator:
    """Fits a model to all the subjects, and then to other weightings of them."""

    def __init__(
        self, model: Model, choices: Choices, options: FitOptions, pause: Callable[[], None]
    ) -> None:
        self._model, self._choices, self._options = model, choices, options
        self._everyone = (choices.counts > 0).astype(float)
        self._searches, self._point = list[Search](), self._guess(self._everyone)
        starts = options["starts"] * (len(model.types) if isinstance(model, Mixture) else 1)
        for objective, axes in stages(model, choices, options, pause):
            search = _search(objective, axes, self._point, starts)
            search.minima = list(map(self._ordered, search.minima))
            self._searches.append(search)
            self._point = search.minima[0]

    def estimate(self, name: str) -> Estimate:
        names = list(self._model.ranges)
        flat = [axis for search in self._searches for axis in search.without_effect()]
        samples = self._bootstrap() if self._options["bootstrap"] else self._linearised(flat)
        return Estimate(
            name,
            self._model,
            self._choices,
            self._point,
            self._scores(self._point),
            self._cross_validate(),
            intervals(self._model, self._choices, self._point, samples, self._options),
            [names[axis] for axis in flat],
        )

    def _refit(self, repeats: Vector, tries: int, tolerance: float) -> Vector:
        point = self._guess(repeats)
        for search in self._searches:
            point = search.minimum(repeats, point, tries, tolerance)
        return point

    def _cross_validate(self) -> Vector | None:
        """Each subject's scores under estimates from other clusters. Models share the folds."""
        clusters = self._choices.used_clusters
        folds = min(self._options["folds"], len(clusters))
        if folds < 2 or self._model.hindsight:
            return None
        shuffled = np.random.default_rng([self._options["seed"], 0]).permutation(clusters)
        scores = np.zeros((2, len(self._everyone)))
        costly = any(
            s.objective.ranges[a].start == "costly" for s in self._searches for a in s.free
        )
        tolerance = _TOLERANCE if costly else 0
        for fold in np.array_split(shuffled, folds):
            held_out = np.isin(self._choices.clusters, fold)
            point = self._refit(self._everyone * ~held_out, tries=2, tolerance=tolerance)
            scores[:, held_out] = self._scores(point)[:, held_out]
        return scores

    def _bootstrap(self) -> Vector:
        """The estimates from samples of whole clusters."""
        generator = np.random.default_rng([self._options["seed"], 1])
        clusters, samples = self._choices.used_clusters, []
        for _ in range(self._options["bootstrap"] if self._model.ranges else 0):
            sample = generator.choice(clusters, len(clusters))
            repeats = np.bincount(sample, minlength=len(self._everyone))[self._choices.clusters]
            samples.append(self._refit(repeats * self._everyone, tries=1, tolerance=_TOLERANCE))
        return np.array(samples)

    def _linearised(self, flat: list[int]) -> Vector:
        """Only parameters that move smoothly, and lie within their bounds, have a usable slope."""
        parts = []
        for search in self._searches:
            axes = [
                axis
                for axis in search.free
                if 0 < self._point[axis] < 1
                and axis not in flat
                and not search.objective.ranges[axis].steps
            ]
            parts.append((search.objective, np.array(axes, int)))
        return linearised_samples(parts, self._point)

    def _scores(self, point: Vector) -> Vector:
        values = values_at(self._model, point)
        steady = values | {"tremble": 0.0} if "tremble" in values else values
        return np.array(
            [
                self._model.by_subject(values, self._choices, LOG_LIKELIHOOD),
                self._model.by_subject(steady, self._choices, DEVIATION),
            ]
        )

    def _guess(self, repeats: Vector) -> Vector:
        values = self._model.guess(repeats)
        ranges = self._model.ranges.items()
        return np.array([span.share(values[n]) if n in values else 0.0 for n, span in ranges])

    def _ordered(self, point: Vector) -> Vector:
        values = values_at(self._model, point)
        ordered = self._model.ordered(values)
        shares = [span.share(ordered[name]) for name, span in self._model.ranges.items()]
        return point if ordered is values else np.array(shares)
