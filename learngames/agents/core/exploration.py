"""Exploration that dies out on a schedule, and greedy choice with it."""

from typing import Any, override

from learngames.agents.rule import Rule
from learngames.ops import Value, among, exp, largest
from learngames.parameters import Probability
from learngames.player import Player

# Calvano et al.'s baseline, a decay of 4e-6 for 225 by 15 values, tries each value 74 times.
_DECAY_TIMES_ENTRIES = 4e-6 * 225 * 15


def default_decay(usual: float, player: Player) -> float:
    """The `usual` rate, or a slower one if a game's states would not all be explored."""
    entries = player.observations * player.actions
    return usual if player.stateless else min(usual, _DECAY_TIMES_ENTRIES / entries)


class EpsilonGreedy(Rule):
    """Choose any action with probability ``ε``, and otherwise one with the highest value."""

    epsilon: Probability = 1.0
    decay: Probability | None = None

    @override
    def weight(self, values: Value, period: Value) -> Value:
        return among(values == largest(values), self.epsilon * exp((1 - period) * self.decay))

    @override
    def defaults(self, player: Player) -> dict[str, Any]:
        return {"decay": default_decay(2e-5, player)}

    @property
    @override
    def settles(self) -> bool:
        return self.decay != 0 or self.epsilon == 0
