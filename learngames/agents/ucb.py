"""Upper confidence bounds."""

import math
from typing import Any, ClassVar, override

from learngames.agents.rule import Rule, TableKind
from learngames.agents.tracing.outcome import Outcome
from learngames.ops import Value, among, largest, log, maximum, sqrt, total, where
from learngames.parameters import NonNegative
from learngames.player import Player


class UCB(Rule):
    """Try each action once, then choose the highest ``mean + exploration * sqrt(log(n) / count)``.

    The values are the actions' mean payoffs, and ``n`` counts the moves at this observation. Ties
    are broken at random.

    Parameters
    ----------
    exploration
        In units of payoff. By default √2 times the payoff range, which is the rule UCB1 of Auer,
        Cesa-Bianchi and Fischer (2002).

    Examples
    --------
    >>> import learngames as lg
    >>> agent = lg.Agent(UCB(), lg.Player("me", observations=1, actions=2))
    >>> for payoff in (0.25, 0.75):
    ...     action = agent.act(0)
    ...     agent.learn(payoff)
    >>> agent.act(0) == action
    True
    """

    name = "ucb"
    keeps: ClassVar[dict[str, TableKind]] = {"counts": "per action"}

    exploration: NonNegative | None = None

    @override
    def weight(self, values: Value, period: Value, counts: Value) -> Value:
        bonus = self.exploration * sqrt(log(maximum(total(counts), 1)) / maximum(counts, 1))
        bounds = where(counts > 0, values + bonus, math.inf)
        return among(bounds == largest(bounds))

    @override
    def update(self, values: Value, outcome: Outcome, counts: Value) -> Value:
        means = where(outcome.played, values + (outcome.payoff - values) / (counts + 1), values)
        return {"values": means, "counts": counts + outcome.played}

    @override
    def defaults(self, player: Player) -> dict[str, Any]:
        return {"exploration": math.sqrt(2) * player.payoff_scale()}
