"""Roth and Erev (1995): one learning rule, three games with one-sided equilibria, three fates."""

from collections.abc import Iterator

from matplotlib.figure import Figure

from learngames.plots.means import plot_learning_curve
from learngames.plots.style import INK, legend, legend_below, new_figure
from learngames.results.result import Result
from learngames.results.sweep import Sweep
from learngames.studies.claims import BOUNDS_NOTE, Claim, by_variant, claims_table, mean_at
from learngames.studies.study import Report, Study

type Results = dict[str, dict[str, Result]]
"""By experiment and variant."""

_EXPERIMENTS = ("ultimatum", "market", "best-shot", "ultimatum-long")


def report(sweeps: dict[str, Sweep]) -> Report:
    results = {stem: by_variant(sweep) for stem, sweep in sweeps.items()}
    tables = {
        f"With {variant}": claims_table(
            [
                *_ultimatum_claims(results["ultimatum"][variant]),
                *_long_run_claims(results["ultimatum-long"][variant]),
                *_market_claims(results["market"][variant]),
                *_best_shot_claims(results["best-shot"][variant]),
            ]
        )
        for variant in results["ultimatum"]
    }
    figures = {
        "three-games": _three_games(results),
        "ultimatum-long-run": _long_run(sweeps["ultimatum-long"]),
    }
    return Report(figures, tables, [BOUNDS_NOTE])


def _ultimatum_claims(result: Result) -> Iterator[Claim]:
    claim = "Ultimatum: far from equilibrium"
    yield Claim(claim, "demand, period 1,000", mean_at(result, "demand", 1000), 4.8, 6.3)
    yield Claim(claim, "P(9), period 1,000", mean_at(result, "p_top_demand", 1000), at_most=0.15)


def _long_run_claims(result: Result) -> Iterator[Claim]:
    demand, modal = result.columns["demand"].mean(), (result.columns["modal_demand"] == 9).mean()
    if result.agents["proposer"].forgetting:
        claim, demands, shares = "Ultimatum: reaches it in the end", (8.65, 8.85), (0.9, 1.0)
    else:
        claim, demands, shares = "Ultimatum: still not there", (1.0, 7.0), (0.0, 0.3)
    yield Claim(claim, "demand, period 1e6", demand, *demands)
    yield Claim(claim, "runs with mode 9, period 1e6", modal, *shares)


def _market_claims(result: Result) -> Iterator[Claim]:
    claim = "Market: converges fast"
    early, late = (mean_at(result, "p_top_price", period) for period in (100, 1000))
    yield Claim(claim, "P(top price), period 100", early, 0.8, 0.92)
    yield Claim(claim, "P(top price), period 1,000", late, at_least=0.99)


def _best_shot_claims(result: Result) -> Iterator[Claim]:
    claim = "Best shot: first learns faster"
    first, second = (
        {period: mean_at(result, measure, period) for period in (100, 1000)}
        for measure in ("p_first_provides_0", "p_second_answers_4")
    )
    yield Claim(claim, "P(q1=0), period 100", first[100], at_least=0.62)
    yield Claim(claim, "its lead over P(q2=4|q1=0)", first[100] - second[100], at_least=0.15)
    yield Claim(claim, "P(q1=0), period 1,000", first[1000], at_least=0.75)
    yield Claim(claim, "P(q2=4|q1=0), period 1,000", second[1000], 0.43, 0.78)


def _three_games(results: Results) -> Figure:
    """A row for each variant, with the probabilities of equilibrium play in each game."""
    figure, axes = new_figure(3, 3, sharex=True, sharey=True, figsize=(9, 6.5))
    panels = {
        "ultimatum": {"p_top_demand": "proposer demands 9", "rejection_rate": "rejections"},
        "market": {"p_top_price": "highest bid is 9.75", "rejection_rate": "rejections"},
        "best-shot": {
            "p_first_provides_0": "first provides 0",
            "p_second_answers_4": "second answers 0 with 4",
        },
    }
    for column, (game, measures) in zip(axes.T, panels.items(), strict=True):
        for ax, (variant, result) in zip(column, results[game].items(), strict=True):
            curves = result.curves.rename(columns=measures)
            curves = curves.melt("period", list(measures.values()), "variant")
            plot_learning_curve(curves, "value", "variant", ax)
            ax.set(xscale="log", ylim=(0, 1.02), ylabel=f"probability, with\n{variant}")
            ax.label_outer()
            ax.get_legend().remove()
        column[0].set_title(game.replace("-", " ").capitalize(), pad=34)
        legend(column[0], loc="lower center", bbox_to_anchor=(0.5, 1))
    return figure


def _long_run(sweep: Sweep) -> Figure:
    figure, (demand, rejections) = new_figure(1, 2)
    for ax, measure in ((demand, "demand"), (rejections, "rejection_rate")):
        plot_learning_curve(sweep, measure, ax=ax).set(xscale="log")
    demand.axhline(9, color=INK, linestyle=":", linewidth=1, label="subgame perfect")
    legend_below(figure)
    return figure


STUDIES = [
    Study(
        "roth-erev",
        "Erev-Roth learners in the ultimatum, market and best-shot games",
        tuple(f"roth-erev/{stem}.toml" for stem in _EXPERIMENTS),
        report,
    )
]
