"""What `fit` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, override

import numpy as np
import pandas as pd

from learngames.agents.rule import Rule
from learngames.errors import InputError, unknown
from learngames.fitting import tables
from learngames.fitting.data.column import as_text, key, restored
from learngames.fitting.data.panel import Choices, Panel
from learngames.fitting.estimation import Estimate
from learngames.fitting.inference import Shared
from learngames.fitting.models.mixture import Mixture
from learngames.fitting.models.replay import DEVIATION, LOG_LIKELIHOOD
from learngames.fitting.options import FitOptions, listed
from learngames.results.summary_table import Summary
from learngames.terminal import printable, table_text

_TIE = 0.01  # log-likelihoods this close differ only by where the searches stopped

type Label = str | int | float | None


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """Models fitted to one set of choices. Printing it shows the table and the notes.

    Where a method takes a `treatment`, "pooled" means the estimate that all of them share.

    Attributes
    ----------
    left_out
        The models that the data does not allow, with the reason for each.
    options
        The options in force.
    """

    choices: Choices
    estimates: list[Estimate]
    left_out: dict[str, str]
    _tests: Mapping[Estimate, Shared]
    options: FitOptions

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row for each model, treatment and role: its scores, flags and parameters."""
        rows = [tables.scores(each) | tables.parameters(each) for each in self.estimates]
        return _joined([pd.DataFrame(rows)])

    @cached_property
    def by_subject(self) -> pd.DataFrame:
        """Each subject's scores under each model, for paired tests between models."""
        parts = []
        for estimate in self.estimates:
            present = np.flatnonzero(estimate.choices.counts)
            counts = estimate.choices.counts[present]
            columns = tables.title(estimate) | {"cluster": self.choices.clusters[present] + 1}
            columns["choices"] = counts
            for prefix, scores in tables.both_scores(estimate).items():
                columns[f"{prefix}qdm"] = scores[DEVIATION, present] / counts
                columns[f"{prefix}log_likelihood"] = scores[LOG_LIKELIHOOD, present]
            parts.append(self._named(present, columns))
        return _joined(parts)

    @cached_property
    def tests(self) -> pd.DataFrame:
        """With `by`: for each model and role, whether the treatments share their parameters."""
        rows = []
        for shared, test in self._tests.items():
            apart = shared.treatments_among(self.estimates)
            gain = sum(each.scores for each in apart) - shared.scores
            row = {name: x for name, x in tables.title(shared).items() if name != "treatment"}
            rows.append(row | {"likelihood_ratio": 2 * gain[LOG_LIKELIHOOD].sum()} | test._asdict())
        return _joined([pd.DataFrame(rows)])

    @property
    def notes(self) -> list[str]:
        """How the data was read, what each model assumed, and why any was left out."""
        notes = [f"{each.name} {note}." for each in self.estimates for note in each.model.notes]
        for each in self.estimates:
            if each.without_effect:
                title = ", ".join(f"{kind} {name}" for kind, name in tables.title(each).items())
                notes.append(
                    f"{title.removeprefix('model ')}: the data does not determine "
                    f"{' or '.join(each.without_effect)}; any value fits alike."
                )
            if isinstance(each.model, Mixture) and self.options["method"] == "qdm":
                notes.append("A mixture is always fitted by likelihood.")
        if any("tremble" in each.values for each in self.estimates):
            notes.append("A fitted tremble serves the likelihood alone: qdm is scored without it.")
        notes += [f"{name} is left out: {reason}." for name, reason in self.left_out.items()]
        return list(dict.fromkeys([*self.choices.notes, *notes]))

    def summary(self, models: str | Sequence[str] | None = None) -> Summary:
        """Parameters and mean scores with their intervals, as a table for a paper.

        Parameters
        ----------
        models
            The models to show, each in a column; by default all.
        """
        names = [self._known(name) for name in listed(models)]
        shown = [each for name in names for each in self.estimates if each.name == name]
        return tables.for_a_paper(shown or self.estimates, self._tests, self.options)

    def rule(
        self, model: str, role: Label = None, treatment: Label = None, type: int | None = None
    ) -> Rule:
        """The fitted rule, for `simulate` or `Agent`.

        Give `role` or `treatment` if their rules differ, and for a mixture its `type`, from 1.
        """
        rules = [_rule(*part, type) for part in self.parts(model, role, treatment)]
        if any(rule != rules[0] for rule in rules):
            if treatment is None and self.choices.panels[0].treatment:
                raise InputError(f"{model} has a rule for each treatment: give treatment")
            raise InputError(f"{model} has a rule for each role: give role, or use agents()")
        return rules[0]

    def agents(
        self, model: str, treatment: Label = None, type: int | None = None
    ) -> dict[str, Rule] | Rule:
        """The fitted rules as `simulate` takes them: by role, or one if there are no roles."""
        names = {panel.role: panel.game_role for _, panel in self.parts(model, None, treatment)}
        if None in names:
            return self.rule(model, None, treatment, type)
        in_game = None not in names.values() and len(set(names.values())) == len(names)
        return {
            str(game_role if in_game else role): self.rule(model, role, treatment, type)
            for role, game_role in names.items()
        }

    def predictions(self, model: str, role: Label = None, treatment: Label = None) -> pd.DataFrame:
        """One row a choice, with each strategy's predicted probability in ``p_<strategy>``."""
        parts = []
        for each, panel in self.parts(model, role, treatment):
            columns = _labels(panel)
            columns |= {str(n): x.to_numpy()[panel.rows] for n, x in self.choices.rounds.items()}
            if any(len(other.sights) > 1 for other in self.choices.panels):
                columns["observation"] = np.array(restored(panel.sights))[panel.observations]
            columns["choice"] = np.array(restored(panel.strategies))[panel.actions]
            chances = each.model.probabilities(each.settings, panel)
            columns |= {f"p_{n}": p for n, p in zip(panel.strategies, chances.T, strict=True)}
            parts.append(self._named(panel.subjects, columns))
        return _joined(parts)

    def posteriors(self, model: str, role: Label = None, treatment: Label = None) -> pd.DataFrame:
        """For a mixture: each subject's likeliest `type`, and the probability of each type."""
        parts = []
        for each, panel in self.parts(model, role, treatment):
            if not isinstance(each.model, Mixture):
                raise InputError(f"{model} has one type; a mixture is named like 'rps+ewa'")
            chances = each.model.posteriors(each.settings, panel)
            columns = _labels(panel) | {"type": chances.argmax(axis=1) + 1}
            columns |= {f"p_type{number}": p for number, p in enumerate(chances.T, start=1)}
            parts.append(self._named(panel.owners, columns))
        return _joined(parts)

    def best(self, role: Label = None, treatment: Label = None) -> str:
        """The model with the highest held-out likelihood. BIC decides ties, or without folds."""
        names = dict.fromkeys(each.name for each in self.estimates)
        chosen = [*dict.fromkeys(e for name in names for e, _ in self.parts(name, role, treatment))]
        fair = [each for each in chosen if not each.model.hindsight]
        table = pd.DataFrame(map(tables.scores, fair or chosen))
        totals = table.groupby("model", sort=False)[["cv_log_likelihood", "bic"]].sum(skipna=False)
        held_out = totals["cv_log_likelihood"]
        beaten = held_out < held_out.max() - _TIE
        return str(totals["bic"][~beaten].idxmin())

    def parts(
        self, model: str, role: Label = None, treatment: Label = None
    ) -> list[tuple[Estimate, Panel]]:
        """A model's estimate for each treatment and role, with their choices."""
        panels = self._panels("role", role, self.choices.panels)
        shared = treatment == tables.POOLED and all(p.treatment != treatment for p in panels)
        panels = panels if shared else self._panels("treatment", treatment, panels)
        found = {
            panel: each
            for each in sorted(self.estimates, key=lambda each: each.shared == shared)
            if each.name == self._known(model)
            for panel in each.choices.panels
        }
        return [(found[panel], panel) for panel in panels]

    @override
    def __repr__(self) -> str:
        with_intervals = bool(self.options["bootstrap"])
        rows = [row for each in self.estimates for row in tables.printed(each, with_intervals)]
        blocks = [table_text(pd.DataFrame(rows), tables.SCORES)]
        if self._tests:
            tests = self.tests.round({"likelihood_ratio": 1, "p_value": 4})
            blocks.append(f"Do the treatments share their parameters?\n{table_text(tests)}")
        return "\n\n".join([*blocks, "\n".join(map(printable, self.notes))])

    def _known(self, model: str) -> str:
        if model in self.left_out:
            raise InputError(f"{model} was left out: {self.left_out[model]}")
        if all(each.name != model for each in self.estimates):
            raise InputError(unknown("model", model, {each.name: 0 for each in self.estimates}))
        return model

    def _named(self, subjects: Any, columns: dict[str, Any]) -> pd.DataFrame:
        """These columns, after those that identify the subjects."""
        names = self.choices.subjects.iloc[subjects].reset_index(drop=True)
        known = names.drop(columns=[*columns.keys() & {"treatment", "role"}], errors="ignore")
        known = known.rename(columns={name: f"subject_{name}" for name in columns})
        return pd.concat([known, pd.DataFrame(columns, known.index)], axis=1)

    @staticmethod
    def _panels(kind: str, name: Label, panels: list[Panel]) -> list[Panel]:
        """Those of a role or a treatment, under the data's name or else the game's."""
        if name is None:
            return panels
        for attribute in (kind, f"game_{kind}"):
            own = [getattr(panel, attribute, None) for panel in panels]
            found = [
                p for p, n in zip(panels, own, strict=True) if n and key(n) == key(as_text(name))
            ]
            if found:
                return found
        known = dict.fromkeys(filter(None, (getattr(panel, kind) for panel in panels)))
        raise InputError(unknown(kind, name, known) if known else f"the data has no {kind}s")


def _rule(estimate: Estimate, panel: Panel, number: int | None) -> Rule:
    model = estimate.model
    if number is None:
        return model.rule(estimate.settings, panel)
    if not isinstance(model, Mixture) or number not in range(1, len(model.types) + 1):
        raise InputError(f"{estimate.name} has no type {number}")
    return model.types[number - 1].rule(model.own_settings(estimate.settings, number - 1), panel)


def _labels(panel: Panel) -> dict[str, Any]:
    labels = {"treatment": panel.treatment, "role": panel.role}
    return {column: name for column, name in labels.items() if name}


def _joined(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """With treatments and roles that are whole numbers as numbers, as in the user's data."""
    frame = pd.concat(parts, ignore_index=True)
    for column in {"treatment", "role"} & {*frame}:
        codes, names = pd.factorize(frame[column])
        frame[column] = np.array(restored(list(map(str, names))))[codes]
    return frame
