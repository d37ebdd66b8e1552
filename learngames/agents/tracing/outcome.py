"""What a rule learns from."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from learngames.agents.tracing.writing import Move, for_any_index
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
        program, size = self.played.program, self.played.size
        if size == 1 or not (isinstance(share, Lanes) or share):
            return self.played * amount
        if self._grid is None:
            return where(self.played, amount * (1 - share), amount * (share / (size - 1)))
        steps = []
        for axis, length in enumerate(self._grid):
            stride = math.prod(self._grid[axis + 1 :])
            steps += [(-stride, stride, length, 0), (stride, stride, length, length - 1)]

        def has_neighbour(index: Value, stride: int, length: int, edge: int) -> Value:
            return (index if length == size else index // stride % length) != edge

        def is_neighbour(index: Value) -> Value:
            found = False
            for step, *axis in steps:
                found = found | has_neighbour(index, *axis) & self._move.is_at(index + step)
            return found

        part = amount * (share / len(steps))
        kept = amount - part * sum(has_neighbour(self._move.action, *axis) for _, *axis in steps)
        return self.played * kept + for_any_index(Row(program, size, is_neighbour)) * part
