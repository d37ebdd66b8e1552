"""Börgers and Sarin (1997): Cross learning tends to the replicator dynamic; Erev-Roth slows."""

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from learngames.analysis.replicator import replicator
from learngames.plots.phase import plot_phase_portrait
from learngames.plots.style import INK, legend, legend_below, new_figure
from learngames.results.result import Result
from learngames.results.sweep import Sweep
from learngames.studies.claims import BOUNDS_NOTE, Claim, by_variant, claims_table, recorded
from learngames.studies.study import Report, Study

_STEPS = ("large-step", "medium-step", "small-step")
_PRACTISED = 100  # from this period on, payoffs outweigh Erev-Roth's first propensities


def report(sweeps: dict[str, Sweep]) -> Report:
    results = [sweeps[stem].cell({}) for stem in _STEPS]
    practice = by_variant(sweeps["practice"])
    large, medium, small = map(_distance, results)
    follows, slope = "Cross nears the replicator", "log-log slope of a period's change"
    claims = [
        Claim(follows, "largest gap, step 0.1", large, at_least=0.07),
        Claim(follows, "largest gap, step 0.01", medium, 0.012, 0.07),
        Claim(follows, "largest gap, step 0.001", small, at_most=0.012),
        Claim("Erev-Roth slows like 1/t", slope, _slope(practice["Erev-Roth"]), -1.1, -0.85),
        Claim("Cross does not slow", slope, _slope(practice["Cross"]), -0.1, 0.1),
    ]
    figures = {"phase-portraits": _portraits(results), "power-law-of-practice": _practice(practice)}
    return Report(figures, {"Claims": claims_table(claims)}, [BOUNDS_NOTE])


def _limit(result: Result) -> list[NDArray[np.float64]]:
    """Each role's share of its first action under the replicator, at the recorded periods."""
    start = {role: rule.initial for role, rule in result.agents.items()}
    path = replicator(result.game, result.agents["row"].step * recorded(result), start)
    return [shares[:, 0] for shares in path.values()]


def _distance(result: Result) -> float:
    means = [result.history[role][:, :, 0, 0].mean(axis=0) for role in result.game.roles]
    return float(np.abs(np.subtract(means, _limit(result))).max())


def _changes(result: Result) -> tuple[NDArray[np.int_], NDArray[np.float64]]:
    """Some periods, and how far each moved the row player's probabilities on average."""
    shares = result.history["row"][:, :, 0, 0]
    return recorded(result)[1::2], np.abs(shares[:, 1::2] - shares[:, ::2]).mean(axis=0)


def _slope(result: Result) -> float:
    periods, changes = _changes(result)
    late = periods >= _PRACTISED
    return float(np.polyfit(np.log(periods[late]), np.log(changes[late]), 1)[0])


def _portraits(results: list[Result]) -> Figure:
    figure, axes = new_figure(1, len(results), figsize=(9, 3.4))
    for ax, result in zip(axes, results, strict=True):
        plot_phase_portrait(result, ax, paths=3)
        ax.plot(*_limit(result), color=INK, linestyle="--", linewidth=1, label="replicator")
        ax.set_title(f"Cross, step {result.agents['row'].step:g}")
    legend_below(figure)
    return figure


def _practice(results: dict[str, Result]) -> Figure:
    figure, ax = new_figure()
    for name, result in results.items():
        ax.loglog(*_changes(result), marker="o", markersize=3, label=name)
    ax.set(xlabel="period", ylabel="mean change of probability")
    legend(ax)
    return figure


STUDIES = [
    Study(
        "replicator",
        "Cross learning nears the replicator dynamic; Erev-Roth slows down with practice",
        tuple(f"replicator/{stem}.toml" for stem in (*_STEPS, "practice")),
        report,
    )
]
