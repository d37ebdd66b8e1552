"""Observed and predicted choice frequencies over the rounds."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from learngames.errors import InputError
from learngames.plots.style import INK, PALETTE, axes_or_new, legend, literal, new_figure

if TYPE_CHECKING:
    from learngames.fitting.comparison import Fit

_MOST_POINTS = 25


def plot_choice_frequencies(
    fits: Fit,
    model: str | None = None,
    role: str | None = None,
    block: int | None = None,
    ax: Axes | None = None,
    treatment: str | None = None,
) -> Axes:
    """Each strategy's observed share (dots) and mean predicted probability (lines).

    Parameters
    ----------
    model
        By default the best one.
    role, treatment
        Needed if the data has several.
    block
        How many rounds each point averages; by default enough to leave 25 points at most. Of
        more than eight strategies, the eight most frequent are drawn.

    Examples
    --------
    >>> import learngames as lg
    >>> game = lg.Centipede(strategy_method=True)
    >>> choices = lg.simulate_choices(game, lg.ErevRoth.rps(), subjects=20, rounds=50)
    >>> ax = plot_choice_frequencies(lg.fit(choices, game, models="rps", folds=0), role="first")
    """
    if block is not None and block < 1:
        raise InputError(f"block should be at least 1 (got {block})")
    model = model or fits.best(role, treatment)
    (estimate, panel), *others = fits.parts(model, role, treatment)
    if others:
        kind = "role" if any(other.role != panel.role for _, other in others) else "treatment"
        raise InputError(f"the data has several {kind}s: give {kind}")
    ax = axes_or_new(ax)
    rounds, position = np.unique(panel.rounds, return_inverse=True)
    blocks = position // (block or -(-len(rounds) // _MOST_POINTS))

    def means(values: np.ndarray) -> np.ndarray:
        return np.bincount(blocks, values) / np.bincount(blocks)

    predicted = estimate.model.probabilities(estimate.settings, panel)
    drawn = np.sort(np.argsort(-panel.tally.counts.sum(axis=0), kind="stable")[: len(PALETTE)])
    middles = means(panel.rounds)
    for action, colour in zip(drawn, PALETTE, strict=False):
        ax.plot(middles, means(panel.actions == action), "o", color=colour, markersize=2.5)
        label = literal(panel.strategies[action])
        ax.plot(middles, means(predicted[:, action]), color=colour, linewidth=1.2, label=label)
    ax.set_title(literal(f"{model}, {panel.title}" if panel.title else model))
    ax.set(xlabel="round", ylabel="share of choices", ylim=(0, None))
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    kinds = [
        Line2D([], [], color=INK, marker="o", markersize=2.5, linestyle="", label="observed"),
        Line2D([], [], color=INK, linewidth=1.2, label="predicted"),
    ]
    handles = [*ax.lines[-2 * len(drawn) + 1 :: 2], *kinds]
    labels = [handle.get_label() for handle in handles]
    legend(ax, handles, labels, loc="center left", bbox_to_anchor=(1, 0.5))
    return ax


def choice_figure(fits: Fit, models: Sequence[str] | None = None) -> Figure:
    """A row for each treatment and role, and a column for each model; by default the best."""
    panels = fits.choices.panels
    shown: Sequence[str | None] = models or [None]
    size = 3.4 * len(shown) + 1.2, 2.8 * len(panels)
    figure, grid = new_figure(len(panels), len(shown), squeeze=False, figsize=size)
    for panel, row in zip(panels, grid, strict=True):
        for model, ax in zip(shown, row, strict=True):
            plot_choice_frequencies(fits, model, panel.role, ax=ax, treatment=panel.treatment)
        for ax in row:
            ax.set_ylim(0, max(each.get_ylim()[1] for each in row))
        for ax in row[:-1]:
            ax.get_legend().remove()
    return figure
