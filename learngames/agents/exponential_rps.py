"""Nagel and Tang's relative payoff sum, with logit choice."""

from learngames.agents.core.forgetting import forget
from learngames.agents.core.reinforcement import Forgetting, Propensities, Strength
from learngames.agents.tracing.outcome import Outcome
from learngames.ops import Value, softmax
from learngames.parameters import NonNegative


class ExponentialRPS(Propensities):
    """Choose in proportion to ``exp(precision * M)``, where ``M = (1 - forgetting) M + payoff``.

    Only the played action gets the payoff, which may be negative. The defaults are Nagel and
    Tang's (1998) estimates for the centipede game. `strength`, `initial` and `rescale` are as in
    `ErevRoth`.

    Examples
    --------
    >>> import learngames as lg
    >>> rule = ExponentialRPS(precision=1, strength=1, initial=[0, 1])
    >>> lg.Agent(rule, lg.Player("me", 1, 2)).policy.round(3).tolist()
    [[0.269, 0.731]]
    """

    name = "exponential-rps"

    precision: NonNegative = 0.018
    forgetting: Forgetting = 0.15
    strength: Strength = 50.0

    def weight(self, values: Value, period: Value) -> Value:
        return softmax(values, self.precision)

    def update(self, values: Value, outcome: Outcome) -> Value:
        return self.forget(values, kept=1 - self.forgetting) + outcome.played * self.reward(outcome)

    def forget(self, values: Value, kept: Value) -> Value:
        return forget(values, kept, signed=True) if self.forgetting else values
