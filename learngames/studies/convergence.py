"""Beggs's convergence results for basic Erev-Roth learners, and how a cutoff undoes them."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from learngames.plots.means import plot_learning_curve
from learngames.plots.style import INK, legend, new_figure
from learngames.results.result import Result
from learngames.results.sweep import Sweep
from learngames.studies.claims import BOUNDS_NOTE, Claim, by_variant, claims_table, recorded
from learngames.studies.study import Report, Study

_VALUE = 11 / 3
_LATE = 10_000


def report(sweeps: dict[str, Sweep]) -> Report:
    dominated, saddle = (sweeps[stem].cell({}) for stem in ("dominated", "saddle"))
    lock_in = by_variant(sweeps["lock-in"])
    return Report(
        {"convergence": _figure(dominated, saddle, lock_in)},
        {"Claims": claims_table(_claims(dominated, saddle, lock_in))},
        [BOUNDS_NOTE],
    )


def _claims(dominated: Result, saddle: Result, lock_in: dict[str, Result]) -> Iterator[Claim]:
    periods, third_row = recorded(dominated), _third_row(dominated)
    late = periods >= _LATE
    # A sum from the right, since the probability falls between the recorded periods.
    plays = (third_row[:, late][:, 1:] * np.diff(periods[late])).sum(axis=1).min()
    average, at_saddle = dominated.columns["mean_payoff_row"].mean(), _at_saddle(saddle)[:, -1]
    yield Claim("Every strategy keeps being tried", "fewest late plays of row 3", plays, 10)
    yield Claim("Dominated strategies fade", "P(row 3)", third_row[:, -1].mean(), at_most=0.007)
    yield Claim("Payoffs reach the value", "average payoff", average, _VALUE - 0.1, _VALUE + 0.1)
    yield Claim("Play reaches a pure equilibrium", "P(equilibrium)", at_saddle.mean(), 0.9)
    claim, locked = "Only a cutoff locks row 3 in", {k: _locked(v)[-1] for k, v in lock_in.items()}
    yield Claim(claim, "runs locked in, cutoff 0.01", locked["cutoff 0.01"], at_least=0.01)
    yield Claim(claim, "runs locked in, no cutoff", locked["no cutoff"], at_most=0)


def _third_row(result: Result) -> NDArray[np.float64]:
    return result.history["row"][:, :, 0, 2]


def _at_saddle(result: Result) -> NDArray[np.float64]:
    return result.history["row"][:, :, 0, 0] * result.history["column"][:, :, 0, 0]


def _locked(result: Result) -> NDArray[np.float64]:
    return (_third_row(result) == 1).mean(axis=0)


def _figure(dominated: Result, saddle: Result, lock_in: dict[str, Result]) -> Figure:
    figure, axes = new_figure(2, 2)
    fading, payoff, pure, locking = axes.ravel()
    periods, rule = recorded(dominated), dominated.agents["row"]
    floor = rule.strength / 3 / (rule.strength + dominated.game.payoff_ranges["row"][1] * periods)
    fading.plot(periods, _third_row(dominated).mean(axis=0), label="mean of runs")
    fading.plot(periods, floor, ":", color=INK, linewidth=1, label="least possible")
    fading.set(yscale="log", ylabel="P(row 3, which is dominated)")
    plot_learning_curve(dominated, "payoff_row", ax=payoff).lines[0].set_label("mean of runs")
    payoff.axhline(_VALUE, color=INK, linestyle=":", linewidth=1, label="value of the game")
    payoff.set(ylabel="row's expected payoff")
    pure.plot(recorded(saddle), _at_saddle(saddle).mean(axis=0), label="mean of runs")
    pure.set(ylabel="P(pure equilibrium)", ylim=(0, 1))
    for name, result in lock_in.items():
        locking.plot(recorded(result), _locked(result), label=name)
    locking.set(ylabel="share of runs locked into row 3")
    for ax in axes.ravel():
        ax.set(xscale="log", xlabel="period")
        legend(ax)
    return figure


STUDIES = [
    Study(
        "convergence",
        "Beggs's limits of Erev-Roth learning, and how a cutoff can lock in a dominated strategy",
        tuple(f"convergence/{stem}.toml" for stem in ("dominated", "saddle", "lock-in")),
        report,
    )
]
