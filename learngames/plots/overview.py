"""A first look at any sweep."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from learngames.errors import InputError
from learngames.plots.cheap_talk import plot_distribution
from learngames.plots.labels import label, pooled_over
from learngames.plots.means import draw_summary, is_number
from learngames.plots.style import BLUE, PALETTE, legend_below, literal, new_figure
from learngames.results.summary import is_boolean, metric_columns, summarise
from learngames.results.sweep import Sweep

COLUMNS = 4
MOST_LINES = len(PALETTE)


def overview(sweep: Sweep) -> dict[str, Figure]:
    """Figures of every metric, by file stem.

    The swept parameter with the most values goes on the horizontal axis, and the others get a line
    each. With nothing swept, the metrics are histograms. Recorded periods give learning curves.
    """
    table = sweep.table
    keys = [key for key in sweep.parameters if table[key].nunique(dropna=False) > 1]
    no_stopping = ["periods", "converged"] if sweep.options.get("periods") is not None else []
    metrics = metric_columns(table, no_stopping)
    if keys:
        figures = _means(table, metrics, keys)
    else:
        figures = {"metrics": _panels(metrics, partial(_histogram, table), f"{len(table):,} runs")}
    if sweep.options.get("record", True) and not sweep.curves.empty:
        figures["learning-curves"] = _curves(sweep.curves, keys)
    if keys == ["game.bias"] and is_number(table[keys[0]]):
        figures |= _against_equilibria(sweep)
    return figures


def _means(table: pd.DataFrame, metrics: list[str], keys: list[str]) -> dict[str, Figure]:
    sizes = {key: (is_number(table[key]), table[key].nunique()) for key in keys}
    over = max(sizes, key=sizes.__getitem__)
    others = [key for key in keys if key != over]
    splits = {"metrics": others}
    if len(others) > 1 and len(table[others].drop_duplicates()) > MOST_LINES:
        splits = {f"metrics-by-{key.replace('.', '-')}": [key] for key in others}
    figures = {}
    for stem, by in splits.items():
        rows, title = _few_lines(table, by)
        if pooled := pooled_over(rows, [*by, over]):
            title += f"; {pooled}"
        summary = summarise(rows, metrics, by=[*by, over])
        figures[stem] = _panels(metrics, partial(draw_summary, summary), title)
    return figures


def _curves(curves: pd.DataFrame, keys: list[str]) -> Figure:
    metrics = metric_columns(curves)
    rows, title = _few_lines(curves, keys)
    summary = summarise(rows, metrics, by=[*keys, "period"])
    return _panels(metrics, partial(draw_summary, summary), title)


def _few_lines(table: pd.DataFrame, by: list[str]) -> tuple[pd.DataFrame, str]:
    """The rows of evenly spaced lines, no more than can be told apart, and a title."""
    title = "Means over runs, with 95% confidence intervals"
    if not by:
        return table, title
    lines = table.groupby(by, sort=False, dropna=False, observed=True)
    if lines.ngroups <= MOST_LINES:
        return table, title
    shown = np.linspace(0, lines.ngroups - 1, MOST_LINES).round()
    return table[lines.ngroup().isin(shown)], f"{title}; {MOST_LINES} of {lines.ngroups:,} settings"


def _against_equilibria(sweep: Sweep) -> dict[str, Figure]:
    metrics = ["payoff_sender", "payoff_receiver", "mutual_information"]
    title = "The distribution over runs (darker is commoner)"
    try:
        return {"against-equilibria": _panels(metrics, partial(plot_distribution, sweep), title)}
    except InputError:  # a game with a bias, but with no partitional equilibria to draw
        return {}


def _histogram(table: pd.DataFrame, metric: str, ax: Axes) -> None:
    values = table[metric].dropna()
    if is_boolean(values):
        values = values.astype(bool)
        ax.bar(["no", "yes"], [(~values).sum(), values.sum()], color=BLUE)
        ax.set(xlabel=literal(metric), ylabel="runs")
        return
    # Single precision, since values that differ only in their last bits leave no room for bins.
    ax.hist(values.astype(np.float32).astype(float), bins=30, color=BLUE)
    ax.set(xlabel=label(metric), ylabel="runs")


def _panels(metrics: list[str], draw: Callable[[str, Axes], object], title: str) -> Figure:
    columns = min(len(metrics), COLUMNS)
    rows = -(-len(metrics) // columns)
    figure, axes = new_figure(rows, columns, figsize=(3.2 * columns, 2.3 * rows + 0.9))
    panels = np.ravel(axes)
    for metric, ax in zip(metrics, panels, strict=False):
        draw(metric, ax)
    for ax in panels[len(metrics) :]:
        ax.remove()
    figure.suptitle(title, fontsize=10)
    legend_below(figure)
    return figure
