"""Cross's learning rule, as studied by Börgers and Sarin."""

from typing import Any, override

import numpy as np
from numpy.typing import NDArray

from learngames.agents.core.reinforcement import Reinforcement
from learngames.agents.rule import Uniforms
from learngames.agents.tracing.outcome import Outcome
from learngames.errors import InputError
from learngames.ops import Value
from learngames.parameters import Positive
from learngames.player import Player


class Cross(Reinforcement):
    """Move the probabilities towards the played action: ``p = (1 - x) p + x * played``.

    ``x = step * payoff`` must lie in [0, 1]. The expected motion is the replicator dynamic.

    Parameters
    ----------
    step
        In units of 1 / payoff. By default 1 over the highest payoff, which makes that ``x = 1``.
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
    version = 1

    step: Positive | None = None

    @override
    def weight(self, values: Value, period: Value) -> Value:
        return values

    @override
    def update(self, values: Value, outcome: Outcome) -> Value:
        x = self.step * self.reward(outcome)
        return (1 - x) * values + outcome.played * x

    @override
    def start(self, player: Player, uniforms: Uniforms) -> NDArray[np.float64]:
        return self.first_shares(player, uniforms)

    @override
    def defaults(self, player: Player) -> dict[str, Any]:
        return {"step": 1 / self.reward_scale(player)}

    @override
    def check(self, player: Player) -> None:
        super().check(player)
        self.refuse_negative_payoffs(player)
        step, highest = self.step or 0, player.payoffs[1]
        if self.rescale and step > 1:
            raise InputError(f"with rescale=True, Cross's step should be at most 1 (got {step:g})")
        if not self.rescale and step * highest > 1:
            raise InputError(
                f"Cross needs step * payoff to be at most 1, and {player.name} can get "
                f"{highest:g}: use rescale=True, which maps payoffs onto [0, 1], or a smaller step"
            )
