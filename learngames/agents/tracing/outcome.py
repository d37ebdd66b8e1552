"""What a rule learns from."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from learngames.ops import Value, where
from learngames.simd.lanes import Lanes, as_lanes, integer_like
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
    _action: Lanes
    _grid: tuple[int, ...] | None
    _unit_scale: tuple[Value, Value]
    _forgone: Callable[[], Row] | None
    was_spread: bool = False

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
        steps, self.was_spread = [], True
        for axis, length in enumerate(self._grid):
            stride = math.prod(self._grid[axis + 1 :])
            steps += [(-stride, stride, length, 0), (stride, stride, length, length - 1)]

        def has_neighbour(index: Value, stride: int, length: int, edge: int) -> Value:
            return (index if length == size else index // stride % length) != edge

        def is_neighbour(index: Value) -> Value:
            found = False
            for step, *axis in steps:
                found = found | (
                    has_neighbour(index, *axis) & is_played(self._action, index + step)
                )
            return found

        part = amount * (share / len(steps))
        kept = amount - part * sum(has_neighbour(self._action, *axis) for _, *axis in steps)
        return self.played * kept + Row(program, size, is_neighbour) * part


def is_played(action: Lanes, index: Value) -> Value:
    # Conditions as wide as the values that they select need no conversion.
    wide = integer_like(action.program.real)
    return index is action or action.astype(wide) == as_lanes(action.program, index, wide)
