"""The rest of "Cheap Talking Algorithms": other games, and other hyperparameters."""

from collections.abc import Sequence

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from learngames.analysis.signalling.equilibria import partition_equilibria
from learngames.games.cheap_talk import CheapTalk
from learngames.plots.cheap_talk import plot_benchmarks
from learngames.plots.labels import label
from learngames.plots.style import legend, new_figure
from learngames.results.result import Result
from learngames.results.summary import summarise
from learngames.results.sweep import Sweep
from learngames.studies import cheap_talk_figures as figures
from learngames.studies.cheap_talk_reference import PAPER, SHARE_IN_EQUILIBRIUM
from learngames.studies.study import Report, Study

RATE, DECAY, BIAS = "agents.learning_rate", "agents.decay", "game.bias"

# By experiment: the paper's figure, and the name of a variant.
VARIANTS = {
    "messages": (8, "{} messages"),
    "actions": (9, "{} actions"),
    "states": (10, "{} states"),
    "loss": (11, "{} loss"),
    "prior": (12, "{} prior"),
}
CLAIM = (
    f"{PAPER} reports that its conclusions are robust to these changes: play converges to Nash "
    "equilibrium, and information falls as the bias grows."
)


def robustness(sweeps: dict[str, Sweep]) -> Report:
    drawn, rows = {}, []
    for stem, (number, name) in VARIANTS.items():
        key = sweeps[stem].parameters[0].removeprefix("game.")
        by_variant: dict[str, list[Result]] = {}
        for result in figures.without_policies(sweeps[stem]):
            variant = name.format(getattr(result.game, key)).replace("fourth", "fourth-power")
            by_variant.setdefault(variant, []).append(result)
        drawn[f"figure-{number}-{stem}"] = figures.payoffs(by_variant)
        rows += [{"variant": name} | _summary(results) for name, results in by_variant.items()]
    note = (
        "Converged, Nash: shares of all runs. The rest is over the biases at which an equilibrium "
        "beats babbling. Optimal, second best: the share of runs that reached such a partitional "
        "equilibrium. Value kept: the receiver's gain over babbling, over the optimal one's."
    )
    return Report(drawn, {"Variants of the game": pd.DataFrame(rows).round(3)}, [note, CLAIM])


def _summary(results: Sequence[Result]) -> dict[str, float]:
    cells = pd.DataFrame([_cell_summary(result) for result in results])
    informative = cells[cells["possible"] > 0].mean()
    return {
        "converged": cells["converged"].mean(),
        "Nash": cells["Nash"].mean(),
        "optimal": informative["optimal"],
        "second best": informative["second best"],
        "value kept": informative["gained"] / informative["possible"],
    }


def _cell_summary(result: Result) -> dict[str, float]:
    equilibria, columns = partition_equilibria(result.game), result.columns
    optimal = [index for index, each in enumerate(equilibria) if each.is_optimal]
    second_best = [index for index, each in enumerate(equilibria) if each.is_second_best]
    babbling = equilibria.babbling.payoffs["receiver"]
    possible = equilibria.optimal.payoffs["receiver"] - babbling
    return {
        "converged": columns["converged"].mean(),
        "Nash": columns["is_nash"].mean(),
        "optimal": float(np.isin(columns["equilibrium"], optimal).mean()),
        "second best": float(np.isin(columns["equilibrium"], second_best).mean()),
        "gained": columns["payoff_receiver"].mean() - babbling,
        "possible": 0 if equilibria.babbling.is_optimal else possible,
    }


def hyperparameters(sweeps: dict[str, Sweep]) -> Report:
    (sweep,) = sweeps.values()
    metrics = ["is_nash", "mutual_information", "converged", "periods"]
    means = sweep.table.groupby([RATE, DECAY, BIAS])[metrics].mean()
    overall = summarise(sweep.table, metrics, by=[RATE, DECAY])
    compared = beside_figure_2(overall.values["is_nash"])
    worst = compared.iloc[int(compared["difference"].abs().argmax())]
    return Report(
        {
            "figure-2-share-in-equilibrium": _by_rate_and_decay(means, "is_nash"),
            "figure-7-mutual-information": _by_rate_and_decay(means, "mutual_information"),
        },
        {"Means over all biases": overall, "Share in equilibrium beside Figure 2": compared},
        [
            f"The largest difference is {worst['difference']:+.3f}, at learning rate "
            f"{worst['learning rate']:g} and decay {worst['decay']:g}. Paper: the mean of each "
            "curve of its Figure 2 over the 51 biases, to two decimals.",
            CLAIM,
        ],
    )


def beside_figure_2(shares: pd.Series) -> pd.DataFrame:
    """From the share of runs in equilibrium, by learning rate and decay."""
    table = shares.rename_axis(["learning rate", "decay"]).reset_index(name="ours")
    table.insert(2, "paper", [SHARE_IN_EQUILIBRIUM.at[cell] for cell in shares.index])
    table["difference"] = table["ours"] - table["paper"]
    return table.round({"ours": 3, "difference": 3})


def _by_rate_and_decay(means: pd.DataFrame, metric: str) -> Figure:
    """A panel for each learning rate, with a line for each decay."""
    figure, axes = new_figure(2, 3, sharey=True, figsize=(8.4, 5))
    *panels, key = axes.flat
    for ax, (rate, own) in zip(panels, means[metric].groupby(RATE), strict=True):
        lines = own.droplevel(RATE).unstack(DECAY)
        plot_benchmarks(CheapTalk(), lines.index, metric, ax).legend().remove()
        shades = mpl.colormaps["viridis"](np.linspace(0, 0.85, lines.shape[1]))
        for decay, shade in zip(lines, shades, strict=True):
            ax.plot(lines[decay], color=shade, lw=1, label=rf"decay $\lambda$ = {decay:.3g}")
        ax.set_title(rf"learning rate $\alpha$ = {rate:g}")
        ax.set(ylim=(-0.03, 1.03), ylabel=label(metric) if ax in axes[:, 0] else "")
    key.axis("off")
    legend(key, *panels[0].get_legend_handles_labels(), loc="center")
    return figure


STUDIES = [
    Study(
        "cheap-talk-robustness",
        "Cheap talk with other messages, actions, states, losses and priors (Figures 8-12)",
        tuple(f"cheap-talk-robustness/{stem}.toml" for stem in VARIANTS),
        robustness,
    ),
    Study(
        "cheap-talk-hyperparameters",
        "Cheap talk at five learning rates and five decays (Figures 2 and 7)",
        ("cheap-talk-hyperparameters.toml",),
        hyperparameters,
    ),
]
