"""Q-learning with greedy choice and falling exploration."""

from learngames.agents.core.exploration import EpsilonGreedy
from learngames.agents.core.q_learning import QLearning


class EpsilonGreedyQ(EpsilonGreedy, QLearning):
    """Choose any action with probability ``ε``, and otherwise one with the highest Q-value.

    Both choices are uniform, and ``ε = epsilon * exp(-decay * (t - 1))``.

    Parameters
    ----------
    epsilon
        The first ε.
    decay
        The rate at which ε falls. By default 2e-5, and less where there are many states.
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
