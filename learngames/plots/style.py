"""The look that all figures share. Nothing here changes matplotlib's global settings."""

from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

# Okabe and Ito's colours stay distinct for readers with colour blindness.
BLUE = "#0072B2"
RED = "#D55E00"
GREEN = "#009E73"
ORANGE = "#E69F00"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
INK = "#222222"
GREY = "#999999"
PALE_GREY = "#EEEEEE"
PALETTE = (BLUE, RED, GREEN, ORANGE, PURPLE, SKY, INK, GREY)

# For probabilities and shares of runs: white is none.
SHADES = mpl.colors.LinearSegmentedColormap.from_list(
    "learngames", ["#FFFFFF", "#9ECAE1", "#3182BD", "#08306B"]
)

PANEL_INCHES = (3.6, 2.8)

STYLE: dict[Any, Any] = {
    "axes.edgecolor": INK,
    "axes.labelsize": 9,
    "axes.linewidth": 0.7,
    "axes.prop_cycle": mpl.rcsetup.cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
}


class _Axes(Axes):
    # A title's size is read from the global settings when it is set, not when the axes are made.
    def set_title(self, label: str, *positional: Any, **options: Any) -> Text:
        return super().set_title(label, *positional, **{"fontsize": 10, **options})


def new_figure(rows: int = 1, columns: int = 1, **options: Any) -> tuple[Figure, Any]:
    """A figure and its axes in the house style; `options` are those of `pyplot.subplots`.

    The figure is not registered with pyplot, so it needs no display and no closing.

    Examples
    --------
    >>> figure, (left, right) = new_figure(1, 2, sharey=True)
    """
    size = options.pop("figsize", (PANEL_INCHES[0] * columns, PANEL_INCHES[1] * rows))
    figure = Figure(figsize=size, layout="constrained")
    return figure, _add_axes(figure, rows, columns, **options)


def axes_or_new(ax: Axes | None) -> Axes:
    """The caller's axes, or those of a new pyplot figure, which `pyplot.show` will show."""
    return panels_or_new(None if ax is None else [ax], 1)[0]


def panels_or_new(axes: Sequence[Axes] | None, count: int) -> Sequence[Axes]:
    """Likewise for a row of `count` axes."""
    if axes is not None:
        return axes
    from matplotlib import pyplot  # which picks a backend, so only when there is need

    figure = pyplot.figure(figsize=(2.4 + 2.4 * count, 3.4), layout="constrained")
    return _add_axes(figure, 1, count, squeeze=False)[0]


def legend(where: Axes | Figure, *entries: Any, **options: Any) -> None:
    """Add a small legend with no frame."""
    where.legend(*entries, **{"frameon": False, "fontsize": 8, **options})


def legend_below(figure: Figure, ax: Axes, columns: int = 4) -> None:
    """Put the legend of one of a figure's axes under them all."""
    handles, names = ax.get_legend_handles_labels()
    if handles:
        legend(figure, handles, names, loc="outside lower center", ncols=columns)


def literal(text: object) -> str:
    """A user's text as a label, in which dollar signs must not start mathematics."""
    return str(text).replace("$", r"\$")


def _add_axes(figure: Figure, rows: int, columns: int, **options: Any) -> Any:
    each = options.pop("subplot_kw", {"axes_class": _Axes})
    with mpl.rc_context(STYLE):
        axes = figure.subplots(rows, columns, subplot_kw=each, **options)
    for ax in np.ravel(axes):
        ax.tick_params(labelsize=8, length=3, width=0.7, color=INK)
    return axes
