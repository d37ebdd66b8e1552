"""Estimates as rows of tables: to compute with, to print, and to put in a paper."""

import math
import re
import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from learngames.fitting.estimation import Estimate
from learngames.fitting.inference import Shared, mean_interval
from learngames.fitting.models.model import Vector
from learngames.fitting.models.replay import DEVIATION, LOG_LIKELIHOOD
from learngames.fitting.options import FitOptions
from learngames.results.summary_table import Summary

SCORES = ("qdm", "log_likelihood", "bic", "cv_qdm", "cv_log_likelihood")
POOLED = "pooled"
_PARAMETERS, _PARAMETERS_WIDTH = "parameters (* on a bound)", 80


def title(estimate: Estimate) -> dict[str, Any]:
    """The model and, where the data has them, the treatment and the role."""
    columns = {"model": estimate.name}
    for column in ("treatment", "role"):
        first, *others = {getattr(panel, column) for panel in estimate.choices.panels}
        if first:
            columns[column] = POOLED if others else first
    return columns


def both_scores(estimate: Estimate) -> dict[str, Vector]:
    missing = np.full_like(estimate.scores, np.nan)
    return {"": estimate.scores, "cv_": missing if estimate.held_out is None else estimate.held_out}


def scores(estimate: Estimate) -> dict[str, Any]:
    count, sums = int(estimate.choices.counts.sum()), {}
    for prefix, by_subject in both_scores(estimate).items():
        sums[f"{prefix}qdm"] = by_subject[DEVIATION].sum() / count
        sums[f"{prefix}log_likelihood"] = by_subject[LOG_LIKELIHOOD].sum()
    estimated = len(estimate.point) + estimate.model.hindsight
    sums["bic"] = estimated * math.log(count) - 2 * sums["log_likelihood"]
    flags = {"choices": count, "estimated": estimated, "at_bound": " ".join(estimate.at_bound)}
    return title(estimate) | {name: sums[name] for name in SCORES} | flags


def parameters(estimate: Estimate) -> dict[str, float]:
    columns = {}
    for name, value in (estimate.model.held | estimate.values).items():
        if isinstance(value, int | float):
            columns[name] = float(value)
        if name in estimate.values:
            ends = estimate.intervals.get(name, (math.nan, math.nan))
            columns[f"{name}_low"], columns[f"{name}_high"] = ends
    return columns


def printed(estimate: Estimate, with_intervals: bool) -> list[dict[str, Any]]:
    """Rounded, and with the parameters in one column, on as many lines as they need."""
    numbers, row = scores(estimate), title(estimate)
    for name in SCORES:
        digits = 4 if "qdm" in name else 1
        row[name] = "" if math.isnan(numbers[name]) else f"{numbers[name]:.{digits}f}"
    # Lines break only between parameters.
    text = re.sub(r" \[(\S+) ", "\0[\\1\0", described(estimate, with_intervals))
    lines = textwrap.wrap(text, _PARAMETERS_WIDTH, break_long_words=False, break_on_hyphens=False)
    return [
        (dict.fromkeys(row, "") if number else row) | {_PARAMETERS: line.replace("\0", " ")}
        for number, line in enumerate(lines or [""])
    ]


def described(estimate: Estimate, with_intervals: bool = False) -> str:
    parts = []
    for name, value in estimate.values.items():
        interval = with_intervals and estimate.intervals.get(name)
        parts.append(
            f"{name}={value:.4g}{'*' * (name in estimate.at_bound)}"
            + (" [{:.3g}, {:.3g}]".format(*interval) if interval else "")
        )
    return ", ".join(parts)


def for_a_paper(
    estimates: list[Estimate], tests: Mapping[Estimate, Shared], options: FitOptions
) -> Summary:
    """A column for each model, and a block of rows for each treatment and role."""
    keys = [*list(title(estimates[0]))[1:], "quantity"]
    blocks: dict[tuple[str, ...], list[dict[str, Any]]] = {}
    for estimate in estimates:
        quantities = _quantities(estimate, tests.get(estimate), options["confidence"])
        blocks.setdefault(tuple(title(estimate).values())[1:], []).extend(
            title(estimate) | {"quantity": name, "score": name not in estimate.values} | numbers
            for name, numbers in quantities.items()
        )
    long = pd.DataFrame(
        [row for b in blocks.values() for row in sorted(b, key=lambda r: r["score"])]
    )
    long = long.dropna(subset="value")
    rows, models = long.set_index(keys).index.unique(), long["model"].unique()
    values, low, high = (
        long.pivot(index=keys, columns="model", values=column).reindex(rows, columns=models)
        for column in ("value", "low", "high")
    )
    return Summary(values, low, high, _footnotes(estimates, bool(tests), options))


def _quantities(
    estimate: Estimate, test: Shared | None, confidence: float
) -> dict[str, dict[str, float]]:
    none, count = (math.nan, math.nan), int(estimate.choices.counts.sum())
    rows = {name: (x, *estimate.intervals.get(name, none)) for name, x in estimate.values.items()}
    for prefix, sums in both_scores(estimate).items():
        for name, kind in (("mean log-likelihood", LOG_LIKELIHOOD), ("qdm", DEVIATION)):
            ends = mean_interval(estimate.choices, sums[kind], confidence)
            rows[f"{'cv ' * bool(prefix)}{name}"] = (sums[kind].sum() / count, *ends)
    totals = scores(estimate)
    rows |= {"log-likelihood": (totals["log_likelihood"], *none), "BIC": (totals["bic"], *none)}
    rows["choices"] = (count, *none)
    if test:
        rows["p of shared parameters"] = (test.p_value, *none)
    return {n: dict(zip(("value", "low", "high"), row, strict=True)) for n, row in rows.items()}


def _footnotes(estimates: list[Estimate], tested: bool, options: FitOptions) -> list[str]:
    choices = estimates[0].choices
    clusters, subjects = choices.clusters.max() + 1, len(choices.subjects)
    units = f"{clusters:,} clusters of {subjects:,} subjects in all"
    method = f"{options['bootstrap']:,} bootstrap samples" if options["bootstrap"] else None
    notes = [
        f"In brackets, {100 * options['confidence']:g}% intervals that treat "
        f"{units if clusters < subjects else f'{subjects:,} subjects'} as independent; for "
        f"parameters, from {method or 'the sandwich covariance'}."
    ]
    if any(each.held_out is not None for each in estimates):
        notes.append("Means are over choices, and cv marks those of held-out subjects.")
    if not method and any(each.values.keys() - each.intervals.keys() for each in estimates):
        notes.append("A parameter on a bound, or with no slope to go by, has none.")
    return notes + ["p is from a score test with the clusters' signs flipped."] * tested
