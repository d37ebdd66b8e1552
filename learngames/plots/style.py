"""The look that all figures share. Nothing here changes matplotlib's global settings."""

from collections.abc import Sequence
from typing import Any, Literal, override

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.text import Text

from learngames.terminal import printable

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
MOST_ENTRIES_INSIDE = 5

type Shared = bool | Literal["row", "col", "all", "none"]

STYLE: dict[Any, Any] = {
    "axes.edgecolor": INK,
    "axes.labelsize": 9,
    "axes.linewidth": 0.7,
    "axes.prop_cycle": mpl.rcsetup.cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
}


class _Figure(Figure):
    # Journals refuse Matplotlib's Type 3 fonts, and the setting is read when a figure is saved.
    @override
    def savefig(self, *positional: Any, **options: Any) -> None:
        with mpl.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            super().savefig(*positional, **options)


class _GrowingFigure(_Figure):
    """One whose size no one chose, so that it may widen for its legend."""

    _legend_inches = 0.0

    def make_room(self, ax: Axes) -> None:
        inches = own.get_window_extent().width / self.dpi if (own := ax.get_legend()) else 0
        self.set_figwidth(self.get_figwidth() + inches - self._legend_inches)
        self._legend_inches = inches


class _Axes(Axes):
    # A title's size is read from the global settings when it is set, not when the axes are made.
    @override
    def set_title(self, label: str, *positional: Any, **options: Any) -> Text:
        return super().set_title(label, *positional, **{"fontsize": 10, **options})


def new_figure(
    rows: int = 1,
    columns: int = 1,
    *,
    figsize: tuple[float, float] | None = None,
    sharex: Shared = False,
    sharey: Shared = False,
    squeeze: bool = True,
    **layout: Any,
) -> tuple[Figure, Any]:
    """A figure and its axes in the house style. Its PDFs embed TrueType fonts.

    The figure is not registered with pyplot, so it needs no display and no closing.

    Parameters
    ----------
    rows, columns
        Of the grid of axes.
    figsize
        Width and height in inches; by default 3.6 by 2.8 for each panel.
    sharex, sharey, squeeze, **layout
        As for `matplotlib.figure.Figure.subplots`.

    Examples
    --------
    >>> figure, (left, right) = new_figure(1, 2, sharey=True)
    """
    size = figsize or (PANEL_INCHES[0] * columns, PANEL_INCHES[1] * rows)
    figure = _Figure(figsize=size, layout="constrained")
    layout |= {"sharex": sharex, "sharey": sharey, "squeeze": squeeze}
    return figure, _add_axes(figure, rows, columns, **layout)


def axes_or_new(ax: Axes | None) -> Axes:
    """The caller's axes, or those of a new pyplot figure, which `pyplot.show` will show."""
    return panels_or_new(None if ax is None else [ax], 1)[0]


def panels_or_new(axes: Sequence[Axes] | None, count: int) -> Sequence[Axes]:
    """Likewise for a row of `count` axes."""
    if axes is not None:
        return axes
    from matplotlib import pyplot  # which picks a backend, so only when there is need

    size = 2.4 + 2.4 * count, 3.6
    figure = pyplot.figure(figsize=size, layout="constrained", FigureClass=_GrowingFigure)
    return _add_axes(figure, 1, count, squeeze=False)[0]


def legend(where: Axes | Figure, *entries: Any, **options: Any) -> None:
    """Add a small legend with no frame."""
    where.legend(*entries, **{"frameon": False, "fontsize": 8, **options})


def add_legend(ax: Axes, title: str = "") -> None:
    """Name whatever is labelled on these axes, beside them if there is room or need."""
    count, figure = len(ax.get_legend_handles_labels()[1]), ax.figure
    if not count:
        return
    beside = isinstance(figure, _GrowingFigure) or count > MOST_ENTRIES_INSIDE
    place = {"loc": "center left", "bbox_to_anchor": (1, 0.5)} if beside else {}
    legend(ax, title=title, title_fontsize=8, **place)
    if isinstance(figure, _GrowingFigure):
        figure.make_room(ax)


def legend_below(figure: Figure, columns: int = 4) -> None:
    """Replace the legends of a figure's axes by one under them all."""
    entries: dict[str, Any] = {}
    for ax in figure.axes:
        handles, names = ax.get_legend_handles_labels()
        entries |= dict(zip(names, handles, strict=True))
        if own := ax.get_legend():
            own.remove()
    if entries:
        legend(figure, entries.values(), entries, loc="outside lower center", ncols=columns)


def colour_bar(
    colours: ScalarMappable, axes: Sequence[Axes], name: str, ticks: Sequence[float] | None = None
) -> None:
    """Put a scale of colours beside these axes."""
    bar = axes[0].figure.colorbar(colours, ax=axes, aspect=25, pad=0.02, ticks=ticks)
    bar.set_label(name, fontsize=9)
    bar.ax.tick_params(labelsize=8)


def literal(text: object) -> str:
    """A user's text as a label, which starts no mathematics and is left out of no legend."""
    words = printable(str(text)).replace("$", r"\$")
    return "\N{ZERO WIDTH SPACE}" + words if words.startswith("_") else words


def _add_axes(figure: Figure, rows: int, columns: int, **options: Any) -> Any:
    each = options.pop("subplot_kw", {"axes_class": _Axes})
    with mpl.rc_context(STYLE):
        axes = figure.subplots(rows, columns, subplot_kw=each, **options)
    for ax in np.ravel(axes):
        ax.tick_params(labelsize=8, length=3, width=0.7, color=INK)
    return axes
