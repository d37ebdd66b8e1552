"""Q-learning without memory, with logit choice at a falling temperature."""

from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from learngames.agents.rule import Rule, Uniforms, given_table
from learngames.agents.tracing.outcome import Outcome
from learngames.errors import InputError
from learngames.ops import Value, exp, log, softmax
from learngames.parameters import Matrix, NonNegative, Probability
from learngames.player import Player

_LARGEST_VALUE = 1e30


class QLearning(Rule):
    """``Q(s, a) += learning_rate * (payoff - Q(s, a))``. A subclass says how actions are chosen.

    Parameters
    ----------
    initial
        "random" draws each first value uniformly between the player's baseline payoff and its
        highest: in cheap talk, between its babbling payoff and 0. "babbling" puts all at the
        baseline, and "zero" at 0. A table gives them outright.
    """

    float_type = np.float32

    learning_rate: Annotated[float, Field(gt=0, le=1)] = 0.1
    initial: Literal["random", "zero", "babbling"] | Matrix | tuple[float, ...] = "random"

    def update(self, values: Value, outcome: Outcome) -> Value:
        return values + outcome.played * (self.learning_rate * (outcome.payoff - values))

    def start(self, player: Player, uniforms: Uniforms) -> NDArray[np.float64] | float:
        baseline, highest = player.initial_range
        if self.initial == "random":
            return baseline + (highest - baseline) * uniforms()
        if isinstance(self.initial, tuple):
            return given_table("initial", self.initial, player)
        return baseline if self.initial == "babbling" else 0.0

    def check(self, player: Player) -> None:
        first = self.start(player, lambda: np.zeros(1))
        if max(np.abs(first).max(), *np.abs(player.payoffs)) > _LARGEST_VALUE:
            raise InputError(f"payoffs and initial values should lie within ±{_LARGEST_VALUE:g}")


class SoftmaxQ(QLearning):
    """Choose in proportion to ``exp(Q / τ)``, with ``τ = temperature * exp(-decay * (t - 1))``.

    The defaults are those of Condorelli and Furlan (2024), *Cheap Talking Algorithms*. At
    temperature 0 the choice is uniform among the maxima.
    """

    name = "softmax-q"

    temperature: NonNegative = 0.1
    decay: Probability = 5e-6

    def weight(self, values: Value, period: Value) -> Value:
        return softmax(values, precision=exp(self.decay * (period - 1) - log(self.temperature)))

    @property
    def settles(self) -> bool:
        return self.decay > 0
