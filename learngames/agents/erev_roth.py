"""Roth and Erev's reinforcement learning."""

from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from learngames.agents.core.reinforcement import Propensities, normalised
from learngames.agents.rule import Uniforms
from learngames.agents.tracing.outcome import Outcome
from learngames.errors import InputError
from learngames.ops import Value, total, where
from learngames.parameters import Probability
from learngames.player import Player

_ROUNDING = 1e-9  # more than the relative error of a row's total


class ErevRoth(Propensities):
    """Choose in proportion to propensities; the played action's propensity grows by the payoff.

    Parameters
    ----------
    strength
        The sum of each row's first propensities.
    cutoff
        An action whose probability is below this loses its propensity.
    experimentation
        The share of the payoff that goes to the played action's neighbours instead.
    forgetting
        The share of every propensity that is lost at the end of each round.
    initial
        "uniform", "random", or a table to which the first propensities are in proportion.
    rescale
        Learn from payoffs with the game's payoff range mapped onto [0, 1].

    Examples
    --------
    >>> import learngames as lg
    >>> agent = lg.Agent(ErevRoth(strength=4, initial=[1, 0]), lg.Player("me", 1, 2))
    >>> agent.act(0)
    0
    >>> agent.learn(0.5)
    >>> agent.values.tolist()
    [[4.5, 0.0]]
    """

    name = "erev-roth"

    cutoff: Annotated[float, Field(ge=0, lt=1)] = 0.0
    experimentation: Probability = 0.0

    def weight(self, values: Value, period: Value) -> Value:
        return values

    def update(self, values: Value, outcome: Outcome) -> Value:
        reinforced = values + outcome.spread(self.reward(outcome), self.experimentation)
        return self.forget(self.cut_off(reinforced), kept=1 - self.forgetting)

    def cut_off(self, values: Value) -> Value:
        return where(values < self.cutoff * total(values), 0.0, values) if self.cutoff else values

    def first_shares(self, player: Player, uniforms: Uniforms) -> NDArray[np.float64]:
        return normalised(self.cut_off(super().first_shares(player, uniforms)))

    def check(self, player: Player) -> None:
        super().check(player)
        self.refuse_negative_payoffs(player)
        # Below this bound the largest propensity, which is at least the mean, is never cut.
        if self.cutoff * player.actions > 1 - _ROUNDING:
            raise InputError(
                f"cutoff should be below 1/{player.actions} = {1 / player.actions:.4g}, or it "
                f"could remove all {player.actions} of {player.name}'s actions (got {self.cutoff})"
            )

    @classmethod
    def rps(cls, forgetting: float = 0.1, strength: float = 50.0, **others: Any) -> Self:
        """Nagel and Tang's relative payoff sum, ``M = q M + payoff``, with ``q = 1 - forgetting``.

        It forgets before it adds the payoff, and this class afterwards. Propensities of ``q M``
        make up for that exactly.

        >>> ErevRoth.rps() == ErevRoth(strength=45, forgetting=0.1)
        True
        """
        rule = cls(forgetting=forgetting, strength=strength, **others)
        return rule.replace(strength=rule.strength * (1 - rule.forgetting))
