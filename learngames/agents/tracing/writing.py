"""Writing an updated row back, with no more work than the update needs.

A rule updates a whole row, but most change the played entry alone. To find out, an entry is traced
for an index that stands for any action not played. If it comes back as it went in, no such entry
needs to be written.
"""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from learngames.ops import Value, where
from learngames.simd.lanes import Lanes, as_lanes, integer_like
from learngames.simd.program import UNROLL_LIMIT
from learngames.simd.rows import OneChanged, Row
from learngames.simd.tables import Table, held, varies

_FEW_ACTIONS = 8
_FEW_BYTES = 32
_MARGIN = 32


@dataclass(eq=False)
class Unplayed:
    """An index at which to trace a row as if that action had not been played.

    The row `replaced` has `entry` there. If it is `far`, no neighbour was played either.
    """

    index: Value
    replaced: Row | None = None
    entry: Value = None
    far: bool = False


def for_any_index[Kind: Row](row: Kind) -> Kind:
    """The same row, as a rule may be given it: it also takes an `Unplayed` index."""

    def at(index: Any) -> Value:
        if not isinstance(index, Unplayed):
            return row.at(index)
        return index.entry if index.replaced is given else row.at(index.index)

    given = copy.copy(row)
    given.at = at
    return given


@dataclass
class Move:
    """An action among `size`, which counts in the lanes where the move was `reached`."""

    action: Lanes
    size: int
    reached: Value = True

    def is_at(self, index: Any) -> Value:
        if index is self.action or isinstance(index, Unplayed):
            return index is self.action
        # Conditions as wide as the values that they select need no conversion.
        program = self.action.program
        wide = integer_like(program.real)
        return self.action.astype(wide) == as_lanes(program, index, wide)

    def if_reached(self, new: Value, table: Table, row: Value, column: Value = 0) -> Value:
        """`new` where the move was reached, and the table's entry elsewhere."""
        return new if self.reached is True else where(self.reached, new, table.get(row, column))

    def played(self) -> Row:
        return Row(self.action.program, self.size, self.is_at)


def others_change(given: Row, updated: Row) -> bool:
    """Whether an update, traced from the row `given`, can change an action that was not played."""
    program = given.program
    mark = as_lanes(program, np.nan, program.real)
    with program.trial():
        return updated.at(Unplayed(0, given, mark)) is not mark


def common_factor(given: Row, updated: Row) -> Value:
    """The number by which an update multiplies all entries far from the played one, if it does."""
    program = given.program
    with program.trial():
        entry = Lanes(program, "%entry", program.real)
        factor, result = (updated.at(Unplayed(0, given, x, far=True)) for x in (1.0, entry))
        if result is not factor * entry and result is not entry * factor:
            return None
    return updated.at(Unplayed(0, given, 1.0, far=True))


def reaches_neighbours(given: Row, updated: Row) -> bool:
    """Whether an update treats the played action's neighbours unlike the other actions."""
    with given.program.trial():
        entry = Lanes(given.program, "%entry", given.program.real)
        near, far = (updated.at(Unplayed(0, given, entry, far)) for far in (False, True))
        return near is not far


def plan_write(
    table: Table, row: Value, stored: Row, updated: Row, move: Move, whole: bool, first: bool
) -> Callable[[], Row]:
    """Trace the new entries, and return what writes them and then gives the row as it stands.

    Only the played entry is written, unless the `whole` row changes. Unless this table is
    written `first`, every entry is traced now, as it may depend on those written earlier.
    """
    program, size = table.program, table.columns

    old, changes = for_any_index(stored), Row(program, size, lambda _: move.reached)
    if (
        not whole
        and program.width > 1
        and not varies(row)
        and size * table.dtype.itemsize <= _FEW_BYTES
    ):
        # Selecting among so few entries is quicker than reaching for each lane's own.
        whole, changes = True, Row(program, size, lambda index: move.is_at(index) & move.reached)

    def entry_at(index: Any) -> Lanes:
        entry, changed = (
            flushed(as_lanes(program, updated.at(index), table.dtype)),
            changes.at(index),
        )
        return entry if changed is True else where(changed, entry, old.at(index))

    # In all but the shortest rows it pays to write the played entry apart from the others.
    apart = not whole or size > _FEW_ACTIONS
    entry: Value = entry_at(move.action) if apart else None
    before = None if whole else stored.at(move.action)
    others = Row(program, size, (lambda index: entry_at(Unplayed(index))) if apart else entry_at)
    if whole and (size <= UNROLL_LIMIT or not first):
        others = held(others, table.dtype)

    def write() -> Row:
        if whole:
            table.store(row, others)
        if apart:
            table.set(entry, row, move.action)
        known = others if whole else stored

        def at(index: Value) -> Value:
            if size > UNROLL_LIMIT or not isinstance(index, int):
                return table.get(row, index)
            with program.floats(table.dtype):
                return (
                    where(move.is_at(index), entry, known.at(index)) if apart else known.at(index)
                )

        if before is None:
            return Row(program, size, at)
        return OneChanged(program, size, at, index=move.action, old=before, new=entry)

    return write


def flushed(number: Lanes) -> Lanes:
    """Zero in place of a number within a factor 2**31 of the subnormal ones.

    Many processors are a hundred times slower on those. The margin keeps a small step towards a
    stored value clear of them too.
    """
    if number.dtype.kind != "f":
        return number
    info, whole = np.finfo(number.dtype), integer_like(number.dtype)
    exponent = number.view(whole) & ((1 << info.nexp) - _MARGIN << info.nmant)
    return where(exponent == 0, 0.0, number)
