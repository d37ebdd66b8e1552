"""What the reinforcement rules share: how they start, what they are paid, and how they forget."""

from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from learngames.agents.core.forgetting import forget
from learngames.agents.rule import Rule, Uniforms, given_table
from learngames.agents.tracing.outcome import Outcome
from learngames.errors import InputError
from learngames.ops import Value, pow
from learngames.parameters import Matrix
from learngames.player import Player

LARGEST = 1e30
"""Payoffs and strengths stay within this, far from both overflow and the guards of `forget`."""

Strength = Annotated[float, Field(ge=1 / LARGEST, le=LARGEST)]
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

    def first_shares(self, player: Player, uniforms: Uniforms) -> NDArray[np.float64]:
        """Rows that sum to 1."""
        if isinstance(self.initial, tuple):
            table = given_table("initial", self.initial, player)
            return normalised(table / table.max(axis=-1, keepdims=True))
        return normalised(uniforms() if self.initial == "random" else np.ones(player.actions))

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

    strength: Strength = 10.0
    forgetting: Forgetting = 0.0

    def rest(self, values: Value, rounds: Value) -> Value:
        if not self.forgetting:
            return values
        return self.forget(values, kept=pow(1 - self.forgetting, rounds))

    def forget(self, values: Value, kept: Value) -> Value:
        """`kept * values`."""
        return forget(values, kept) if self.forgetting else values

    def start(self, player: Player, uniforms: Uniforms) -> NDArray[np.float64]:
        return self.strength * self.first_shares(player, uniforms)


def normalised(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    return rows / rows.sum(axis=-1, keepdims=True)
