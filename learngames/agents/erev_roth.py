"""Roth and Erev's reinforcement learning."""

from typing import Annotated, Any, Literal, Self, override

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from learngames.agents.core.reinforcement import RPS_STRENGTH, Propensities, Strength, normalised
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
        The sum of each row's first propensities, in units of payoff. By default 10 times the
        highest payoff, and 10 in the simplified bargaining games. "rps" is the default of `rps`.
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

    strength: Strength | Literal["rps"] | None = None  # type: ignore[assignment]
    cutoff: Annotated[float, Field(ge=0, lt=1)] = 0.0
    experimentation: Probability = 0.0

    @override
    def weight(self, values: Value, period: Value) -> Value:
        return values

    @override
    def update(self, values: Value, outcome: Outcome) -> Value:
        reinforced = values + outcome.spread(self.reward(outcome), self.experimentation)
        return self.kept(values, 1 - self.forgetting) * self.cut_off(reinforced)

    def cut_off(self, values: Value) -> Value:
        return where(values < self.cutoff * total(values), 0.0, values) if self.cutoff else values

    @override
    def first_shares(self, player: Player, uniforms: Uniforms) -> NDArray[np.float64]:
        return normalised(self.cut_off(super().first_shares(player, uniforms)))

    @override
    def defaults(self, player: Player) -> dict[str, Any]:
        published = player.published_setting == "bargaining"
        return {"strength": 10 * (1.0 if published else self.reward_scale(player))}

    @override
    def for_player(self, player: Player) -> Self:
        if self.strength != "rps":
            return super().for_player(player)
        return self.replace(strength=RPS_STRENGTH * self.centipedes(player) * (1 - self.forgetting))

    @override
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
    def rps(
        cls,
        forgetting: float = 0.1,
        strength: float | None = None,
        *,
        cutoff: float = 0.0,
        experimentation: float = 0.0,
        initial: Any = "uniform",
        rescale: bool = False,
    ) -> Self:
        """Nagel and Tang's relative payoff sum, ``M = q M + payoff``, with ``q = 1 - forgetting``.

        It forgets before it adds the payoff, and this class afterwards. Propensities of ``q M``
        make up for that exactly. `strength` is the sum of the first ``M``: by default 50 in the
        centipede, and in proportion to the highest payoff elsewhere.

        >>> ErevRoth.rps(strength=50) == ErevRoth(strength=45, forgetting=0.1)
        True
        """
        rule = cls(
            forgetting=forgetting,
            strength=strength,
            cutoff=cutoff,
            experimentation=experimentation,
            initial=initial,
            rescale=rescale,
        )
        unset = rule.strength in (None, "rps")
        return rule.replace(strength="rps" if unset else rule.first_total * (1 - rule.forgetting))
