"""What the Q-learning rules share: their first values and their update."""

from typing import Annotated, Any, Literal, override

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from learngames.agents.rule import Rule, Uniforms, given_table
from learngames.agents.tracing.outcome import Outcome
from learngames.errors import InputError
from learngames.ops import Value, largest
from learngames.parameters import Matrix
from learngames.player import Player

_LARGEST_VALUE = 1e30
_FLOAT32_ROUNDING = 2.0**-24
_TOLERATED_STALL = 2.0**-15  # of the payoff range


class QLearning(Rule):
    """``Q(s, a) += learning_rate * (payoff + discount * max Q(s', .) - Q(s, a))``.

    A subclass says how actions are chosen.
    """

    version = 1
    float_type = np.float32
    looks_ahead = True

    learning_rate: Annotated[float, Field(gt=0, le=1)] = 0.1
    initial: Literal["random", "expected", "zero", "babbling"] | Matrix | tuple[float, ...] = (
        "random"
    )
    discount: Annotated[float, Field(ge=0, lt=1)] = 0.0

    @override
    def update(self, values: Value, outcome: Outcome) -> Value:
        target = outcome.payoff
        if self.discount:
            target = target + self.discount * largest(outcome.next_values)
        return values + outcome.played * (self.learning_rate * (target - values))

    @override
    def start(self, player: Player, uniforms: Uniforms) -> NDArray[np.float64] | float:
        baseline, highest = player.initial_range
        match self.initial:
            case "random":
                # A hopeful future, the same for all, so that no action starts too low to be tried.
                future = self.discount * highest / (1 - self.discount)
                return baseline + (highest - baseline) * uniforms() + future
            case "expected":
                if player.random_play_values is None:
                    raise InputError(
                        f'initial="expected" needs what {player.name}\'s actions pay against '
                        "random play, which only a game's own players know"
                    )
                return player.random_play_values() / (1 - self.discount)
            case "babbling":
                return baseline / (1 - self.discount)
            case "zero":
                return 0.0
            case table:
                return given_table("initial", table, player)

    @override
    def check(self, player: Player) -> None:
        first = self.start(player, lambda: np.zeros(1))
        if max(np.abs(first).max(), *np.abs(player.payoffs)) > _LARGEST_VALUE:
            raise InputError(f"payoffs and initial values should lie within ±{_LARGEST_VALUE:g}")

    @override
    def dtype(self, player: Player) -> np.dtype[Any]:
        """Float64 where a step could be lost to rounding while a value is still visibly off."""
        size = max(map(abs, player.payoffs)) / (1 - self.discount)
        scale = (player.payoffs[1] - player.payoffs[0]) or player.payoff_scale()
        stalls = _FLOAT32_ROUNDING * size > _TOLERATED_STALL * scale * self.learning_rate
        return np.dtype(np.float64) if stalls else super().dtype(player)
