"""Hart and Mas-Colell's regret matching."""

from typing import Any, ClassVar, override

from learngames.agents.rule import Rule, TableKind
from learngames.agents.tracing.outcome import Outcome
from learngames.errors import InputError
from learngames.ops import Value, maximum, total, where
from learngames.parameters import Positive
from learngames.player import Player


class RegretMatching(Rule):
    """Switch from the last action to another with probability ``max(regret, 0) / inertia``.

    The regret is what the player would have gained a round, had it played the other action
    whenever it played the last one. The values are these regrets. The first action is random.
    When all follow the rule, the shares of the joint actions played approach the set of correlated
    equilibria (Hart and Mas-Colell 2000).

    Parameters
    ----------
    inertia
        In units of payoff. It must exceed the player's payoff range times the number of other
        actions, and is by default twice that product.

    Examples
    --------
    >>> import learngames as lg
    >>> agent = lg.Agent(RegretMatching(inertia=4), lg.Player("me", 1, 2))
    >>> action = agent.act(0)
    >>> agent.learn(0, forgone=[action, 1 - action])
    >>> float(agent.policy[0, action])
    0.75
    """

    name = "regret-matching"
    feedback = "forgone"
    keeps: ClassVar[dict[str, TableKind]] = {
        "gains": "per pair",
        "moves": "per row",
        "last": "last action",
    }

    inertia: Positive | None = None

    @override
    def weight(self, values: Value, period: Value, last: Value) -> Value:
        switch = where(last, 0.0, maximum(values, 0.0))
        return where(total(last) > 0, where(last, self.inertia - total(switch), switch), 1.0)

    @override
    def update(self, values: Value, outcome: Outcome, gains: Value, moves: Value) -> Value:
        gains = gains + (outcome.forgone - outcome.payoff)
        return {"values": gains * (1 / (moves + 1)), "gains": gains, "moves": moves + 1}

    @override
    def defaults(self, player: Player) -> dict[str, Any]:
        return {"inertia": 2 * player.payoff_scale() * max(player.actions - 1, 1)}

    @override
    def check(self, player: Player) -> None:
        least = (player.payoffs[1] - player.payoffs[0]) * (player.actions - 1)
        if self.inertia is not None and self.inertia <= least:
            raise InputError(
                f"inertia should be above {least:g} for {player.name}, its payoff range times the "
                f"number of other actions, or the chances to switch could exceed 1 "
                f"(got {self.inertia:g})"
            )
