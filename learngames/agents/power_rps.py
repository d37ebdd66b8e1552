"""Nagel and Tang's relative payoff sum, raised to a power."""

from typing import Annotated, Any, override

from pydantic import Field

from learngames.agents.core.reinforcement import LARGEST, RPS_STRENGTH, Forgetting, Propensities
from learngames.agents.tracing.outcome import Outcome
from learngames.ops import Value, maximum, minimum, pow
from learngames.player import Player

_NEGLIGIBLE_ENTRY = 1e-190  # times the strength


class PowerRPS(Propensities):
    """Choose in proportion to ``M ** exponent``, where ``M = (1 - forgetting) M + payoff``.

    Only the played action gets the payoff. The defaults are Nagel and Tang's (1998) estimates for
    the centipede game.

    Parameters
    ----------
    exponent
        The power to which propensities are raised.
    strength
        The sum of each row's first ``M``, in units of payoff. By default 50 in the centipede, and
        50/256 of the highest payoff elsewhere.
    forgetting, initial, rescale
        As in `ErevRoth`.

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

    @override
    def weight(self, values: Value, period: Value) -> Value:
        return pow(values, self.exponent)

    @override
    def update(self, values: Value, outcome: Outcome) -> Value:
        kept = self.kept(values, 1 - self.forgetting) * values
        return self._floored(kept, values) + outcome.played * self.reward(outcome)

    @override
    def rest(self, values: Value, rounds: Value) -> Value:
        return self._floored(super().rest(values, rounds), values)

    def _floored(self, kept: Value, values: Value) -> Value:
        """Under a small exponent even a tiny propensity counts, so none is forgotten to 0."""
        if not self.forgetting:
            return values
        return maximum(kept, minimum(values, _NEGLIGIBLE_ENTRY * self.first_total))

    @override
    def defaults(self, player: Player) -> dict[str, Any]:
        return {"strength": RPS_STRENGTH * self.centipedes(player)}

    @override
    def check(self, player: Player) -> None:
        super().check(player)
        self.refuse_negative_payoffs(player)
