"""Long rows of values that are their own weights, as propensities are.

A move costs about the root of the row's length. The draw goes by block sums, and a factor that the
rule applies to the whole row, such as forgetting, goes into the row's scale and not its entries.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, override

from learngames.agents.tracing.block_sums import BlockSums
from learngames.agents.tracing.outcome import grid_steps
from learngames.agents.tracing.traced_rule import MoveResult, TracedRule
from learngames.agents.tracing.writing import (
    Move,
    common_factor,
    flushed,
    for_any_index,
    reaches_neighbours,
)
from learngames.ops import Value, where
from learngames.simd.lanes import F64, I32, Lanes
from learngames.simd.rows import Row, entrywise
from learngames.simd.tables import Table

SCALE = "scale"
"""The table by which each row's stored entries are multiplied to give its values; 0 means 1."""

_LONG, _LONG_IF_SCALED = 32, 16  # up to so many actions, a plain row is as fast
_LEAST_SCALE = 2.0**-500  # keeps the stored entries far from overflow


@dataclass(eq=False, repr=False, kw_only=True)
class LongRow(Row):
    """A row's values, which are `scale` times what is stored, and the latter's running totals."""

    scale: Value
    totals: Row

    @override
    def reduce(self, combine: Callable[[Value, Value], Value]) -> Value:
        if combine is operator.add:
            return self.totals.at(self.totals.size - 1) * self.scale
        return super().reduce(combine)


class LongRows:
    """Reads and writes the values of a role."""

    def __init__(self, role: str, traced: TracedRule, values: Table, scaled: bool) -> None:
        self._program, self._traced, self._values = values.program, traced, values
        self.sums = BlockSums(values, trusted=traced.rule.built_in())
        self.scales = Table(self._program, f"{role} {SCALE}", F64, values.rows) if scaled else None

    @classmethod
    def if_suited(cls, role: str, traced: TracedRule, values: Table) -> Self | None:
        """None, unless all entries far from the played one change by one factor at most."""
        program, rule, size = values.program, traced.rule, values.columns
        plain = rule.feedback == "payoff" and not (rule.keeps or traced.has_foresight)
        if size <= _LONG_IF_SCALED or values.dtype != F64 or not plain:
            return None
        with program.trial(), program.floats(F64):
            number, move = Lanes(program, "%any", F64), Move(Lanes(program, "%action", I32), size)
            totals = Row(program, 1, lambda _: number)
            row = for_any_index(LongRow(program, size, totals.at, scale=1.0, totals=totals))
            if traced.weight(row, number) is not row:
                return None
            updated = traced.update(row, move, MoveResult(number, number))["values"]
            factors = [common_factor(row, each) for each in (updated, traced.rest(row, number))]
        if any(factor is None for factor in factors):
            return None
        scaled = any(isinstance(factor, Lanes) or factor != 1 for factor in factors)
        return cls(role, traced, values, scaled) if scaled or size > _LONG else None

    def read(self, row: Value, rounds: Value | None) -> LongRow:
        """A row after so many `rounds` of rest, if it rests."""
        totals = self.sums.running_totals(row)
        scale: Value = 1.0
        if self.scales:
            scale = self.scales.get(row)
            scale = where(scale == 0, 1.0, scale)
        if rounds is not None:
            given = for_any_index(self._row(row, scale, totals))
            with self._program.floats(F64):
                factor = common_factor(given, self._traced.rest(given, rounds))
            scale = where(rounds == 0, scale, scale * factor)
        return self._row(row, scale, totals)

    def write(self, row: Value, given: LongRow, updated: Row, move: Move) -> None:
        """Store what an update has made of the row that it was `given`."""
        table, grid, neighbours = self._values, self._traced.player.grid, []
        if grid and reaches_neighbours(given, updated):
            neighbours = [step.taken_from(move.action) for step in grid_steps(grid)]
        places = [move.action, *neighbours]
        for place in places:
            table.aim(row, place)
        entries = [self._traced.real(updated.at(place)) for place in places]
        if self.scales:
            scale = given.scale * common_factor(given, updated)
            shrink = 1 / self._rescale(self.scales, row, scale, move)
            entries = [entry * shrink for entry in entries]
        entries = [
            move.if_reached(flushed(entry), table, row, place)
            for entry, place in zip(entries, places, strict=True)
        ]
        for entry, place in zip(entries, places, strict=True):
            table.set(entry, row, place)
        self.sums.refresh(row, neighbours or places)  # an action shares a block with a neighbour

    def _rescale(self, scales: Table, row: Value, scale: Value, move: Move) -> Value:
        """Store a new scale. One that is out of bounds is multiplied into the entries instead."""
        extreme = ~((scale > _LEAST_SCALE) & (scale < 1 / _LEAST_SCALE)) & move.reached
        with self._program.if_any(extreme):
            entries = self._values.fetch(row)
            self._values.store(row, where(extreme, entrywise(flushed, entries * scale), entries))
            self.sums.discard(row)
        scale = where(extreme, 1.0, scale)
        scales.set(move.if_reached(scale, scales, row), row)
        return scale

    def _row(self, row: Value, scale: Value, totals: Row) -> LongRow:
        def at(index: Value) -> Value:
            return self._values.get(row, index) * scale

        return LongRow(self._program, self._values.columns, at, scale=scale, totals=totals)
