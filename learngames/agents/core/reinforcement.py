"""What the reinforcement rules share: how they start, what they are paid, and how they forget."""

from typing import Annotated, Literal, override

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from learngames.agents.rule import Rule, Uniforms, given_table
from learngames.agents.tracing.outcome import Outcome
from learngames.errors import InputError
from learngames.ops import Value, maximum, pow, total, where
from learngames.parameters import Matrix
from learngames.player import Player

LARGEST = 1e30
"""Payoffs stay within this, and strengths within its square, far from overflow and underflow."""

RPS_STRENGTH = 50.0
"""Nagel and Tang's sum of first propensities in the centipede."""

_CENTIPEDE_HIGHEST = 256
_LEAST_KEPT = 1e-50
_NEGLIGIBLE_ROW = 1e-100  # times the strength

Strength = Annotated[float, Field(ge=LARGEST**-2, le=LARGEST**2)]
Forgetting = Annotated[float, Field(ge=0, lt=1)]


class Reinforcement(Rule):
    """A rule that strengthens the played action by its payoff.

    Parameters
    ----------
    initial
        The first shares of the actions: "uniform", "random" (in proportion to uniform random
        numbers), or in proportion to a table, with one row or a row for each observation.
    rescale
        Learn from payoffs with the game's payoff range mapped onto [0, 1].
    """

    initial: Literal["uniform", "random"] | Matrix | tuple[float, ...] = "uniform"
    rescale: bool = False

    def reward(self, outcome: Outcome) -> Value:
        """The payoff that is learnt from."""
        return outcome.rescaled(outcome.payoff) if self.rescale else outcome.payoff

    def reward_scale(self, player: Player) -> float:
        """The range of what is learnt from, counted from 0."""
        return 1.0 if self.rescale else player.payoff_scale(from_zero=True)

    def first_shares(self, player: Player, uniforms: Uniforms) -> NDArray[np.float64]:
        """Rows that sum to 1."""
        if isinstance(self.initial, tuple):
            table = given_table("initial", self.initial, player)
            return normalised(table / table.max(axis=-1, keepdims=True))
        return normalised(uniforms() if self.initial == "random" else np.ones(player.actions))

    @override
    def check(self, player: Player) -> None:
        if isinstance(self.initial, tuple):
            table = given_table("initial", self.initial, player)
            if table.min() < 0 or not table.any(axis=-1).all():
                raise InputError(
                    f"initial should have no negative entry and no row of zeros for {player.name}"
                )
        if np.abs(player.game_payoffs if self.rescale else player.payoffs).max() > LARGEST:
            raise InputError(f"{player.name}'s payoffs should lie within ±{LARGEST:g}")
        (low, high), (lowest, highest) = player.payoffs, player.game_payoffs
        if self.rescale and not lowest <= low <= high <= highest:
            raise InputError(
                f"rescale maps game_payoffs, {lowest:g} to {highest:g}, onto [0, 1], but "
                f"{player.name}'s payoffs run from {low:g} to {high:g}"
            )

    def refuse_negative_payoffs(self, player: Player) -> None:
        if player.payoffs[0] < 0 and not self.rescale:
            raise InputError(
                f"{type(self).__name__} cannot learn from negative payoffs, and {player.name} can "
                f"get {player.payoffs[0]:g}: use rescale=True, which maps payoffs onto [0, 1]"
            )


class Propensities(Reinforcement):
    """A rule that adds payoffs up.

    Parameters
    ----------
    strength
        The sum of each row's first propensities.
    forgetting
        The share of every propensity that is lost in each round.
    """

    version = 1

    strength: Strength | None = None
    forgetting: Forgetting = 0.0

    @override
    def rest(self, values: Value, rounds: Value) -> Value:
        if not self.forgetting:
            return values
        return self.kept(values, maximum(pow(1 - self.forgetting, rounds), _LEAST_KEPT)) * values

    def kept(self, values: Value, share: Value) -> Value:
        """The `share` of a row that is kept. A negligible row is kept whole, for its ratios."""
        if not self.forgetting:
            return 1.0
        return where(total(values) > _NEGLIGIBLE_ROW * self.first_total, share, 1.0)

    @property
    def first_total(self) -> Value:
        """The `strength` in force."""
        return self.strength

    def centipedes(self, player: Player) -> float:
        """The size of the payoffs beside those for which Nagel and Tang's estimates hold."""
        if player.published_setting == "centipede" and not self.rescale:
            return 1.0
        return self.reward_scale(player) / _CENTIPEDE_HIGHEST

    @override
    def start(self, player: Player, uniforms: Uniforms) -> NDArray[np.float64]:
        return self.first_total * self.first_shares(player, uniforms)


def normalised(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    return rows / rows.sum(axis=-1, keepdims=True)
