"""Q-learning with logit choice at a falling temperature."""

import math
from typing import Any, override

from learngames.agents.core.exploration import default_decay
from learngames.agents.core.q_learning import QLearning
from learngames.ops import Value, exp, softmax
from learngames.parameters import NonNegative, Probability
from learngames.player import Player


class SoftmaxQ(QLearning):
    """Choose in proportion to ``exp(Q / τ)``, with ``τ = temperature * exp(-decay * (t - 1))``.

    Then ``Q(s, a) += learning_rate * (payoff + discount * max Q(s', .) - Q(s, a))``. In cheap talk
    the defaults are those of Condorelli and Furlan (2024), *Cheap Talking Algorithms*.

    Parameters
    ----------
    learning_rate
        The share of the way to its target that a value moves.
    initial
        "random" draws each first value uniformly between the player's baseline payoff and its
        highest: in cheap talk, between its babbling payoff and 0. "babbling" puts all at the
        baseline, and "expected" each at its payoff against random play. With a discount, "random"
        adds the highest payoff for all later rounds, and the other two are divided by
        ``1 - discount``. "zero" puts all at 0, and a table gives them outright.
    discount
        The weight of the next round. It needs a game with memory or another state.
    temperature
        The first τ, in units of payoff. By default 0.1 times the payoff range, and 0.1 in cheap
        talk. At 0 the choice is uniform among the maxima.
    decay
        The rate at which τ falls. By default 5e-6, and less where there are many states.
    """

    name = "softmax-q"

    temperature: NonNegative | None = None
    decay: Probability | None = None

    @override
    def weight(self, values: Value, period: Value) -> Value:
        if not self.temperature:
            return softmax(values, precision=math.inf)
        return softmax(values, exp((period - 1) * self.decay) * (1 / self.temperature))

    @override
    def defaults(self, player: Player) -> dict[str, Any]:
        published = player.published_setting == "cheap-talk"
        scale = 1.0 if published else player.payoff_scale()
        return {"temperature": 0.1 * scale, "decay": default_decay(5e-6, player)}

    @property
    @override
    def settles(self) -> bool:
        return self.decay != 0
