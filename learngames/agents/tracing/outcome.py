"""What a rule learns from."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from learngames.agents.tracing.writing import Move, Unplayed
from learngames.ops import Value, where
from learngames.simd.lanes import Lanes
from learngames.simd.rows import Row


@dataclass
class Outcome:
    """One move's result, as `Rule.update` gets it.

    Attributes
    ----------
    payoff
        The player's payoff in the round.
    period
        How many rounds the player has taken part in, this one included.
    played
        A row of conditions, true for the action taken.
    """

    payoff: Value
    period: Value
    played: Row
    _move: Move
    _grid: tuple[int, ...] | None
    _unit_scale: tuple[Value, Value]
    _forgone: Callable[[], Row] | None
    _next_values: Callable[[], Row] | None

    def rescaled(self, payoff: Value) -> Value:
        """A payoff with the game's payoff range mapped onto [0, 1]."""
        lowest, span = self._unit_scale
        if isinstance(payoff, Row):  # one slow division, and not one for each action
            return (payoff - lowest) * (1 / span)
        return (payoff - lowest) / span

    @property
    def forgone(self) -> Row:
        """What each action would have paid against the others' actual moves."""
        if self._forgone is None:
            raise TypeError('a rule that uses outcome.forgone must declare feedback = "forgone"')
        return self._forgone()

    @property
    def next_values(self) -> Row:
        """The values at the player's next observation, before this update; 0 at discount 0."""
        if self._next_values is None:
            raise TypeError("a rule that uses outcome.next_values must declare looks_ahead = True")
        return self._next_values()

    def spread(self, amount: Value, share: Value) -> Value:
        """A row that gives `share` of the amount to the played action's neighbours, in equal
        parts, and the rest to the played action.

        On a grid, the part of a neighbour beyond the edge stays with the played action. Where
        actions have no order, all others are neighbours.
        """
        program, size, action = self.played.program, self.played.size, self._move.action
        if size == 1 or not (isinstance(share, Lanes) or share):
            return self.played * amount
        if self._grid is None:
            return where(self.played, amount * (1 - share), amount * (share / (size - 1)))
        steps = grid_steps(self._grid)

        def is_neighbour(index: Any) -> Value:
            if isinstance(index, Unplayed):
                return not index.far and is_neighbour(index.index)
            found = False
            for step in steps:
                found = found | step.leads_on(index) & self._move.is_at(index + step.offset)
            return found

        part = amount * (share / len(steps))
        kept = amount - part * sum(step.leads_on(action) for step in steps)
        return self.played * kept + Row(program, size, is_neighbour) * part


class Step(NamedTuple):
    """A step along one axis of a grid of actions, which adds `offset` to an action's number."""

    offset: int
    length: int
    size: int

    def leads_on(self, action: Value) -> Value:
        """Whether the step stays on the grid."""
        place = action if self.length == self.size else action // abs(self.offset) % self.length
        return place != (0 if self.offset < 0 else self.length - 1)

    def taken_from(self, action: Value) -> Value:
        """The neighbour, or at an edge the action itself."""
        return where(self.leads_on(action), action + self.offset, action)


def grid_steps(grid: tuple[int, ...]) -> list[Step]:
    return [
        Step(sign * math.prod(grid[axis + 1 :]), length, math.prod(grid))
        for axis, length in enumerate(grid)
        for sign in (-1, 1)
    ]
