"""Drawing from a long row of stored weights without reading it all.

The row is cut into blocks. A draw picks a block by the blocks' sums, and then an action within it.
The sums are only a cache: each is always what adding up its block would give, to the last bit.
"""

import math
import operator
from collections.abc import Sequence

from learngames.ops import Value, minimum, where
from learngames.simd.lanes import F64, I32, Lanes, as_lanes
from learngames.simd.program import UNROLL_LIMIT
from learngames.simd.rows import Row
from learngames.simd.tables import Buffer, Table
from learngames.simd.transfer import load_across

_SHORTEST_BLOCK = 8
_BELOW_ONE = 1 - 2.0**-52


class BlockSums:
    """The sums for a float64 table that has not been used yet."""

    def __init__(self, weights: Table, trusted: bool) -> None:
        """Unless the weights are `trusted`, a negative one makes its row's total not a number."""
        self._program, self._weights, self._trusted = weights.program, weights, trusted
        self._length = _SHORTEST_BLOCK
        while self._length < UNROLL_LIMIT < weights.columns / self._length:
            self._length *= 2
        self._blocks = math.ceil(weights.columns / self._length)
        # The last column says whether the others are filled in, which in a blank record none is.
        name = f"(sums) {weights.name}"
        self._sums = Table(self._program, name, F64, weights.rows, self._blocks + 1)
        # Each lane's rows must lie together, and the last block may reach past the table's end.
        with self._program.trial():
            weights.aim(Lanes(self._program, "%row", I32), 0)
        self._program.layout.reserve(self._length * F64.itemsize)

    def running_totals(self, row: Value) -> Row:
        """The sums of a row's first block, of its first two, and so on."""
        with self._program.if_any(self._sums.get(row, self._blocks) == 0):
            self._program.fold(self._blocks, lambda block: self._add_up(row, block), unroll=1)
            self._sums.set(1, row, self._blocks)
        return _running(self._sums.fetch(row), self._blocks)

    def draw(self, row: Value, totals: Row, uniform: Lanes) -> Lanes:
        """The action at which the running total of the weights passes this share of their sum."""
        target = totals.at(totals.size - 1) * uniform
        block, before = _passed(totals, target)
        within = _running(self._block(row, block), self._length)
        # Rounding must not carry the target past the block's last weight above zero.
        target = minimum(target - before, within.at(self._length - 1) * _BELOW_ONE)
        return minimum(block * self._length + _passed(within, target)[0], self._weights.columns - 1)

    def refresh(self, row: Value, changed: Sequence[Lanes]) -> None:
        """Add up anew the blocks that hold these actions."""
        blocks = [action // self._length for action in changed]
        for block in blocks:
            self._weights.aim(row, block * self._length)
            self._sums.aim(row, block)
        self._program.next_stage()
        for block in blocks:
            self._add_up(row, block)

    def discard(self, row: Value) -> None:
        """Have all of a row's sums added up anew when they are next needed."""
        self._sums.set(0, row, self._blocks)

    def _add_up(self, row: Value, block: Value) -> None:
        entries = self._block(row, block)
        total = entries.reduce(operator.add)
        if not self._trusted:
            total = where(entries.reduce(minimum) >= 0, total, math.nan)
        self._sums.set(total, row, block)

    def _block(self, row: Value, block: Lanes) -> Row:
        program, table, first = self._program, self._weights, block * self._length
        if program.width == 1:
            entries = [table.get(row, first + place) for place in range(self._length)]
        else:
            index, offset, lane_stride = table.aim(row, first)
            program.settle(index)
            entries = []
            while len(entries) < self._length:
                start = program.address(offset + len(entries) * F64.itemsize)
                entries += load_across(program, F64, start, index, lane_stride)
        in_last = table.columns - (self._blocks - 1) * self._length
        entries[in_last:] = [where(block < self._blocks - 1, e, 0.0) for e in entries[in_last:]]
        return Row(program, self._length, entries.__getitem__)


def _running(row: Row, count: int) -> Row:
    """The running totals of a row's first entries."""
    program, totals = row.program, Buffer(row.program, F64, count)

    def add(index: Value, so_far: Lanes) -> list[Lanes]:
        totals[index] = so_far
        return [so_far + row.at(index + 1)]

    (totals[count - 1],) = program.fold(count - 1, add, row.at(0), unroll=UNROLL_LIMIT - 1)
    return Row(program, count, totals.__getitem__)


def _passed(totals: Row, target: Lanes) -> tuple[Lanes, Lanes]:
    """How many running totals, the last apart, are at most the target, and the largest of them."""
    program = totals.program

    def step(index: Value, count: Lanes, before: Lanes) -> list[Lanes]:
        total = totals.at(index)
        return [where(total <= target, index + 1, count), where(total <= target, total, before)]

    start = (as_lanes(program, 0, dtype) for dtype in (I32, F64))
    count, before = program.fold(totals.size - 1, step, *start, unroll=UNROLL_LIMIT - 1)
    return count, before
