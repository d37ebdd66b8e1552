"""Nagel and Tang's relative payoff sum, raised to a power."""

from typing import Annotated

from pydantic import Field

from learngames.agents.core.reinforcement import LARGEST, Forgetting, Propensities, Strength
from learngames.agents.tracing.outcome import Outcome
from learngames.ops import Value, pow
from learngames.player import Player


class PowerRPS(Propensities):
    """Choose in proportion to ``M ** exponent``, where ``M = (1 - forgetting) M + payoff``.

    Only the played action gets the payoff. The defaults are Nagel and Tang's (1998) estimates for
    the centipede game. `strength`, `initial` and `rescale` are as in `ErevRoth`.

    Examples
    --------
    >>> import learngames as lg
    >>> rule = PowerRPS(exponent=0.5, initial=[1, 9])
    >>> lg.Agent(rule, lg.Player("me", 1, 2)).policy.round(6).tolist()
    [[0.25, 0.75]]
    """

    name = "power-rps"

    exponent: Annotated[float, Field(ge=0, le=LARGEST)] = 0.58
    forgetting: Forgetting = 0.2
    strength: Strength = 50.0

    def weight(self, values: Value, period: Value) -> Value:
        return pow(values, self.exponent)

    def update(self, values: Value, outcome: Outcome) -> Value:
        return self.forget(values, kept=1 - self.forgetting) + outcome.played * self.reward(outcome)

    def check(self, player: Player) -> None:
        super().check(player)
        self.refuse_negative_payoffs(player)
