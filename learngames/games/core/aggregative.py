"""Games in which a payoff depends on the player's own action and the sum of the others'."""

from collections.abc import Sequence
from functools import cached_property
from typing import override

import numpy as np
from numpy.typing import NDArray

from learngames.games.core.game import Game, all_choose
from learngames.games.core.groups import Outcomes
from learngames.games.core.moves import Play
from learngames.games.core.prospects import Policies, Prospects
from learngames.ops import Value

MAX_TABLE = 20_000_000
BATCH_ENTRIES = 2**22


class AggregativeGame(Game):
    """All choose at once. A subclass gives `payoff` and `roles`, with one role of several seats.

    The metrics need only the distribution of the sum, so they stay quick with a hundred seats.
    """

    def payoff(self, seat: int, own: Value, others: Value) -> Value:
        """From the number of the seat's action, and the sum of the others' numbers."""
        raise NotImplementedError

    @property
    def seats_differ(self) -> bool:
        """Whether `payoff` depends on the seat."""
        return False

    @override
    def play(self, members: Sequence[Value]) -> Play:
        actions = yield from all_choose(len(self.seats))
        total = sum(actions)
        return [self.payoff(seat, own, total - own) for seat, own in enumerate(actions)]

    @override
    def prospects(self, policies: Policies) -> dict[str, Prospects]:
        if self.memory:
            return super().prospects(policies)
        ((role, policy),) = policies.items()
        values = self.against_others(policy, self._payoffs)[:, :, None]
        return {role: Prospects.of_one_move(policy, values, np.ones(policy.shape[:3]))}

    def against_others(
        self, policy: NDArray[np.float64], table: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """Each member's expectation of a `table` by (..., others' sum, own action)."""
        batches = -(-policy.shape[0] * policy.shape[1] * self._sums.size // BATCH_ENTRIES)
        return np.concatenate(
            [
                (self._sums.chances(batch[:, :, 0], others=True)[:, :, None] @ table)[:, :, 0]
                for batch in np.array_split(policy, batches)
            ]
        )

    @cached_property
    @override
    def payoff_ranges(self) -> dict[str, tuple[float, float]]:
        return {self.seats[0]: (float(self._payoffs.min()), float(self._payoffs.max()))}

    @override
    def check_parameters(self) -> None:
        if self.seats_differ and not self.fixed_partners:
            raise ValueError("players whose payoffs differ cannot form a population")
        (role,) = self.roles.values()
        entries = self._kinds * self._sums.size * role.actions
        if entries > MAX_TABLE:
            raise ValueError(
                f"{role.seats} players with {role.actions:,} actions need a table of {entries:,} "
                f"payoffs; the limit is {MAX_TABLE:,}"
            )

    @property
    def _kinds(self) -> int:
        return len(self.seats) if self.seats_differ else 1

    @cached_property
    def _sums(self) -> Outcomes:
        return Outcomes.of_sums(len(self.seats) - 1, self.numbering.actions[0])

    @cached_property
    def _payoffs(self) -> NDArray[np.float64]:
        """By (seat, others' sum, own action)."""
        others, own = np.indices((self._sums.size, self.numbering.actions[0]))
        return np.array([self.payoff(seat, own, others) for seat in range(self._kinds)], float)
