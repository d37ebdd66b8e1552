"""The centipede game of Nagel and Tang (1998)."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, override

import numpy as np
from numpy.typing import NDArray

from learngames.games.core.game import Role, table
from learngames.games.core.moves import Choice, Move, Play
from learngames.games.core.prospects import Policies, expectation, mix
from learngames.games.core.sequential import SequentialGame
from learngames.ops import Value, minimum

NODES = 12
TURNS = NODES // 2
PAYOFFS = (
    (4, 2, 8, 3, 16, 6, 32, 11, 64, 22, 128, 44, 256),
    (1, 5, 2, 11, 4, 22, 8, 45, 16, 90, 32, 180, 64),
)
PASS = 1


class Centipede(SequentialGame):
    """Two players take turns to take (action 0) or pass (1), at 12 nodes with growing payoffs.

    Parameters
    ----------
    strategy_method
        Each player chooses the first of its six nodes at which to take, or (action 6) never to.
    laboratory
        Changes nothing: the experiment had these 12 nodes.

    Examples
    --------
    >>> Centipede(strategy_method=True).labels["second"]
    [2, 4, 6, 8, 10, 12, 14]
    """

    name = "centipede"

    @cached_property
    @override
    def roles(self) -> dict[str, Role]:
        role = Role(1, TURNS + 1, grid=(TURNS + 1,)) if self.strategy_method else Role(TURNS, 2)
        return {"first": role, "second": role}

    @property
    @override
    def published_setting(self) -> str | None:
        return "centipede"

    @table
    def payoffs(self) -> NDArray[np.float64]:
        """By (seat, number of passes)."""
        return np.array(PAYOFFS, float)

    @override
    def play(self, members: Sequence[Value]) -> Play:
        if self.strategy_method:
            first = yield Choice(0)
            second = yield Choice(1)
            passes = minimum(2 * first, 2 * second + 1)
        else:
            passes, going_on = 0, True
            for node in range(NODES):
                action = yield Choice(node % 2, sees=node // 2, reached=going_on)
                passes, going_on = passes + action, action == PASS
        return self.payoffs[0, passes], self.payoffs[1, passes]

    @property
    @override
    def labels(self) -> dict[str, list[Any]]:
        """A plan is named by the node at which it takes; 13 and 14 stand for never."""
        if self.strategy_method:
            return {"first": list(range(1, NODES + 2, 2)), "second": list(range(2, NODES + 3, 2))}
        return {role: ["take", "pass"] for role in self.roles}

    @cached_property
    @override
    def plans(self) -> dict[str, NDArray[np.int_]]:
        return dict.fromkeys(self.roles, np.tri(TURNS + 1, TURNS, -1, int))

    def plan_probabilities(self, role: str, policies: Policies) -> NDArray[np.float64]:
        """For each run and member, how likely each of the seven plans is to be followed."""
        policy = policies[role]
        if self.strategy_method:
            return policy[:, :, 0]
        certain = np.ones((*policy.shape[:2], 1))
        passed_so_far = np.concatenate([certain, policy[..., PASS].cumprod(axis=-1)], axis=-1)
        return passed_so_far * np.concatenate([policy[..., 1 - PASS], certain], axis=-1)

    @override
    def measures(self, policies: Policies) -> dict[str, NDArray[Any]]:
        plans = {role: self.plan_probabilities(role, policies) for role in self.roles}
        turns = np.arange(TURNS + 1)
        nodes = 1.0 + np.minimum(2 * turns, 2 * turns[:, None] + 1)
        by_own_plan = mix(self.partners("first"), plans["second"]) @ nodes
        columns = {"stopping_node": expectation(plans["first"], by_own_plan)}
        columns |= {f"strategy_{role}": expectation(p, turns + 1) for role, p in plans.items()}
        columns |= {f"p_take_at_once_{role}": p[..., 0] for role, p in plans.items()}
        return {name: by_member.mean(axis=1) for name, by_member in columns.items()}

    @override
    def describe(self, move: Move, answer: int) -> str:
        assert isinstance(move, Choice)
        if not self.strategy_method:
            verb = "passes" if answer == PASS else "takes"
            return f"{verb} at node {2 * move.sees + move.seat + 1}"
        node = 2 * answer + move.seat + 1
        return f"will take at node {node}" if node <= NODES else "will always pass"
