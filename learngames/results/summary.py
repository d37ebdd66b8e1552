"""Means over runs, with confidence intervals."""

import math
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

from learngames.errors import InputError, unknown
from learngames.results.summary_table import Summary

type Names = str | Sequence[str]
type Floats = NDArray[np.float64]

# Labels, which have no mean, and the payoffs of single members, of whom there may be thousands.
_NO_METRIC = re.compile(r"run|period|error_.+|(mean_)?(equilibrium|state|payoff_.+_\d+)")
# These are no shares, though they may happen to lie between 0 and 1.
_UNBOUNDED = re.compile(r"(mean_)?(payoff_.+|gain_.+|profit_gain|price)")
_GAIN = re.compile(r"(mean_)?gain_(.+)")
_ROUNDING = 1e-9


def summarise(
    table: pd.DataFrame,
    metrics: Names | None = None,
    *,
    by: Names | None = None,
    confidence: float = 0.95,
) -> Summary:
    """Each metric's mean over the runs, with its confidence interval.

    A yes-or-no metric gets Wilson's interval, and any other Student's, which for a share is cut
    to [0, 1]. Runs of one number share their random numbers, so where cells are pooled they count
    as one observation.

    Parameters
    ----------
    table
        The `table` or `curves` of a result or a sweep, or some of their rows.
    metrics
        The columns to average; by default all that have a mean.
    by
        The columns whose values each get a row; by default the swept parameters and the period.
        A note names those of them that are pooled.
    confidence
        The coverage of the intervals.

    Examples
    --------
    >>> table = pd.DataFrame({"game.bias": [0, 0, 0.2, 0.2], "is_nash": [True, True, True, False]})
    >>> summarise(table)
    game.bias  runs               is_nash
    ---------  ----  --------------------
    0             2  1.000 [0.342, 1.000]
    0.2           2  0.500 [0.095, 0.905]
    <BLANKLINE>
    Means over runs, with 95% confidence intervals.
    """
    if not isinstance(table, pd.DataFrame) or table.empty:
        raise InputError("there are no runs to summarise: give a table with at least one row")
    if not isinstance(confidence, float) or not 0 < confidence < 1:
        raise InputError(f"confidence should be between 0 and 1, such as 0.95 (got {confidence!r})")
    varied = varied_columns(table)
    keys = varied if by is None else checked_columns(table, by)
    names = metric_columns(table, keys) if metrics is None else checked_columns(table, metrics)
    if not names:
        raise InputError("there is no metric to summarise: name a column of numbers")
    rows = _Rows(table, keys)
    estimates = {name: rows.estimate(table[name], confidence) for name in names}
    mean, low, high = (
        pd.DataFrame({name: each[part] for name, each in estimates.items()}, rows.index)
        for part in range(3)
    )
    decimals = {name: _decimals(*each, _scale(table, name)) for name, each in estimates.items()}
    notes = [f"Means over runs, with {100 * confidence:g}% confidence intervals."]
    if pooled := [name for name in varied if name not in keys]:
        notes.append(f"Pooled over {', '.join(pooled)}.")
    mean.insert(0, "runs", rows.runs, allow_duplicates=True)
    return Summary(mean, low, high, notes, {k: d for k, d in decimals.items() if d is not None})


def varied_columns(table: pd.DataFrame) -> list[str]:
    """The swept parameters, and the period, that take several values in these rows."""
    return [name for name in _settings(table) if table[name].nunique(dropna=False) > 1]


def metric_columns(table: pd.DataFrame, keys: Sequence[str] = ()) -> list[str]:
    """The columns that are worth a mean."""
    others = {*_settings(table), *keys}
    return [
        name
        for name in table.columns
        if name not in others and not _NO_METRIC.fullmatch(str(name)) and _has_mean(table[name])
    ]


def checked_columns(table: pd.DataFrame, names: Names) -> list[str]:
    """One name or several, as a list without repeats."""
    listed = list(dict.fromkeys([names] if isinstance(names, str) else names))
    for name in listed:
        if name not in table:
            raise InputError(unknown("column", name, map(str, table.columns)))
    return listed


class _Rows:
    """Which row of the summary each row of a table counts towards."""

    def __init__(self, table: pd.DataFrame, keys: list[str]) -> None:
        self._row, self.index = np.zeros(len(table), int), pd.Index([0])
        if keys:
            groups = table.groupby(keys, sort=False, dropna=False, observed=True)
            self._row = groups.ngroup().to_numpy()
            self.index = table[keys].iloc[_firsts(self._row)].set_index(keys).index
        runs = pd.factorize(table["run"])[0] if "run" in table else np.arange(len(table))
        self._cluster = pd.factorize(self._row * len(table) + runs)[0]
        self._row_of_cluster = self._row[_firsts(self._cluster)]
        self.runs = np.bincount(self._row)

    def estimate(self, column: pd.Series, confidence: float) -> tuple[Floats, Floats, Floats]:
        """The means and the ends of their intervals. Missing values are left out."""
        if not _has_mean(column):
            raise InputError(f"the column {column.name!r} holds no numbers, so it has no mean")
        values, level = column.to_numpy(float, na_value=np.nan), (1 + confidence) / 2
        known = ~np.isnan(values)
        sums, counts = (np.bincount(self._cluster, w) for w in (np.where(known, values, 0), known))
        count, clusters = self._total(counts), self._total(counts > 0)
        with np.errstate(divide="ignore", invalid="ignore"):
            mean = self._total(sums) / count
            variance = self._total((sums - counts * mean[self._row_of_cluster]) ** 2) / count**2
            if is_boolean(column):
                size = np.fmin(mean * (1 - mean) / variance, count)
                return mean, *_wilson(mean, np.where(mean % 1, size, clusters), ndtri(level))
            margin = stdtrit(clusters - 1, level) * np.sqrt(variance * clusters / (clusters - 1))
        low, high = mean - margin, mean + margin
        if _is_share(column):
            return mean.clip(0, 1), low.clip(0, 1), high.clip(0, 1)
        never_negative = _GAIN.fullmatch(str(column.name)) and not (values < 0).any()
        return mean, low.clip(0) if never_negative else low, high

    def _total(self, by_cluster: NDArray[np.generic]) -> Floats:
        return np.bincount(self._row_of_cluster, by_cluster.astype(float)).astype(float)


def _wilson(share: Floats, size: Floats, z: float) -> tuple[Floats, Floats]:
    centre = (share + z**2 / (2 * size)) / (1 + z**2 / size)
    margin = z * np.sqrt(share * (1 - share) / size + (z / (2 * size)) ** 2) / (1 + z**2 / size)
    return (centre - margin).clip(0, share), (centre + margin).clip(share, 1)


def _firsts(codes: NDArray[np.integer]) -> NDArray[np.intp]:
    """Where each of the codes 0, 1, ... first occurs."""
    return np.flatnonzero(~pd.Index(codes).duplicated())[np.argsort(pd.unique(codes))]


def _settings(table: pd.DataFrame) -> list[str]:
    """A sweep's table has its parameters before the column "run"."""
    names = list(table.columns)
    before = names[: names.index("run")] if "run" in names else []
    own = re.compile(r"(game|agents)\..+|variant|experiment|period")
    return [name for name in names if name in before or own.fullmatch(str(name))]


def is_boolean(column: pd.Series) -> bool:
    return pd.api.types.infer_dtype(column) == "boolean"  # also where some cells lack the column


def _has_mean(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf" or is_boolean(column)


def _is_share(column: pd.Series) -> bool:
    outside = np.abs(column.to_numpy(float, na_value=np.nan) - 0.5) > 0.5 + _ROUNDING
    return not (outside.any() or _UNBOUNDED.fullmatch(str(column.name)))


def _scale(table: pd.DataFrame, metric: str) -> float:
    """What a metric is small or large beside: 1 for a share, and a role's payoffs for its gain."""
    gain = _GAIN.fullmatch(str(metric))
    if gain and f"payoff_{gain[2]}" in table:
        return float(table[f"payoff_{gain[2]}"].abs().max())
    return float(_is_share(table[metric]))


def _decimals(mean: Floats, low: Floats, high: Floats, scale: float) -> int | None:
    """Three digits of the largest mean, or up to two more if that shows the intervals."""
    largest, widest = (np.abs(x[np.isfinite(x)]).max(initial=0) for x in (mean, high - low))
    if not 1e-4 < (largest := max(largest, scale)) < 1e12:
        return None
    decimals = 3 - math.ceil(math.log10(largest))
    needed = 1 - math.ceil(math.log10(widest / 2)) if widest else 0
    return max(decimals, needed * (needed <= decimals + 2), 0)
