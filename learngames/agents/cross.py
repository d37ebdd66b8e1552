"""Cross's learning rule, as studied by Börgers and Sarin."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from learngames.agents.core.reinforcement import Reinforcement
from learngames.agents.rule import Uniforms
from learngames.agents.tracing.outcome import Outcome
from learngames.errors import InputError
from learngames.ops import Value
from learngames.player import Player


class Cross(Reinforcement):
    """Move the probabilities towards the played action: ``p = (1 - x) p + x * played``.

    ``x = step * payoff`` must lie in [0, 1]. The expected motion is the replicator dynamic.

    Parameters
    ----------
    initial
        "uniform", "random", or a table to which the first probabilities are in proportion.
    rescale
        Learn from payoffs with the game's payoff range mapped onto [0, 1].

    Examples
    --------
    >>> import learngames as lg
    >>> agent = lg.Agent(Cross(step=0.5), lg.Player("me", 1, 2))
    >>> action = agent.act(0)
    >>> agent.learn(1.0)
    >>> float(agent.policy[0, action])
    0.75
    """

    name = "cross"

    step: Annotated[float, Field(gt=0, le=1)] = 1.0

    def weight(self, values: Value, period: Value) -> Value:
        return values

    def update(self, values: Value, outcome: Outcome) -> Value:
        x = self.step * self.reward(outcome)
        return (1 - x) * values + outcome.played * x

    def start(self, player: Player, uniforms: Uniforms) -> NDArray[np.float64]:
        return self.first_shares(player, uniforms)

    def check(self, player: Player) -> None:
        super().check(player)
        self.refuse_negative_payoffs(player)
        highest = player.payoffs[1]
        if self.step * highest > 1 and not self.rescale:
            raise InputError(
                f"Cross needs step * payoff to be at most 1, and {player.name} can get "
                f"{highest:g}: use rescale=True, which maps payoffs onto [0, 1], or a smaller step"
            )
