"""What `fit` returns."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from learngames.agents.rule import Rule
from learngames.errors import InputError, unknown
from learngames.fitting.data.column import restored
from learngames.fitting.data.panel import Choices, Panel
from learngames.fitting.estimation import Estimate
from learngames.fitting.models.replay import DEVIATION, LOG_LIKELIHOOD

_SCORES = ("qdm", "log_likelihood", "bic", "cv_qdm", "cv_log_likelihood")
_TIE = 0.01  # log-likelihoods this close differ only by where the searches stopped


@dataclass(frozen=True, eq=False)
class Fit:
    """Models fitted to one set of choices. Printing it shows the table and the notes.

    Attributes
    ----------
    left_out
        The models that the data does not allow, with the reason for each.
    """

    choices: Choices
    estimates: list[Estimate]
    left_out: dict[str, str]

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row for each model and role: its scores, its flags and its parameters."""
        rows = [_summary(estimate) | _parameters(estimate) for estimate in self.estimates]
        return self._joined([pd.DataFrame(rows)])

    @cached_property
    def by_subject(self) -> pd.DataFrame:
        """Each subject's scores under each model, for paired tests between models."""
        parts = []
        for estimate in self.estimates:
            present = np.flatnonzero(estimate.choices.counts)
            counts = estimate.choices.counts[present]
            columns = _title(estimate) | {"choices": counts}
            for prefix, scores in _both_scores(estimate).items():
                columns[f"{prefix}qdm"] = scores[DEVIATION, present] / counts
                columns[f"{prefix}log_likelihood"] = scores[LOG_LIKELIHOOD, present]
            parts.append(self.choices.subjects.iloc[present].assign(**columns))
        return self._joined(parts)

    @property
    def notes(self) -> list[str]:
        """How the data was read, what each model assumed, and why any was left out."""
        notes = [f"{each.name} {each.model.note}." for each in self.estimates if each.model.note]
        for each in self.estimates:
            if each.without_effect:
                title = ", role ".join(_title(each).values())
                names = " or ".join(each.without_effect)
                notes.append(f"{title}: the data does not determine {names}; any value fits alike.")
        if any("tremble" in each.values for each in self.estimates):
            notes.append("A fitted tremble serves the likelihood alone: qdm is scored without it.")
        notes += [f"{name} is left out: {reason}." for name, reason in self.left_out.items()]
        return [*self.choices.notes, *dict.fromkeys(notes)]

    def rule(self, model: str, role: str | None = None) -> Rule:
        """The fitted rule, for `simulate` or `Agent`. Give `role` if the roles' rules differ."""
        rules = [each.model.rule(each.settings, panel) for each, panel in self.parts(model, role)]
        if any(rule != rules[0] for rule in rules):
            raise InputError(f"{model} has a rule for each role: give role, or use agents()")
        return rules[0]

    def agents(self, model: str) -> dict[str, Rule] | Rule:
        """The fitted rules as `simulate` takes them: by role, or one if there are no roles."""
        parts = self.parts(model)
        if parts[0][1].role is None:
            return self.rule(model)
        roles = [panel.game_role for _, panel in parts]
        in_game = None not in roles and len(set(roles)) == len(roles)
        return {
            str(panel.game_role if in_game else panel.role): each.model.rule(each.settings, panel)
            for each, panel in parts
        }

    def predictions(self, model: str, role: str | None = None) -> pd.DataFrame:
        """One row a choice, with each strategy's predicted probability in ``p_<strategy>``."""
        parts = []
        for each, panel in self.parts(model, role):
            columns: dict[str, Any] = {"role": panel.role} if panel.role else {}
            columns |= {
                "round": panel.rounds,
                "choice": np.array(restored(panel.strategies))[panel.actions],
            }
            known = self.choices.subjects.iloc[panel.subjects].assign(**columns)
            titles = [f"p_{name}" for name in panel.strategies]
            chances = pd.DataFrame(each.model.probabilities(each.settings, panel), columns=titles)
            parts.append(pd.concat([known.reset_index(drop=True), chances], axis=1))
        return self._joined(parts)

    def best(self, role: str | None = None) -> str:
        """The model with the highest held-out likelihood. BIC decides ties, or without folds."""
        names = dict.fromkeys(each.name for each in self.estimates)
        chosen = [*dict.fromkeys(each for name in names for each, _ in self.parts(name, role))]
        table = pd.DataFrame(map(_summary, [e for e in chosen if not e.model.hindsight] or chosen))
        totals = table.groupby("model", sort=False)[["cv_log_likelihood", "bic"]].sum(min_count=1)
        held_out = totals["cv_log_likelihood"]
        beaten = held_out < held_out.max() - _TIE
        return str(totals["bic"][~beaten].idxmin())

    @property
    def summary(self) -> pd.DataFrame:
        """The table as it is printed: rounded, and with a model's parameters in one cell."""
        rows = []
        for estimate in self.estimates:
            scores, row = _summary(estimate), _title(estimate)
            for name in _SCORES:
                digits = 4 if "qdm" in name else 1
                row[name] = "" if math.isnan(scores[name]) else f"{scores[name]:.{digits}f}"
            rows.append(row | {"parameters (* on a bound)": _describe(estimate)})
        return pd.DataFrame(rows)

    def __repr__(self) -> str:
        columns = []
        for title, cells in self.summary.items():
            texts = [str(title), *cells]
            align = str.rjust if title in _SCORES else str.ljust
            columns.append([align(text, max(map(len, texts))) for text in texts])
        lines = ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]
        # A name in the data must not be able to steer the terminal.
        return "\n".join(
            "".join(c if c.isprintable() else repr(c)[1:-1] for c in line)
            for line in [*lines, "", *self.notes]
        )

    def parts(self, model: str, role: str | None = None) -> list[tuple[Estimate, Panel]]:
        """A model's estimate for each role, with that role's choices."""
        if model in self.left_out:
            raise InputError(f"{model} was left out: {self.left_out[model]}")
        names = dict.fromkeys(each.name for each in self.estimates)
        if model not in names:
            raise InputError(unknown("model", model, names))
        parts = [
            (each, panel)
            for each in self.estimates
            for panel in each.choices.panels
            if each.name == model and _has(panel, role)
        ]
        if not parts:
            known = [panel.role for panel in self.choices.panels if panel.role]
            raise InputError(unknown("role", role, known) if known else "the data has no roles")
        return parts

    def _joined(self, parts: list[pd.DataFrame]) -> pd.DataFrame:
        frame = pd.concat(parts, ignore_index=True)
        if self.choices.panels[0].role is None:
            return frame
        codes, roles = pd.factorize(frame["role"])
        return frame.assign(role=np.array(restored(list(roles)))[codes])


def _has(panel: Panel, role: str | None) -> bool:
    return role is None or str(role) in (panel.role, panel.game_role)


def _title(estimate: Estimate) -> dict[str, Any]:
    first, *others = estimate.choices.panels
    role = {"role": "pooled" if others else first.role} if first.role else {}
    return {"model": estimate.name} | role


def _both_scores(estimate: Estimate) -> dict[str, NDArray[np.float64]]:
    missing = np.full_like(estimate.scores, np.nan)
    return {"": estimate.scores, "cv_": missing if estimate.held_out is None else estimate.held_out}


def _summary(estimate: Estimate) -> dict[str, Any]:
    count, scores = int(estimate.choices.counts.sum()), {}
    for prefix, by_subject in _both_scores(estimate).items():
        scores[f"{prefix}qdm"] = by_subject[DEVIATION].sum() / count
        scores[f"{prefix}log_likelihood"] = by_subject[LOG_LIKELIHOOD].sum()
    estimated = len(estimate.values) + estimate.model.hindsight
    scores["bic"] = estimated * math.log(count) - 2 * scores["log_likelihood"]
    flags = {"choices": count, "estimated": estimated, "at_bound": " ".join(estimate.at_bound)}
    return _title(estimate) | {name: scores[name] for name in _SCORES} | flags


def _parameters(estimate: Estimate) -> dict[str, Any]:
    columns = {}
    for name, value in estimate.settings.items():
        if isinstance(value, int | float):
            columns[name] = float(value)
        if name in estimate.intervals:
            columns[f"{name}_low"], columns[f"{name}_high"] = estimate.intervals[name]
    return columns


def _describe(estimate: Estimate) -> str:
    parts = []
    for name, value in estimate.values.items():
        interval = estimate.intervals.get(name)
        parts.append(
            f"{name}={value:.4g}{'*' * (name in estimate.at_bound)}"
            + (" [{:.3g}, {:.3g}]".format(*interval) if interval else "")
        )
    return ", ".join(parts)
