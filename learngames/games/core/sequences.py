"""A role's moves in sequence form."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from learngames.games.core.extensive_form import Role
from learngames.games.core.leaves import Leaves, Unscorable
from learngames.games.core.prospects import Prospects, conditional, likely


class Sequences:
    """A player's *sequence* is 0 before it has moved, and then 1 + the flat index of its last move.

    Where it matters who is who, `named` is the number of the role's members, and their sequences
    are numbered one member after the other. Otherwise it is 1, and they share the numbers.
    """

    def __init__(self, name: str, role: Role, named: int) -> None:
        self.name, self.role, self.named = name, role, named
        self.size = 1 + role.observations * role.actions
        # Both are kept at the sequence of each observation's first action.
        self._before = np.full(named * self.size, -1, np.int32)
        self._depth = np.zeros(named * self.size, np.int32)

    def follow(self, leaves: Leaves, seat: int) -> NDArray[np.int_]:
        """The seat's sequence at each leaf. It notes which sequence leads to each observation."""
        last = empty = leaves.members[seat] % self.named * self.size
        depth = np.zeros_like(last)
        for move, answer in leaves.choices():
            if move.seat == seat:
                first = empty + 1 + move.sees * self.role.actions
                reached = np.broadcast_to(move.reached, last.shape).astype(bool)
                depth += reached
                seen, earlier = first[reached], last[reached]
                self._before[seen] = np.where(self._before[seen] < 0, earlier, self._before[seen])
                self._depth[seen] = depth[reached]
                if (self._before[seen] != earlier).any():
                    raise Unscorable(
                        f"{self.name} forgets its own moves: give each of its moves observations "
                        "of its own, which tell its earlier actions apart"
                    )
                last = np.where(reached, first + answer, last)
        return last

    def plan(self, policy: NDArray[np.float64]) -> NDArray[np.float64]:
        """The chance that a member's own moves allow each sequence: (runs, members, sequences),
        or (runs, 1, all their sequences) if they are named."""
        runs, members = policy.shape[:2]
        plan = np.ones((runs, members, self.size))
        plan[..., 1:] = policy.reshape(runs, members, -1)
        plan = self._numbered(plan)
        for own, before in self._levels[1:]:
            plan[..., own] *= plan[..., before, None]
        return plan

    def prospects(
        self, plan: NDArray[np.float64], worth: NDArray[np.float64], reach: NDArray[np.float64]
    ) -> Prospects:
        """From the payoff and the chance of the leaves at which each sequence is the last, as far
        as chance and the others allow them: (runs, members, sequences). Both are used up."""
        payoff = (plan.reshape(worth.shape) * worth).sum(axis=-1)
        worths, reaches = self._numbered(worth), self._numbered(reach)
        for own, before in reversed(self._levels):
            np.add.at(worths, (..., before), worths[..., own].max(axis=-1))  # type: ignore[arg-type]
            np.add.at(reaches, (..., before), reaches[..., own[:, 0]])  # type: ignore[arg-type]
        shape = *worth.shape[:2], self.role.observations, self.role.actions
        joint, reach = worth[..., 1:].reshape(shape), reach[..., 1:].reshape(shape)
        before = self._before.reshape(self.named, -1)[:, 1 :: self.role.actions]
        on_path = likely(reach[..., 0] * plan[..., before].reshape(shape[:3]))
        return Prospects(payoff, worth[..., 0], conditional(joint, reach), on_path)

    def _numbered(self, by_member: NDArray[np.float64]) -> NDArray[np.float64]:
        return by_member.reshape(len(by_member), -1, self.named * self.size)

    @cached_property
    def _levels(self) -> list[tuple[NDArray[np.int_], NDArray[np.int32]]]:
        """For the first move, the second, ...: its observations' sequences, and those before."""
        firsts = (np.flatnonzero(self._depth == d) for d in range(1, self._depth.max() + 1))
        return [(f[:, None] + np.arange(self.role.actions), self._before[f]) for f in firsts]
