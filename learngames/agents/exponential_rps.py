"""Nagel and Tang's relative payoff sum, with logit choice."""

from typing import Any, override

from learngames.agents.core.reinforcement import RPS_STRENGTH, Forgetting, Propensities
from learngames.agents.tracing.outcome import Outcome
from learngames.ops import Value, softmax
from learngames.parameters import NonNegative
from learngames.player import Player


class ExponentialRPS(Propensities):
    """Choose in proportion to ``exp(precision * M)``, where ``M = (1 - forgetting) M + payoff``.

    Only the played action gets the payoff, which may be negative. The defaults are Nagel and
    Tang's (1998) estimates for the centipede game.

    Parameters
    ----------
    precision
        In units of 1 / payoff. By default 0.018 in the centipede, whose payoffs reach 256, and
        ``0.018 * 256`` over the payoff range, counted from 0, elsewhere.
    strength, forgetting, initial, rescale
        As in `PowerRPS`.

    Examples
    --------
    >>> import learngames as lg
    >>> rule = ExponentialRPS(precision=1, strength=1, initial=[0, 1])
    >>> lg.Agent(rule, lg.Player("me", 1, 2)).policy.round(3).tolist()
    [[0.269, 0.731]]
    """

    name = "exponential-rps"

    precision: NonNegative | None = None
    forgetting: Forgetting = 0.15

    @override
    def weight(self, values: Value, period: Value) -> Value:
        return softmax(values, self.precision)

    @override
    def update(self, values: Value, outcome: Outcome) -> Value:
        return (1 - self.forgetting) * values + outcome.played * self.reward(outcome)

    @override
    def kept(self, values: Value, share: Value) -> Value:
        return share  # logit choice goes by differences, so a row may be forgotten to 0

    @override
    def defaults(self, player: Player) -> dict[str, Any]:
        size = self.centipedes(player)
        return {"strength": RPS_STRENGTH * size, "precision": 0.018 / size}
