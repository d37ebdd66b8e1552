"""Nagel and Tang's comparison of models in the centipede game, on simulated subjects."""

import pandas as pd

from learngames.fitting.fit import fit
from learngames.fitting.subjects import simulate_choices
from learngames.fitting.tables import described
from learngames.plots.choices import choice_figure
from learngames.results.sweep import Sweep
from learngames.studies.study import Report, Study

KINDS = {
    "equilibrium": "static",
    "quantal-response": "static",
    "random": "static",
    "mean": "static",
    "rps": "individualistic",
    "power-rps": "individualistic",
    "exp-rps": "individualistic",
    "fictitious-play": "population",
}
FIRST_PROPENSITIES = 50


def report(sweeps: dict[str, Sweep]) -> Report:
    choices = _sessions(sweeps["model-comparison"])
    fits = fit(
        choices,
        "centipede",
        models=list(KINDS),
        method="qdm",
        pooled=True,
        fixed={"strength": FIRST_PROPENSITIES},
    )
    table = fits.table[["model", "qdm", "cv_qdm", "log_likelihood"]].round(3)
    table.insert(0, "type", table["model"].map(KINDS))
    table["parameters"] = list(map(described, fits.estimates))
    figure = choice_figure(fits, ["rps", "exp-rps", "fictitious-play"])
    figure.suptitle("Simulated subjects, who follow RPS with q = 0.9", fontsize=10)
    notes = [
        "These subjects are SIMULATED: they follow RPS with q = 0.9 (forgetting = 1 - q = 0.1). "
        "Nagel and Tang's data are not public, so this is their method and not their result.",
        "A * marks an estimate on its bound.",
        *fits.notes,
    ]
    return Report({"model-comparison": figure}, {"Fit to simulated subjects": table}, notes)


def _sessions(sweep: Sweep) -> pd.DataFrame:
    """The store keeps no single choices, so its runs are played again to record them."""
    result = sweep.cell({})
    return simulate_choices(
        result.game,
        result.agents,
        subjects=2 * result.game.matches * len(result),
        rounds=sweep.options["periods"],
        sessions=len(result),
        seed=sweep.options["seed"],
    )


STUDIES = [
    Study(
        "model-comparison",
        "Which learning model predicts choices best, on simulated centipede subjects",
        ("model-comparison.toml",),
        report,
    )
]
