"""A model: a family of rules, and how each of them scores on the data."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, override

import numpy as np
from numpy.typing import NDArray

from learngames.agents.fixed import FixedPolicy
from learngames.agents.rule import Rule
from learngames.fitting.data.panel import Choices, Panel
from learngames.fitting.models.ranges import Range
from learngames.fitting.models.replay import LOG_LIKELIHOOD, Replay
from learngames.fitting.models.spread import FilteredReplay
from learngames.fitting.options import FitOptions

_KEPT_REPLAYS = 1024

type Settings = Mapping[str, Any]
type Values = dict[str, float]
type Vector = NDArray[np.float64]


class LeftOut(Exception):
    """The data does not allow a model. The message says why."""


class Basis(NamedTuple):
    """What a model is built from.

    Attributes
    ----------
    panels
        Those that the model is fitted to.
    all_treatments
        The same roles' panels in every treatment. They set the ranges, which are then comparable.
    rescale
        Whether payoffs are mapped onto [0, 1], if the user said so.
    """

    panels: list[Panel]
    all_treatments: list[Panel]
    options: FitOptions
    rescale: bool | None


@dataclass(frozen=True, kw_only=True)
class Model:
    """What is estimated, and what is held.

    Attributes
    ----------
    ranges
        The parameters to estimate. One called "tremble" serves the likelihood alone.
    held
        The settings that are not estimated.
    settable
        Further settings that a user may hold.
    hindsight
        How many numbers the model reads off the subjects' own future.
    guess
        The values that first-round play suggests, given how often each subject counts.
    """

    ranges: dict[str, Range] = field(default_factory=dict)
    held: dict[str, Any] = field(default_factory=dict)
    settable: tuple[str, ...] = ()
    hindsight: int = 0
    notes: tuple[str, ...] = ()
    guess: Callable[[Vector], Values] = lambda _: {}

    def rule(self, settings: Settings, panel: Panel) -> Rule:
        raise NotImplementedError

    def score(self, settings: Settings, panel: Panel, kind: int = LOG_LIKELIHOOD) -> Vector:
        """Each history's log-likelihood, or its sum of quadratic deviations."""
        raise NotImplementedError

    def probabilities(self, settings: Settings, panel: Panel) -> Vector:
        """For each choice, the probability of each action."""
        raise NotImplementedError

    def rough(self) -> Model:
        """A model with nearly the same scores, for which "costly" parameters cost little."""
        return self

    def by_subject(self, values: Settings, choices: Choices, kind: int) -> Vector:
        """Each subject's score, given the estimated values."""
        settings, scores = {**self.held, **values}, np.zeros(len(choices.counts))
        for panel in choices.panels:
            scores[panel.owners] += self.score(settings, panel, kind)
        return scores

    def reported(self, values: Values) -> Values:
        """The estimated values as users know them."""
        return values

    def ordered(self, values: Values) -> Values:
        """The one set of values that stands for all those that fit alike by symmetry."""
        return values


@dataclass(frozen=True, kw_only=True)
class Static(Model):
    """Play that does not change. `log_policy` gives one row, or one for each row of the tally."""

    log_policy: Callable[[Settings, Panel], Vector]
    table: Callable[[Settings, Panel], Vector]

    @override
    def rule(self, settings: Settings, panel: Panel) -> Rule:
        table: Any = self.table(settings, panel)
        return FixedPolicy(table=table[0] if len(table) == 1 else table)

    @override
    def score(self, settings: Settings, panel: Panel, kind: int = LOG_LIKELIHOOD) -> Vector:
        logs, tally = self.log_policy(settings, panel), panel.tally
        if kind == LOG_LIKELIHOOD:
            terms = np.where(tally.counts > 0, logs, 0)
        else:
            terms = 1 - 2 * np.exp(logs) + np.exp(2 * logs).sum(axis=-1, keepdims=True)
        return np.bincount(tally.histories, (tally.counts * terms).sum(axis=-1))

    @override
    def probabilities(self, settings: Settings, panel: Panel) -> Vector:
        policies = np.exp(self.log_policy(settings, panel))
        return np.broadcast_to(policies, panel.tally.counts.shape)[panel.tally.of_choice]


@dataclass(frozen=True, kw_only=True)
class Learning(Model):
    """Play by a learning rule, which is traced once for each panel."""

    make: Callable[[Settings, Panel], Rule]
    draws: int
    _replays: dict[Hashable, Replay] = field(default_factory=dict, init=False)
    _entries: dict[Panel, Values] = field(default_factory=dict, init=False)

    @override
    def rule(self, settings: Settings, panel: Panel) -> Rule:
        return self.make(settings, panel).for_player(panel.player)

    @override
    def rough(self) -> Model:
        return replace(self, draws=0)

    @override
    def score(self, settings: Settings, panel: Panel, kind: int = LOG_LIKELIHOOD) -> Vector:
        rule = self.rule(settings, panel)
        return self._replay(rule, settings, panel).score(rule, kind)

    @override
    def probabilities(self, settings: Settings, panel: Panel) -> Vector:
        rule = self.rule(settings, panel)
        return self._replay(rule, settings, panel).probabilities(rule)

    def _replay(self, rule: Rule, settings: Settings, panel: Panel) -> Replay:
        """The built-in rules' code for a parameter other than 0 holds at 0 too; users' may not."""
        if rule.built_in():
            highest = {name: span.high or span.low for name, span in self.ranges.items()}
            off = [n for n in highest if self.ranges[n].start == "costly" and not settings[n]]
            form: Hashable = tuple(off)
            example = {**settings, **highest, **dict.fromkeys(off, 0.0)}
        else:
            example = {**settings, **self._untraced_entries(panel)}
            form = (rule if example == settings else self.rule(example, panel)).kernel_key()
        if (panel, form) not in self._replays:
            if len(self._replays) >= _KEPT_REPLAYS:
                del self._replays[next(iter(self._replays))]
            traced = self.rule(example, panel)
            replay = FilteredReplay if FilteredReplay.suits(traced) else Replay
            self._replays[panel, form] = replay(traced, panel, self.draws)
        return self._replays[panel, form]

    def _untraced_entries(self, panel: Panel) -> Values:
        """Any values for the estimated entries of tables, unless they are part of the code."""
        if panel not in self._entries:
            middle = self.held | {name: span.at(0.5) for name, span in self.ranges.items()}
            entries = {name: span.at(0.4) for name, span in self.ranges.items() if "[" in name}
            rules = [self.rule(middle | each, panel) for each in ({}, entries) if entries]
            same = len({Replay(rule, panel, 0).code() for rule in rules}) == 1
            self._entries[panel] = entries if same else {}
        return self._entries[panel]
