"""Questions that Condorelli and Furlan (2024) leave open. The answers are our own."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from learngames.analysis.signalling.equilibria import partition_equilibria
from learngames.games.cheap_talk import CheapTalk
from learngames.plots.cheap_talk import plot_benchmarks
from learngames.plots.means import plot_means
from learngames.plots.style import INK, PALETTE, legend_below, new_figure
from learngames.results.summary import summarise
from learngames.results.sweep import Sweep
from learngames.studies.study import Report, Study

BIAS = "game.bias"
MOVING_RANGE = 0.05
RECEIVERS = {"best-response": "rational", "softmax-q": "learning"}
NOTES = ["These are our own results, and no replication."]


def populations(sweeps: dict[str, Sweep]) -> Report:
    table = pd.concat(
        result.table.assign(variant=values["variant"], spread=max(values[BIAS]))
        for values, result in sweeps["populations"].cells(policies=False)
    )
    drawn = ["common_language", "mutual_information", "payoff_receiver"]
    figure, axes = new_figure(1, len(drawn), figsize=(9.6, 3.1))
    for ax, metric in zip(axes, drawn, strict=True):
        plot_means(table, metric, "spread", ax=ax)
        ax.set_xlabel("spread $s$: biases run from $-s$ to $s$")
    for ax in axes[:2]:
        ax.set_ylim(-0.03, 1.03)
    legend_below(figure)
    summary = summarise(table, [*drawn, "is_nash"], by=["variant", "spread"])
    return Report({"populations": figure}, {"Language by matching and spread": summary}, NOTES)


def noise(sweeps: dict[str, Sweep]) -> Report:
    table = sweeps["noise"].table
    drawn = ["mutual_information", "payoff_sender", "payoff_receiver", "gain_receiver"]
    figure, axes = new_figure(2, 2, sharex=True, figsize=(7.2, 5.2))
    for ax, metric in zip(axes.flat, drawn, strict=True):
        plot_means(table, metric, "game.noise", ax=ax)
    for colour, bias in zip(PALETTE, table[BIAS].unique(), strict=False):
        best = partition_equilibria(CheapTalk(bias=bias)).optimal
        levels = [best.mutual_information, *best.payoffs.values()]
        for ax, level in zip(axes.flat, levels, strict=False):
            ax.axhline(level, color=colour, linestyle=":", linewidth=1)
    for ax in axes[0]:
        ax.set_xlabel("")
    axes[0, 0].plot([], [], ":", color=INK, label="optimal noiseless equilibrium")
    legend_below(figure, columns=5)
    summary = summarise(table, [*drawn, "is_nash"])
    return Report({"noise": figure}, {"Outcomes by bias and noise": summary}, NOTES)


def rational_receiver(sweeps: dict[str, Sweep]) -> Report:
    table = pd.concat(
        result.table.assign(
            schedule=values["variant"],
            receiver=RECEIVERS[values["agents.receiver.rule"]],
            bias=values[BIAS],
            moving=_is_moving(result.curves),
        )
        for values, result in sweeps["rational-receiver"].cells(policies=False)
    )
    drawn = {
        "mean_mutual_information": "mutual information",
        "mean_payoff_receiver": "payoff (receiver)",
        "moving": "share of runs still moving",
    }
    schedules = table.groupby("schedule", sort=False)
    figure, axes = new_figure(len(drawn), len(schedules), sharex=True, sharey="row", figsize=(9, 7))
    for column, (schedule, rows) in zip(axes.T, schedules, strict=True):
        for ax, (metric, words) in zip(column, drawn.items(), strict=True):
            plot_benchmarks(CheapTalk(), set(table["bias"]), metric.removeprefix("mean_"), ax)
            plot_means(rows, metric, "bias", "receiver", ax).set(xlabel="bias $b$", ylabel=words)
            ax.label_outer()
        column[0].set_title(str(schedule))
    legend_below(figure, columns=5)
    more = ["mean_payoff_sender", "mean_gain_sender", "is_nash"]
    summary = summarise(table, [*drawn, *more], by=["schedule", "receiver", "bias"])
    return Report({"rational-receiver": figure}, {"Averages over the last stretch": summary}, NOTES)


def _is_moving(curves: pd.DataFrame) -> NDArray[np.bool]:
    return curves.groupby("run")["mutual_information"].agg(np.ptp).to_numpy() > MOVING_RANGE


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
