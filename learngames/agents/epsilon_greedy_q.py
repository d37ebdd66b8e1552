"""Q-learning with greedy choice and falling exploration."""

from typing import override

from learngames.agents.core.q_learning import QLearning
from learngames.ops import Value, exp, largest, total, where
from learngames.parameters import Probability


class EpsilonGreedyQ(QLearning):
    """Choose any action with probability ``ε``, and otherwise one with the highest Q-value.

    Both choices are uniform, and ``ε = epsilon * exp(-decay * (t - 1))``.

    Parameters
    ----------
    epsilon
        The first ε.
    decay
        The rate at which ε falls.
    learning_rate, initial, discount
        As in `SoftmaxQ`.

    Examples
    --------
    >>> import learngames as lg
    >>> rule = lg.EpsilonGreedyQ(epsilon=0.2, initial=[0, 1])
    >>> lg.Agent(rule, lg.Player("chooser", observations=1, actions=2)).policy.round(6).tolist()
    [[0.1, 0.9]]
    """

    name = "epsilon-greedy-q"

    epsilon: Probability = 1.0
    decay: Probability = 2e-5

    @override
    def weight(self, values: Value, period: Value) -> Value:
        epsilon = self.epsilon * exp(-self.decay * (period - 1))
        greedy = where(values == largest(values), 1.0, 0.0)
        return greedy * (1 - epsilon) + total(greedy) * (epsilon / len(values))

    @property
    @override
    def settles(self) -> bool:
        return self.decay > 0 or self.epsilon == 0
