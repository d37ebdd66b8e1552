"""The baseline study of "Cheap Talking Algorithms", on the paper's schedule and the slides'."""

from functools import partial

import pandas as pd

from learngames.analysis.signalling.equilibria import partition_equilibria
from learngames.games.cheap_talk import CheapTalk
from learngames.plots.cheap_talk import modal_information
from learngames.results.sweep import Sweep
from learngames.studies import cheap_talk_figures as figures
from learngames.studies.cheap_talk_reference import (
    MODAL_INFORMATION,
    PAPER,
    PAPER_SCHEDULE,
    PROGRAM,
    SLIDES_SCHEDULE,
    Reference,
)
from learngames.studies.study import Report, Study

EQUILIBRIUM_BIASES = (0.0, 0.05, 0.1, 0.105, 0.15, 0.155, 0.2, 0.205, 0.3, 0.305)
# A converged run still explores a little. Distinct steps lie at least 0.04 apart.
SAME_INFORMATION = 5e-4
_SHORT_NAMES = {
    "mutual_information": "MI",
    "is_nash": "Nash",
    "periods": "periods",
    "payoff_sender": "sender",
    "payoff_receiver": "receiver",
}


def report(reference: Reference, sweeps: dict[str, Sweep]) -> Report:
    (sweep,) = sweeps.values()
    table, results = sweep.table, figures.without_policies(sweep)
    modal = pd.Series({at["game.bias"]: modal_information(result) for at, result in sweep.cells()})
    comparison = reference.compare(table)
    return Report(
        {
            "figure-1-distance-from-equilibrium": figures.distance_from_equilibrium(results),
            "figure-3-modal-policies": figures.modal_policies(sweep),
            "figure-4-payoffs": figures.payoffs({"": results}),
            "figure-5-mutual-information": figures.information(results),
            "figure-6-modal-information": figures.modal_information(sweep),
        },
        {
            "Modal mutual information": modal_table(modal),
            "Partitional equilibria": _equilibrium_table(table),
            "Mean mutual information and share in equilibrium": _beside(
                comparison, ["mutual_information", "is_nash"]
            ),
            "Mean payoffs": _beside(comparison, ["payoff_sender", "payoff_receiver"]),
            "Mean periods to convergence": _beside(comparison, ["periods"]),
        },
        [
            f"{table['converged'].sum():,} of {len(table):,} runs converged, after "
            f"{table['periods'].mean():,.0f} periods on average; {table['is_nash'].mean():.1%} "
            "ended in a Nash equilibrium.",
            f"Paper: Figure 6 of {PAPER}, at temperature 0.1 and decay 5e-6. Each step's ends are "
            "known to within 0.005. The mode is taken over the runs in equilibrium.",
            f"Authors: means over {reference.runs} runs of their program on this study's schedule "
            f"({PROGRAM}). Gap: the row's largest difference, in standard errors. They test for "
            "convergence in every period and we in every 100th, which moves the stopping period.",
        ],
    )


def modal_table(modal: pd.Series) -> pd.DataFrame:
    """For each step of the paper's figure: our median value, and the biases where we differ."""
    rows = []
    for (first, last), published in MODAL_INFORMATION.items():
        ours = modal.sort_index().loc[first:last]
        differing = ours.index[~((ours - published).abs() < SAME_INFORMATION)]
        shown = [f"{bias:g}" for bias in differing[:3]] + ["..."] * (len(differing) > 3)
        rows.append(
            {
                "bias": f"{first:g}" if first == last else f"{first:g} to {last:g}",
                "paper": published,
                "ours": ours.dropna().quantile(0.5, "lower"),
                "biases that agree": f"{len(ours) - len(differing)} of {len(ours)}",
                "differs at": ", ".join(shown),
            }
        )
    return pd.DataFrame(rows).round(4)


def _equilibrium_table(table: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for bias in EQUILIBRIUM_BIASES:
        equilibria = partition_equilibria(CheapTalk(bias=bias))
        reached = table.loc[table["game.bias"] == bias, "equilibrium"]
        rows.append(
            {
                "bias": bias,
                "count": len(equilibria),
                "optimal blocks": ",".join(map(str, equilibria.optimal.blocks)),
                "receiver's payoff": equilibria.optimal.payoffs["receiver"],
                "runs at it": round((reached == 0).mean(), 3),
                "at another": round((reached > 0).mean(), 3),
            }
        )
    return pd.DataFrame(rows)


def _beside(comparison: pd.DataFrame, metrics: list[str]) -> pd.DataFrame:
    wide = comparison.pivot(index="bias", columns="metric")
    columns = {}
    for metric, source in [
        (metric, source) for metric in metrics for source in ("ours", "authors")
    ]:
        means = wide[source][metric]
        rounded = means.round().astype(int) if metric == "periods" else means.round(4) + 0.0
        columns[f"{_SHORT_NAMES[metric]} {source}"] = rounded
    gaps = comparison.set_index("metric").loc[metrics].groupby("bias")["gap"]
    return pd.DataFrame(columns | {"gap": gaps.agg(lambda own: own.abs().max()).round(1)})


STUDIES = [
    Study(
        "cheap-talk",
        "Q-learners in cheap talk at 101 biases (Condorelli and Furlan 2024, Figures 1 and 3-6)",
        ("cheap-talk.toml",),
        partial(report, PAPER_SCHEDULE),
    ),
    Study(
        "cheap-talk-slides",
        "The same, on the faster temperature schedule that the authors' slides print",
        ("cheap-talk-slides.toml",),
        partial(report, SLIDES_SCHEDULE),
    ),
]
