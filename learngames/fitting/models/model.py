"""A model: a family of rules, and how each of them scores on the data."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from learngames.agents.fixed import FixedPolicy
from learngames.agents.rule import Rule
from learngames.fitting.data.panel import Panel
from learngames.fitting.models.ranges import Range
from learngames.fitting.models.replay import Replay

Settings = Mapping[str, Any]


class LeftOut(Exception):
    """The data does not allow a model. The message says why."""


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
    """

    ranges: dict[str, Range] = field(default_factory=dict)
    held: dict[str, Any] = field(default_factory=dict)
    settable: tuple[str, ...] = ()
    hindsight: int = 0
    note: str = ""

    def rule(self, settings: Settings, panel: Panel) -> Rule:
        raise NotImplementedError

    def scores(self, settings: Settings, panel: Panel) -> NDArray[np.float64]:
        """Each history's log-likelihood, and its sum of quadratic deviations."""
        raise NotImplementedError

    def probabilities(self, settings: Settings, panel: Panel) -> NDArray[np.float64]:
        """For each choice, the probability of each action."""
        raise NotImplementedError

    def example(self) -> Settings:
        """Settings with no estimated parameter at 0, which tracing would compile out."""
        return self.held | {name: span.high or span.low for name, span in self.ranges.items()}


@dataclass(frozen=True, kw_only=True)
class Static(Model):
    """Play that does not change. `log_policy` gives one row, or a row for each history."""

    log_policy: Callable[[Settings, Panel], NDArray[np.float64]]

    def rule(self, settings: Settings, panel: Panel) -> Rule:
        return FixedPolicy(table=self.probabilities(settings, panel).mean(axis=0))

    def scores(self, settings: Settings, panel: Panel) -> NDArray[np.float64]:
        logs, counts = self.log_policy(settings, panel), panel.counts
        policy = np.exp(logs)
        deviations = 1 - 2 * policy + (policy**2).sum(axis=-1, keepdims=True)
        terms = np.where(counts > 0, logs, 0), deviations
        return np.array([(counts * term).sum(axis=-1) for term in terms])

    def probabilities(self, settings: Settings, panel: Panel) -> NDArray[np.float64]:
        policies = np.broadcast_to(np.exp(self.log_policy(settings, panel)), panel.counts.shape)
        return np.repeat(policies, panel.lengths, axis=0)


@dataclass(frozen=True, kw_only=True)
class Learning(Model):
    """Play by a learning rule, which is traced once for each panel."""

    make: Callable[[Settings, Panel], Rule]
    _replays: dict[Panel, Replay] = field(default_factory=dict, init=False)

    def rule(self, settings: Settings, panel: Panel) -> Rule:
        return self.make(settings, panel)

    def scores(self, settings: Settings, panel: Panel) -> NDArray[np.float64]:
        return self._replay(panel).scores(self.rule(settings, panel))

    def probabilities(self, settings: Settings, panel: Panel) -> NDArray[np.float64]:
        return self._replay(panel).probabilities(self.rule(settings, panel))

    def _replay(self, panel: Panel) -> Replay:
        if panel not in self._replays:
            self._replays[panel] = Replay(self.rule(self.example(), panel), panel)
        return self._replays[panel]
