"""Softmax Q with first values that differ from subject to subject.

A subject's likelihood is then an integral over its first values. Few random draws of them come
anywhere near a subject's own, so a quick filter says where to draw, and the draws are reweighted.
"""

from functools import partial
from typing import Any, override

import numpy as np
from numpy.typing import NDArray

from learngames.agents.rule import Rule, Uniforms
from learngames.agents.softmax_q import SoftmaxQ
from learngames.agents.tracing.outcome import Outcome
from learngames.fitting.data.panel import Panel
from learngames.fitting.models.replay import LOG_LIKELIHOOD, Replay
from learngames.ops import Value, exp, maximum, softmax, sqrt, total, where
from learngames.parameters import NonNegative
from learngames.player import Player

_PROBIT = 0.37  # normal noise of variance v flattens a logistic curve by 1 / sqrt(1 + 0.37 v)
_LEAST_KEPT = 0.1  # of the doubt, after one choice
_FADED = 1e-50


class SpreadSoftmaxQ(SoftmaxQ):
    """`SoftmaxQ` whose first values are each drawn uniformly within `spread` of `initial`."""

    spread: NonNegative = 0.0

    @override
    def start(self, player: Player, uniforms: Uniforms) -> Any:
        return super().start(player, uniforms) + self.spread * (2 * uniforms() - 1)


class _Filter(SpreadSoftmaxQ):
    """An observer's normal belief about such a learner, updated after each choice.

    In standard deviations from `initial`, a first value is believed to have the mean `lead` and the
    variance `doubt`. `left` is what one such deviation still adds to the value.
    """

    keeps = {"lead": "per action", "doubt": "per action", "left": "per action"}

    @override
    def start(self, player: Player, uniforms: Uniforms) -> Any:
        middle = SoftmaxQ.start(self, player, uniforms)
        return {"values": middle, "doubt": 1.0, "left": self.spread / np.sqrt(3)}

    @override
    def weight(self, values: Value, period: Value, doubt: Value, left: Value) -> Value:  # type: ignore[override]
        return softmax(values, self._precision(values, period, doubt * left * left))

    @override
    def update(  # type: ignore[override]
        self, values: Value, outcome: Outcome, lead: Value, doubt: Value, left: Value
    ) -> Value:
        precision = self._precision(values, outcome.period, doubt * left * left)
        weights = softmax(values, precision)
        chances, slope = weights / total(weights), precision * left
        shift = doubt * slope * (where(outcome.played, 1.0, 0.0) - chances)
        kept = 1 - doubt * slope * slope * chances * (1 - chances)
        return {
            "values": super().update(values + shift * left, outcome),
            "lead": lead + shift,
            "doubt": doubt * maximum(kept, _LEAST_KEPT),
            "left": where(outcome.played & (left > _FADED), (1 - self.learning_rate) * left, left),
        }

    def _precision(self, values: Value, period: Value, variances: Value) -> Value:
        """The learner's own, lowered by the doubt about the actions that are in contention."""
        decay: Value = self.decay
        temperature: Value = self.temperature
        precision = exp(decay * (period - 1)) * (1 / temperature)
        weights = softmax(values, precision)
        contention = weights * (total(weights) - weights) + _FADED
        variance = total(contention * variances) / total(contention)
        return precision / sqrt(1 + 2 * _PROBIT * variance * precision * precision)


class FilteredReplay(Replay):
    """For softmax Q. Predictions are the filter's, and so is the likelihood if `draws` is 0."""

    def __init__(self, example: Rule, panel: Panel, draws: int) -> None:
        super().__init__(example, panel, draws)
        self._filter = Replay(self._observer(example), panel, 0)

    @staticmethod
    def suits(rule: Rule) -> bool:
        """Whether the rule is softmax Q with random first values."""
        if type(rule) is SoftmaxQ:
            return rule.initial == "random" and bool(rule.temperature)
        return type(rule) is SpreadSoftmaxQ and bool(rule.temperature)

    @override
    def score(self, rule: Rule, kind: int) -> NDArray[np.float64]:
        scores = self._filter.score(self._observer(rule), kind)
        if kind != LOG_LIKELIHOOD or self.draws == 1:
            return scores
        lead, doubt = map(self._filter.last_table, ("lead", "doubt"))
        # The filter is surer than it should be, and draws that are too narrow do the most harm.
        return self.focused_likelihoods(rule, lead, np.sqrt(2 * doubt / (1 + doubt)))

    @override
    def probabilities(self, rule: Rule) -> NDArray[np.float64]:
        return self._filter.probabilities(self._observer(rule))

    def _observer(self, rule: Rule) -> Rule:
        player = self.panel.player
        middle, top = (rule.start(player, partial(np.full, player.shape, u)) for u in (0.5, 1.0))
        return _Filter(**rule.settings() | {"initial": middle, "spread": np.max(top - middle)})
