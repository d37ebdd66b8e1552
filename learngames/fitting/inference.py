"""Intervals and tests that hold when the subjects within a cluster are not independent."""

import functools
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from learngames.fitting.data.panel import Choices
from learngames.fitting.models.model import Model, Vector
from learngames.fitting.objective import Axes, Curvature, Objective, inverse_root, values_at
from learngames.fitting.options import FitOptions

type Intervals = dict[str, tuple[float, float]]

_FLATTEST = 1e-6  # the least curvature of the loss of all choices
_NORMAL_SAMPLES = 1024
_FLIPS, _FLIPS_AT_ONCE = 10_000, 2**20


class Shared(NamedTuple):
    """How many restrictions were tested, and the chance of such differences if they hold."""

    restrictions: int
    p_value: float


def intervals(
    model: Model, choices: Choices, point: Vector, samples: Vector, options: FitOptions
) -> Intervals:
    """Percentiles of the samples of the estimate, widened as Student's t is for few clusters."""
    clusters, tail = len(choices.used_clusters), (1 - options["confidence"]) / 2
    if clusters < 2 or not samples.size:
        return {}
    widening = _student(clusters, options["confidence"]) / -ndtri(tail)
    widened = point + widening * np.sqrt(clusters / (clusters - 1)) * (samples - point)
    reported = [model.reported(values_at(model, sample)) for sample in widened]
    table = np.array([list(values.values()) for values in reported])
    low, high = np.quantile(table, [tail, 1 - tail], axis=0, method="normal_unbiased").tolist()
    # One that never moved was not searched, unless it is a bootstrap's and cheap to search.
    costly = [name for name, span in model.ranges.items() if span.start == "costly"]
    return {
        name: (low[i], high[i])
        for i, name in enumerate(reported[0])
        if np.ptp(table[:, i]) or (options["bootstrap"] and name not in costly)
    }


def linearised_samples(parts: list[tuple[Objective, Axes]], point: Vector) -> Vector:
    """Samples from the normal distribution with the cluster-robust ("sandwich") covariance.

    Like a bootstrap's, they carry over to whatever is derived from the parameters.
    """
    samples = np.tile(point, (_NORMAL_SAMPLES, 1))
    for objective, axes in parts:
        slopes, hessian = objective.curvature(point, axes)
        root = inverse_root(hessian, _FLATTEST)
        influences = objective.choices.by_cluster(slopes) @ root @ root.T
        covariance = influences.T @ influences
        # Each parameter's own samples are the exact quantiles, in the order that correlates them.
        variances, directions = np.linalg.eigh(covariance)
        normal = np.random.default_rng(0).standard_normal((_NORMAL_SAMPLES, len(axes)))
        ranks = (normal @ (directions * np.sqrt(abs(variances))).T).argsort(axis=0).argsort(axis=0)
        samples[:, axes] += _normal_quantiles()[ranks] * np.sqrt(covariance.diagonal())
    return samples


def mean_interval(choices: Choices, sums: Vector, confidence: float) -> tuple[float, float]:
    """For the mean a choice of a score, given each subject's sum of it."""
    clusters, count = len(choices.used_clusters), choices.counts.sum()
    if clusters < 2 or not np.isfinite(sums).all():
        return np.nan, np.nan
    mean = sums.sum() / count
    residuals = choices.by_cluster(sums - mean * choices.counts)
    error = np.sqrt(residuals @ residuals * clusters / (clusters - 1)) / count
    half = _student(clusters, confidence) * error
    return float(mean - half), float(mean + half)


def shared_parameters(
    whole: Choices, treatments: list[Objective], point: Vector, axes: Axes, seed: int
) -> Shared:
    """A score test of whether the treatments share the parameters along these axes.

    At the shared estimate `point`, each treatment's slope says how much it would gain by parameters
    of its own. If they are shared, each cluster's part of those slopes is as likely to point the
    other way, so flipping the clusters' signs at random gives the gain's distribution.
    """
    clusters = len(whole.used_clusters)
    if clusters < 2 or not len(axes):
        return Shared(0, 1.0 if clusters > 1 else np.nan)
    curvatures = [each.curvature(point, axes) for each in treatments]
    parts = _effective_slopes(whole, curvatures)
    observed = (parts.sum(axis=0) ** 2).sum()
    generator, batch = np.random.default_rng([seed, 2]), max(1, _FLIPS_AT_ONCE // clusters)
    gains = [
        ((generator.choice([-1.0, 1.0], (min(batch, _FLIPS - done), clusters)) @ parts) ** 2).sum(1)
        for done in range(0, _FLIPS, batch)
    ]
    # Fitting the shared parameters took a share of each cluster's slope away.
    larger = np.concatenate(gains) * clusters / (clusters - 1) >= observed
    return Shared(len(axes) * (len(treatments) - 1), (1 + larger.sum()) / (1 + _FLIPS))


def _effective_slopes(whole: Choices, curvatures: list[Curvature]) -> Vector:
    """Each cluster's slopes in each treatment, less what the shared parameters can make up for.

    They are in units in which the squares add up to twice the gain.
    """
    slopes = [whole.by_cluster(each.slopes) for each in curvatures]
    roots = [inverse_root(each.hessian, _FLATTEST) for each in curvatures]
    hessians = [np.linalg.inv(root @ root.T) for root in roots]
    shared_step = np.sum(slopes, axis=0) @ np.linalg.inv(np.sum(hessians, axis=0))
    parts = zip(slopes, hessians, roots, strict=True)
    return np.hstack([(own - shared_step @ hessian) @ root for own, hessian, root in parts])


def _student(clusters: int, confidence: float) -> float:
    return float(stdtrit(clusters - 1, (1 + confidence) / 2))


@functools.cache
def _normal_quantiles() -> Vector:
    return ndtri((np.arange(_NORMAL_SAMPLES) + 5 / 8) / (_NORMAL_SAMPLES + 1 / 4)).astype(float)
