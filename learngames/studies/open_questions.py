"""Questions that Condorelli and Furlan (2024) leave open. The answers are our own."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy import stats

from learngames.analysis.signalling.equilibria import partition_equilibria
from learngames.games.cheap_talk import CheapTalk
from learngames.plots.cheap_talk import plot_benchmarks
from learngames.plots.labels import label
from learngames.plots.style import BLUE, GREEN, INK, PALETTE, legend, new_figure
from learngames.results.sweep import Sweep
from learngames.studies.study import Report, Study

MOVING_RANGE = 0.05
RECEIVERS = {"best-response": "rational", "softmax-q": "learning"}
NOTES = [
    "Each ± is the margin of a 95% confidence interval over runs.",
    "These are our own results, and no replication.",
]


def populations(sweeps: dict[str, Sweep]) -> Report:
    table = pd.concat(
        result.table.assign(matching=values["variant"], spread=max(values["game.bias"]))
        for values, result in sweeps["populations"].cells()
    )
    drawn = ["common_language", "mutual_information", "payoff_receiver"]
    summary = summarise(table, ["matching", "spread"], [*drawn, "is_nash"])
    figure, axes = new_figure(1, len(drawn))
    for ax, measure in zip(axes, drawn, strict=True):
        for colour, (matching, rows) in zip(PALETTE, _by(summary, "matching"), strict=False):
            _draw(ax, rows, measure, color=colour, label=matching)
        ax.set(xlabel="spread $s$: biases run from $-s$ to $s$", ylabel=label(measure))
    for ax in axes[:2]:
        ax.set_ylim(-0.03, 1.03)
    legend(figure, *axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return Report({"populations": figure}, {"Language by matching and spread": summary}, NOTES)


def noise(sweeps: dict[str, Sweep]) -> Report:
    table = sweeps["noise"].table.rename(columns={"game.bias": "bias", "game.noise": "noise"})
    drawn = ["mutual_information", "payoff_sender", "payoff_receiver", "gain_receiver"]
    summary = summarise(table, ["bias", "noise"], [*drawn, "is_nash"])
    figure, axes = new_figure(2, 2, sharex=True)
    for colour, (bias, rows) in zip(PALETTE, _by(summary, "bias"), strict=False):
        best = partition_equilibria(CheapTalk(bias=bias))[0]
        levels = [best.mutual_information, *best.payoffs.values()]
        for ax, measure in zip(axes.flat, drawn, strict=True):
            _draw(ax, rows, measure, color=colour, label=f"$b$ = {bias:g}")
            ax.set_ylabel(label(measure))
        for ax, level in zip(axes.flat, levels, strict=False):
            ax.axhline(level, color=colour, linestyle=":", linewidth=1)
    for ax in axes[-1]:
        ax.set_xlabel("noise")
    axes[0, 0].plot([], [], ":", color=INK, label="optimal noiseless equilibrium")
    legend(figure, *axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    return Report({"noise": figure}, {"Outcomes by bias and noise": summary}, NOTES)


def rational_receiver(sweeps: dict[str, Sweep]) -> Report:
    table = pd.concat(
        result.table.assign(
            schedule=values["variant"],
            receiver=RECEIVERS[values["agents.receiver.rule"]],
            bias=values["game.bias"],
            moving=_is_moving(result.curves),
        )
        for values, result in sweeps["rational-receiver"].cells()
    )
    drawn = {
        "mean_mutual_information": "mutual information",
        "mean_payoff_receiver": "payoff (receiver)",
        "moving": "share of runs still moving",
    }
    keys, more = ["schedule", "receiver", "bias"], ["mean_payoff_sender", "mean_gain_sender"]
    summary = summarise(table, keys, [*drawn, *more])
    schedules = _by(summary, "schedule")
    figure, axes = new_figure(len(drawn), len(schedules), sharex=True, sharey="row", figsize=(9, 7))
    for column, (schedule, receivers) in zip(axes.T, schedules, strict=True):
        for ax, measure in zip(column, drawn, strict=True):
            if measure != "moving":
                plot_benchmarks(CheapTalk(), set(table["bias"]), measure.removeprefix("mean_"), ax)
                ax.set(xlabel="", ylabel="")
            for colour, (name, rows) in zip((BLUE, GREEN), _by(receivers, "receiver"), strict=True):
                _draw(ax, rows, measure, color=colour, label=f"{name} receiver")
        column[0].set_title(schedule)
        column[-1].set(xlabel=label("game.bias"), ylim=(-0.03, 1.03))
    for ax, words in zip(axes[:, 0], drawn.values(), strict=True):
        ax.set_ylabel(words)
    legend(figure, *axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return Report({"rational-receiver": figure}, {"Averages over the last stretch": summary}, NOTES)


def summarise(table: pd.DataFrame, keys: list[str], measures: Sequence[str]) -> pd.DataFrame:
    """Each measure's mean in each group of runs, and beside it the margin of its interval."""
    groups, columns = table.groupby(keys, sort=False), {}
    for measure in measures:
        columns[measure] = groups[measure].mean()
        columns[f"{measure} ±"] = groups[measure].apply(margin)
    return pd.DataFrame(columns).round(4) + 0.0  # no negative zeros


def margin(sample: Any) -> float:
    """Half of Student's 95% interval for a mean, or the longer side of Wilson's for a share."""
    if sample.dtype == bool:
        interval = stats.binomtest(int(sample.sum()), len(sample)).proportion_ci(method="wilson")
        return float(np.abs(np.subtract(interval, sample.mean())).max())
    return float(stats.t.ppf(0.975, len(sample) - 1) * sample.sem())


def _is_moving(curves: pd.DataFrame) -> Any:
    return curves.groupby("run")["mutual_information"].agg(np.ptp).to_numpy() > MOVING_RANGE


def _by(summary: pd.DataFrame, key: str) -> list[tuple[Any, pd.DataFrame]]:
    return [(name, rows.droplevel(key)) for name, rows in summary.groupby(key, sort=False)]


def _draw(ax: Axes, rows: pd.DataFrame, measure: str, **style: Any) -> None:
    ax.errorbar(rows.index, rows[measure], rows[f"{measure} ±"], marker="o", markersize=3, **style)


STUDIES = [
    Study(
        "populations",
        "Does a common language arise when senders differ in bias, or meet on a ring?",
        ("populations.toml",),
        populations,
    ),
    Study("noise", "Does a noisy channel help learners to communicate?", ("noise.toml",), noise),
    Study(
        "rational-receiver",
        "Does a receiver that best-replies lead to cycles, and to more information?",
        ("rational-receiver.toml",),
        rational_receiver,
    ),
]
