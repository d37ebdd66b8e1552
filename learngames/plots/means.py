"""Means over runs, against a swept parameter or against time."""

from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from learngames.errors import InputError
from learngames.plots.labels import label, name_ticks, pooled_over, setting
from learngames.plots.style import PALETTE, add_legend, axes_or_new
from learngames.results.result import Result
from learngames.results.summary import Names, checked_columns, summarise, varied_columns
from learngames.results.summary_table import Summary
from learngames.results.sweep import Sweep

MOST_MARKERS = 30
MOST_NAMED_LINES = 15


def plot_means(
    runs: Sweep | pd.DataFrame,
    metric: str,
    over: str,
    by: Names | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A metric's mean against a swept parameter, with its 95% confidence band.

    Parameters
    ----------
    runs
        A sweep, or some rows of its table.
    metric, over
        The columns on the vertical and the horizontal axis.
    by
        The columns whose values each get a line; by default all the other swept parameters. The
        title names any that are left out, and so are pooled.

    Examples
    --------
    >>> table = pd.DataFrame({"game.bias": [0, 0, 0.2], "is_nash": [True, False, True]})
    >>> plot_means(table, "is_nash", over="game.bias").lines[0].get_ydata().tolist()
    [0.5, 1.0]
    """
    table = table_of(runs)
    lines = varied_columns(table) if by is None else checked_columns(table, by)
    keys = [*(key for key in lines if key != over), over]
    summary = summarise(table, metric, by=keys)
    ax = draw_summary(summary, metric, axes_or_new(ax))
    if pooled := pooled_over(table, keys):
        ax.set_title(pooled)
    return ax


def plot_learning_curve(
    runs: Result | Sweep | pd.DataFrame,
    metric: str,
    by: Names | None = None,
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
    curves = table_of(runs.curves if isinstance(runs, Result | Sweep) else runs)
    if curves.empty:
        raise InputError("record is empty, so there are no curves; give it the periods to keep")
    return plot_means(curves, metric, "period", by, ax)


def table_of(runs: Sweep | pd.DataFrame) -> pd.DataFrame:
    if not isinstance(runs, Sweep | pd.DataFrame):
        raise InputError(
            f"runs should be a sweep, or rows of its table (got {type(runs).__name__})"
        )
    return runs.table if isinstance(runs, Sweep) else runs


def draw_summary(summary: Summary, metric: str, ax: Axes, names: Sequence[str] = ()) -> Axes:
    """Draw a metric against the summary's last key, with a line for each setting of the others.

    The lines go by their settings, or by `names` under the name of their key.
    """
    *by, over = map(str, summary.values.index.names)
    keys = summary.values.index.to_frame(index=False)
    points = np.array([each[metric] for each in (summary.values, summary.low, summary.high)], float)
    places, numeric = keys[over].to_numpy(), is_number(keys[over])
    if not numeric:
        places, values = pd.factorize(keys[over], use_na_sentinel=False)
        name_ticks(ax.xaxis, list(values))
        ax.set_xlim(-0.5, len(values) - 0.5)
    lines = list(keys.groupby(by, sort=False, dropna=False, observed=True)) if by else [((), keys)]
    named = np.linspace(0, len(lines) - 1, MOST_NAMED_LINES).round()
    for number, colour in enumerate(colours(len(lines))):
        settings, line = lines[number]
        rows = line.index[places[line.index].argsort()]
        x, (mean, low, high) = places[rows], points[:, rows]
        name = names[number] if names else ", ".join(map(setting, by, settings, strict=True))
        name *= number in named
        if numeric and len(x) > 1:
            marker = "o" if len(x) <= MOST_MARKERS else ""
            ax.plot(x, mean, color=colour, marker=marker, ms=3, lw=1.2, label=name)
            ax.fill_between(x, low, high, color=colour, alpha=min(0.15, 0.4 / len(lines)), lw=0)
        else:
            aside = 0 if numeric else 0.4 * ((number + 0.5) / len(lines) - 0.5)
            errors = mean - low, high - mean
            ax.errorbar(x + aside, mean, errors, fmt="o", color=colour, ms=4, lw=1, label=name)
    if numeric and _is_geometric(np.unique(places)):
        ax.set_xscale("symlog", linthresh=places[places > 0].min(), linscale=0.3)
    ax.set(xlabel=label(over), ylabel=label(metric))
    some = [f"{MOST_NAMED_LINES} of {len(lines):,}"] * (len(lines) > MOST_NAMED_LINES)
    add_legend(ax, ", ".join([*(map(label, by) if names else ()), *some]))
    return ax


def is_number(column: pd.Series) -> bool:
    """Whether its values have places on a scale."""
    return column.dtype.kind in "iuf" and not column.hasnans


def colours(count: int) -> Sequence[Any]:
    """The palette while it lasts, and otherwise a gradient."""
    if count <= len(PALETTE):
        return PALETTE[:count]
    return list(mpl.colormaps["viridis"](np.linspace(0, 0.9, count)))


def _is_geometric(values: Any) -> bool:
    """Whether most of these sorted values would crowd into the start of a linear axis."""
    return bool(len(values) > 2 and values[0] >= 0 and values[-1] >= 8 * np.median(values))
