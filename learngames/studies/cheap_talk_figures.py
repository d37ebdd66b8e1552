"""The figures of "Cheap Talking Algorithms", under the paper's numbers."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from learngames.analysis.signalling.modal import modal_policy
from learngames.games.cheap_talk import CheapTalk
from learngames.plots.cheap_talk import plot_distribution, plot_mean_by_bias, plot_modal_information
from learngames.plots.policies import plot_language
from learngames.plots.style import colour_bar, legend_below, new_figure
from learngames.results.result import Result
from learngames.results.sweep import Sweep

ROLES = ("sender", "receiver")
POLICY_BIASES = (0.0, 0.025, 0.075, 0.175, 0.375)


def without_policies(sweep: Sweep) -> list[Result]:
    """Each cell's metrics, read once for several figures and small enough to keep."""
    return [result for _, result in sweep.cells(policies=False)]


def distance_from_equilibrium(results: Sequence[Result]) -> Figure:
    """Figure 1."""
    figure, axes = new_figure(2, 2, sharex=True, sharey="row", figsize=(7.2, 4.6))
    rows = {"suboptimal_mass": "mean suboptimal mass", "gain": "mean gain from a best reply"}
    for row, (measure, name) in zip(axes, rows.items(), strict=True):
        for ax, role in zip(row, ROLES, strict=True):
            plot_mean_by_bias(results, f"{measure}_{role}", ax).set_ylabel(name)
            ax.label_outer()
    for ax, role in zip(axes[0], ROLES, strict=True):
        ax.set_title(role)
    legend_below(figure)
    return figure


def modal_policies(sweep: Sweep) -> Figure:
    """Figure 3."""
    figure, axes = new_figure(2, len(POLICY_BIASES), sharey="row", figsize=(9, 4.2))
    for column, bias in zip(axes.T, POLICY_BIASES, strict=True):
        result = sweep.cell({"game.bias": bias})
        modal = modal_policy(result)
        assert isinstance(result.game, CheapTalk)
        sender, receiver = plot_language(result.game, modal.policies, column)
        sender.set_title(f"$b$ = {bias:g}\n{modal.share:.0%} of runs", fontsize=9)
        sender.set_ylabel("sender's message" if bias == POLICY_BIASES[0] else "")
        receiver.set_ylabel("receiver's action" if bias == POLICY_BIASES[0] else "")
    colour_bar(sender.images[0], figure.axes, "probability")
    return figure


def payoffs(rows: Mapping[str, Sequence[Result]]) -> Figure:
    """Figure 4, or with a titled row for each variant of the game, Figures 8 to 12."""
    figure, axes = new_figure(len(rows), 2, squeeze=False, figsize=(7.6, 2.6 * len(rows) + 0.6))
    for row, (variant, results) in zip(axes, rows.items(), strict=True):
        for ax, role in zip(row, ROLES, strict=True):
            plot_distribution(results, f"payoff_{role}", ax).set_ylabel("ex-ante payoff")
            ax.set_title(f"{role}, {variant}" if variant else role)
    return _with_key(figure, axes[0, 0])


def information(results: Sequence[Result]) -> Figure:
    """Figure 5."""
    figure, ax = new_figure(figsize=(5.6, 3.8))
    plot_distribution(results, "mutual_information", ax)
    return _with_key(figure, ax)


def modal_information(sweep: Sweep) -> Figure:
    """Figure 6."""
    figure, ax = new_figure(figsize=(5.6, 3.8))
    plot_modal_information(sweep, ax)
    legend_below(figure, columns=3)
    return figure


def _with_key(figure: Figure, ax: Axes) -> Figure:
    colour_bar(ax.collections[-1], figure.axes, "share of runs", ticks=[0, 0.05, 0.25, 0.5, 1])
    legend_below(figure, columns=2)
    return figure
