"""A metric over two swept parameters, or over pairs of runs."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import NDArray

from learngames.errors import InputError
from learngames.plots.labels import label, name_ticks, pooled_over
from learngames.plots.means import is_number, table_of
from learngames.plots.style import INK, axes_or_new, colour_bar, literal
from learngames.results.summary import summarise, varied_columns
from learngames.results.sweep import Sweep

MOST_WRITTEN = 8
"""With at most so many cells a side, each shows its value."""


def plot_heatmap(
    runs: Sweep | pd.DataFrame,
    metric: str,
    x: str | None = None,
    y: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A metric's mean over two swept parameters. A cell with no runs is left blank.

    Parameters
    ----------
    runs
        A sweep, or some rows of its table.
    metric
        The column to average.
    x, y
        The columns on the two axes; by default the two swept parameters. The title names any
        other swept parameters, which are pooled.

    Examples
    --------
    >>> table = pd.DataFrame({"game.bias": [0, 0, 1], "game.noise": [0, 1, 0], "m": [5, 6, 7]})
    >>> plot_heatmap(table, "m").images[0].get_array().tolist()
    [[5.0, 7.0], [6.0, None]]
    """
    table = table_of(runs)
    keys = _two_keys(table, x, y)
    means = summarise(table, metric, by=keys).values[metric]
    ax, places = axes_or_new(ax), []
    for axis, key in zip((ax.xaxis, ax.yaxis), keys, strict=True):
        level = means.index.get_level_values(key).to_series()
        codes, names = pd.factorize(level, sort=is_number(level), use_na_sentinel=False)
        places.append(codes)
        name_ticks(axis, list(names))
        axis.set_label_text(label(key))
    grid = np.full([codes.max() + 1 for codes in places], np.nan)
    grid[*places] = means
    _draw_grid(grid.T, label(metric), ax)
    if pooled := pooled_over(table, keys):
        ax.set_title(pooled)
    return ax


def plot_cross_play(matrix: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """What `cross_play` returns, as a heat map with the first run at the top left.

    Examples
    --------
    >>> import learngames as lg
    >>> result = lg.simulate(lg.SenderReceiver.lewis(2), lg.ErevRoth(), runs=8, periods=500)
    >>> plot_cross_play(lg.cross_play(result)).get_ylabel()
    'run of sender'
    """
    if not isinstance(matrix, pd.DataFrame) or matrix.empty:
        raise InputError(
            "matrix should be what cross_play returns, or some of its rows and columns"
        )
    ax = axes_or_new(ax)
    _draw_grid(matrix.to_numpy(float), label(matrix.attrs.get("metric", "")), ax)
    ax.invert_yaxis()
    for axis, runs in ((ax.xaxis, matrix.columns), (ax.yaxis, matrix.index)):
        name_ticks(axis, list(runs), MOST_WRITTEN)
        axis.set_label_text(literal(runs.name or ""))
    return ax


def _draw_grid(grid: NDArray[np.float64], name: str, ax: Axes) -> None:
    """Colour a grid whose first row is at the bottom, and put its scale beside it."""
    image = ax.imshow(grid, cmap="viridis", origin="lower", aspect="auto", interpolation="none")
    colour_bar(image, [ax], name)
    if max(grid.shape) <= MOST_WRITTEN:
        for row, column in np.argwhere(np.isfinite(grid)):
            value = grid[row, column]
            colour = INK if np.asarray(image.norm(value)) > 0.6 else "white"
            ax.text(column, row, f"{value:z.3g}", ha="center", va="center", size=7, color=colour)


def _two_keys(table: pd.DataFrame, x: str | None, y: str | None) -> list[str]:
    swept = varied_columns(table)
    others = [key for key in swept if key not in (x, y)]
    if x and x == y:
        raise InputError(f"x and y should be different columns (both are {x!r})")
    if None in (x, y) and len(others) != [x, y].count(None):
        raise InputError(
            "a heat map needs two swept parameters: give x and y "
            f"(these runs vary {', '.join(swept) or 'none'})"
        )
    return [x or others.pop(0), y or others.pop(0)]
