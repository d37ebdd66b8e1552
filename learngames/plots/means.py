"""Means over runs, against a swept parameter or against time."""

from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from learngames.errors import InputError, unknown
from learngames.plots.labels import label, setting
from learngames.plots.style import PALETTE, axes_or_new
from learngames.results.result import Result
from learngames.results.sweep import Sweep

MOST_MARKERS = 30
MOST_NAMED_TICKS = 20
Z_95 = 1.96


def plot_means(
    runs: Sweep | pd.DataFrame,
    metric: str,
    over: str,
    by: str | Sequence[str] = (),
    ax: Axes | None = None,
) -> Axes:
    """A metric's mean against a swept parameter, with its 95% confidence band.

    Parameters
    ----------
    runs
        A sweep, or some rows of its table.
    over, by
        The column on the horizontal axis, and those whose values each get a labelled line. The
        mean pools any other swept parameters.

    Examples
    --------
    >>> table = pd.DataFrame({"game.bias": [0, 0, 0.2], "is_nash": [True, False, True]})
    >>> plot_means(table, "is_nash", over="game.bias").lines[0].get_ydata().tolist()
    [0.5, 1.0]
    """
    table = runs.table if isinstance(runs, Sweep) else runs
    return draw_summary(summarise(table, [metric], over, by), metric, axes_or_new(ax))


def plot_learning_curve(
    runs: Result | Sweep | pd.DataFrame,
    metric: str,
    by: str | Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A metric's mean at the periods in ``record``, with its 95% confidence band.

    Parameters
    ----------
    runs
        A result, a sweep, or some rows of their `curves`.
    by
        The columns whose values each get a line. By default each cell of a sweep does.

    Examples
    --------
    >>> import learngames as lg
    >>> result = lg.simulate(lg.CheapTalk(), lg.SoftmaxQ(), periods=900, record=[0, 300, 900])
    >>> ax = plot_learning_curve(result, "mutual_information")
    """
    curves = runs if isinstance(runs, pd.DataFrame) else runs.curves
    if curves.empty:
        raise InputError("record is empty, so there are no curves; give it the periods to keep")
    if by is None:
        by = runs.parameters if isinstance(runs, Sweep) else ()
    return plot_means(curves, metric, "period", by, ax)


def summarise(
    table: pd.DataFrame, metrics: Sequence[str], over: str, by: str | Sequence[str]
) -> pd.DataFrame:
    """Each metric's mean and standard error, indexed by the columns `by` and then `over`."""
    keys = [*([by] if isinstance(by, str) else by), over]
    for name in (*metrics, *keys):
        if name not in table:
            raise InputError(unknown("column", name, table.columns))
    groups = table.groupby(keys, sort=False, dropna=False, observed=True)
    return groups[list(metrics)].agg(["mean", "sem"])


def draw_summary(summary: pd.DataFrame, metric: str, ax: Axes) -> Axes:
    """Draw one metric of what `summarise` gives."""
    *by, over = map(str, summary.index.names)
    points = summary[metric].reset_index()
    numeric = is_number(points[over])
    if not numeric:
        points[over], names = pd.factorize(points[over], use_na_sentinel=False)
        _name_ticks(ax, list(names))
    lines = list(points.groupby(by, sort=False, dropna=False)) if by else [((), points)]
    for (values, line), colour in zip(lines, colours(len(lines)), strict=True):
        x, mean, error = line.sort_values(over)[[over, "mean", "sem"]].to_numpy(float).T
        name = ", ".join(map(setting, by, values, strict=True))
        if numeric and len(x) > 1:
            marker = "o" if len(x) <= MOST_MARKERS else ""
            ax.plot(x, mean, color=colour, marker=marker, ms=3, lw=1.2, label=name)
            low, high = mean - Z_95 * error, mean + Z_95 * error
            ax.fill_between(x, low, high, color=colour, alpha=0.15, lw=0)
        else:
            ax.errorbar(x, mean, Z_95 * error, fmt="o", color=colour, ms=4, lw=1, label=name)
    if numeric and _is_geometric(np.unique(points[over])):
        ax.set_xscale("symlog", linthresh=points[over][points[over] > 0].min(), linscale=0.3)
    ax.set(xlabel=label(over), ylabel=label(metric))
    return ax


def is_number(column: pd.Series) -> bool:
    """Whether its values have places on a scale."""
    return column.dtype.kind in "iuf" and not column.hasnans


def colours(count: int) -> Sequence[Any]:
    """The palette while it lasts, and otherwise a gradient."""
    if count <= len(PALETTE):
        return PALETTE[:count]
    return list(mpl.colormaps["viridis"](np.linspace(0, 0.9, count)))


def _name_ticks(ax: Axes, names: list[Any]) -> None:
    ticks = range(0, len(names), -(-len(names) // MOST_NAMED_TICKS))
    words = [setting("", names[tick]) for tick in ticks]
    slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if len("".join(words)) > 36 else {}
    ax.set_xticks(ticks, words, **slant)
    ax.set_xlim(-0.5, len(names) - 0.5)


def _is_geometric(values: Any) -> bool:
    """Whether most of these sorted values would crowd into the start of a linear axis."""
    return bool(len(values) > 2 and values[0] >= 0 and values[-1] >= 8 * np.median(values))
