"""A rational player: it knows the other's current policy, and replies best."""

from learngames.agents.rule import Rule
from learngames.agents.tracing.outcome import Outcome
from learngames.ops import Value, largest, where

TIE_TOLERANCE = 1e-10


class BestResponse(Rule):
    """Choose uniformly among the actions that pay most against the other's current policy.

    As a receiver it follows Bayes' rule after any message that may be sent, however rarely, and
    replies to the prior after one that is never sent. Its reported policy answers the other's
    final one. The game must have just two players, who each move once.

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

    def weight(self, values: Value, period: Value) -> Value:
        best = largest(values)
        return where(values >= best - TIE_TOLERANCE * (1 + abs(best)), 1.0, 0.0)

    def update(self, values: Value, outcome: Outcome) -> Value:
        return values

    @property
    def settles(self) -> bool:
        return True
