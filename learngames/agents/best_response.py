"""A rational player: it knows the other's current policy, and replies best."""

from typing import Any, override

from learngames.agents.rule import Rule
from learngames.agents.tracing.outcome import Outcome
from learngames.ops import Value, among, largest
from learngames.parameters import NonNegative
from learngames.player import Player

_ROUNDING = 1e-13  # more than the relative error of an expected payoff


class BestResponse(Rule):
    """Choose uniformly among the actions that pay most against the other's current policy.

    As a receiver it follows Bayes' rule after any message that may be sent, however rarely, and
    replies to the prior after one that is never sent. Its reported policy answers the other's
    final one. The game must have just two players, who each move once.

    Parameters
    ----------
    tolerance
        Actions that pay within this of the best are tied. By default 1e-10 of the payoff range.

    Examples
    --------
    >>> import learngames as lg
    >>> sender = [[1, 0, 0], [1, 0, 0], [0, 1, 0]]
    >>> agents = {"sender": sender, "receiver": lg.BestResponse()}
    >>> game = lg.CheapTalk(n_states=3)
    >>> (lg.simulate(game, agents).policies["receiver"][0] @ game.actions).tolist()
    [0.25, 1.0, 0.5]
    """

    name = "best-response"
    feedback = "values"
    version = 1

    tolerance: NonNegative | None = None

    @override
    def weight(self, values: Value, period: Value) -> Value:
        best = largest(values)
        return among(values >= best - (_ROUNDING * abs(best) + self.tolerance))

    @override
    def update(self, values: Value, outcome: Outcome) -> Value:
        return values

    @override
    def defaults(self, player: Player) -> dict[str, Any]:
        return {"tolerance": 1e-10 * player.payoff_scale()}

    @property
    @override
    def settles(self) -> bool:
        return True
