"""Nagel and Tang's (1998) learning rules, playing their centipede game."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from learngames.plots.means import plot_learning_curve
from learngames.plots.style import INK, legend_below, new_figure
from learngames.results.result import Result
from learngames.results.sweep import Sweep
from learngames.studies.claims import BOUNDS_NOTE, Claim, by_variant, claims_table
from learngames.studies.study import Report, Study

_STRATEGY_BOUNDS = {"first": (5.0, 5.65), "second": (4.6, 5.25)}
_COMPARED = ["stopping_node", "mean_stopping_node", "payoff_first", "payoff_second"]


def report(sweeps: dict[str, Sweep]) -> Report:
    results = by_variant(sweeps["centipede"])
    claims = [c for name, each in results.items() if "RPS" in name for c in _claims(name, each)]
    means = pd.DataFrame({name: each.table[_COMPARED].mean() for name, each in results.items()})
    return Report(
        {"centipede": _figure(sweeps["centipede"], results)},
        {"Claims at period 100": claims_table(claims), "Outcomes": means.T.rename_axis("rule")},
        [BOUNDS_NOTE, "These are simulations. Nagel and Tang's fits to their subjects need data."],
    )


def _claims(name: str, result: Result) -> Iterator[Claim]:
    claim = f"{name}: far from equilibrium"
    for role, bounds in _STRATEGY_BOUNDS.items():
        at_once = result.columns[f"p_take_at_once_{role}"].mean()
        yield Claim(claim, f"P({role} takes at once)", at_once, at_most=0.06)
        strategy = result.columns[f"strategy_{role}"].mean()
        yield Claim(claim, f"{role}'s mean strategy", strategy, *bounds)


def _figure(sweep: Sweep, results: dict[str, Result]) -> Figure:
    figure, (stopping, *by_role) = new_figure(1, 3, figsize=(9.6, 3.1))
    plot_learning_curve(sweep, "stopping_node", ax=stopping)
    width = 0.8 / len(results)
    for place, result in enumerate(results.values()):
        for ax, (role, nodes) in zip(by_role, result.game.labels.items(), strict=True):
            shares = result.policies[role].mean(axis=(0, 1, 2))
            ax.bar(np.arange(len(nodes)) - 0.4 + (place + 0.5) * width, shares, width)
            ax.set_xticks(range(len(nodes)), [*map(str, nodes[:-1]), "never"])
            ax.set(xlabel=f"node at which {role} takes", ylabel="probability in period 100")
    stopping.axhline(1, color=INK, linestyle=":", linewidth=1, label="subgame perfect")
    stopping.set(ylabel="mean stopping node", ylim=(0.5, 13))
    legend_below(figure, columns=6)
    return figure


STUDIES = [
    Study(
        "centipede",
        "Nagel and Tang's reinforcement rules stay far from equilibrium in the centipede",
        ("centipede.toml",),
        report,
    )
]
