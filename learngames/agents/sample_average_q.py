"""Each action's mean payoff so far, with greedy choice and falling exploration."""

from typing import ClassVar, override

from learngames.agents.core.exploration import EpsilonGreedy
from learngames.agents.rule import TableKind, Uniforms
from learngames.agents.tracing.outcome import Outcome
from learngames.ops import Value, where
from learngames.player import Player


class SampleAverageQ(EpsilonGreedy):
    """Choose as `EpsilonGreedyQ` does, by ``Q(s, a) += (payoff - Q(s, a)) / count(s, a)``.

    An action that was never tried is valued at the player's highest payoff.

    Parameters
    ----------
    epsilon
        The first probability of choosing at random.
    decay
        The rate at which it falls. By default 2e-5, and less where there are many states.

    Examples
    --------
    >>> import learngames as lg
    >>> agent = lg.Agent(SampleAverageQ(), lg.Player("me", 1, 1, payoffs=(0, 10)))
    >>> for payoff in (1, 2, 6):
    ...     action = agent.act(0)
    ...     agent.learn(payoff)
    >>> agent.values.tolist()
    [[3.0]]
    """

    name = "sample-average-q"
    keeps: ClassVar[dict[str, TableKind]] = {"counts": "per action"}

    @override
    def update(self, values: Value, outcome: Outcome, counts: Value) -> Value:
        means = where(outcome.played, values + (outcome.payoff - values) / (counts + 1), values)
        return {"values": means, "counts": counts + outcome.played}

    @override
    def start(self, player: Player, uniforms: Uniforms) -> float:
        return player.payoffs[1]
