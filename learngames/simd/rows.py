"""A number for each action. Arithmetic is put off until a loop asks for the entries."""

import math
import operator
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial, reduce
from itertools import batched
from typing import Any, override

import numpy as np

from learngames.simd import whole_rows
from learngames.simd.lanes import BOOL, Lanes, as_lanes, select
from learngames.simd.program import UNROLL_LIMIT, Program
from learngames.simd.traced import OPERATORS, Traced, Value, operand

EAGER = ContextVar("eager", default=False)
"""Whether each operation tries one entry at once, which raises a mistake at the line of it."""


def _as_method(function: Any) -> Callable[[Any], Value]:
    return lambda row: function(row)


@dataclass(eq=False, repr=False)
class Row(Traced):
    """`at(index)` traces one entry. The index is an int, a loop counter, or differs by lane."""

    program: Program
    size: int
    at: Callable[[Value], Value]
    logarithm: Row | None = None  # known when the row is an exponential
    peaks_at_one: bool = False
    roughly: Row | None = None  # the same but for rounding, and cheaper: good for an exponent
    whole: Callable[[], Value] | None = None  # traces all entries in one vector, if it can

    @override
    def operate(self, name: str, left: Value, right: Value) -> Row:
        result = entrywise(OPERATORS[name], left, right)
        if name == "truediv" and isinstance(right, Lanes):
            result.roughly = entrywise(lambda entry: entry * (1 / right), left)
        return result

    def __abs__(self) -> Row:
        return entrywise(abs, self)

    def __invert__(self) -> Row:
        return entrywise(lambda entry: not entry if isinstance(entry, bool) else ~entry, self)

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, *index: Any) -> Value:
        raise TypeError("a row cannot be indexed: pick entries with where(outcome.played, a, b)")

    __setitem__ = __getitem__

    def __iter__(self) -> Value:
        raise TypeError("a row cannot be looped over: use total(values) or largest(values)")

    sum, mean = _as_method(np.sum), _as_method(np.mean)
    max, min = _as_method(np.max), _as_method(np.min)

    def ready(self) -> Row:
        """Trace now, outside any loop over the entries, what they all need."""
        return self

    def now(self) -> Row:
        """The same row, with its entries computed in the current stage if they are few."""
        if self.whole:
            return self
        entries = [self.at(index) for index in range(self.size if self.size <= UNROLL_LIMIT else 0)]

        def at(index: Value) -> Value:
            return entries[index] if entries and isinstance(index, int) else self.at(index)

        return Row(self.program, self.size, at)

    def any(self) -> Value:
        """Whether a row of conditions holds for some action."""
        conditions = self != 0
        if conditions.whole:
            return whole_rows.reduce(conditions.whole(), self.size, operator.or_)
        none = as_lanes(self.program, False, BOOL)
        return self.program.fold(self.size, lambda i, found: [found | conditions.at(i)], none)[0]

    def reduce(self, combine: Callable[[Value, Value], Value]) -> Value:
        """The sum, maximum or minimum. A sum goes from left to right, to round alike everywhere."""
        whole = self.whole() if self.whole and combine is not operator.add else None
        if isinstance(whole, Lanes) and whole.dtype.kind == "f":
            return whole_rows.reduce(whole, self.size, combine)
        first = self.ready().at(0)
        if not isinstance(first, Lanes) or first.dtype.kind != "f":
            first = as_lanes(self.program, first, self.program.real)
        if combine is not operator.add and self.size <= UNROLL_LIMIT:
            entries = [first, *map(self.at, range(1, self.size))]
            while len(entries) > 1:  # pair by pair, since a chain would keep the processor waiting
                entries = [reduce(combine, pair) for pair in batched(entries, 2, strict=False)]
            return entries[0]
        return self.program.fold(
            self.size - 1,
            lambda index, so_far: [combine(so_far, self.at(index + 1))],
            first,
            unroll=UNROLL_LIMIT - 1,
        )[0]


@dataclass(eq=False, repr=False, kw_only=True)
class OneChanged(Row):
    """A row that was `old` at one index, and is `new` there now."""

    index: Lanes
    old: Lanes
    new: Lanes

    def changed(self, only: Value = True) -> Row:
        """True at the changed entry, in the lanes where `only` holds."""
        index = self.index if only is True else select(only, self.index, -1)
        return Row(self.program, self.size, lambda other: index == other)


def entrywise(function: Callable[..., Value], *operands: Value) -> Row:
    """Apply a function to each entry of the rows among the operands."""
    operands = tuple(map(operand, operands))
    rows = [each.ready() for each in operands if isinstance(each, Row)]
    program, real = rows[0].program, rows[0].program.real

    in_one = all(row.whole for row in rows)

    def take(row: Any, index: Value) -> Value:
        return row.whole() if index is None else row.at(index)

    def trace(index: Value) -> tuple[Value, Value]:
        with program.floats(real):
            entries = [take(x, index) if isinstance(x, Row) else x for x in operands]
            try:
                return function(*entries), index  # kept alive, as its id is the key
            except ZeroDivisionError:  # of entries that are known numbers, which `where` may drop
                return math.nan, index

    def at(index: Value) -> Value:
        if in_one and isinstance(index, int):
            return whole_rows.entry(at(None), index)
        key = trace, index if isinstance(index, int) else (id(index),)
        return program.once_a_stage(key, lambda: trace(index))[0]

    if EAGER.get():
        with program.trial():
            at(0)
    return Row(program, rows[0].size, at, whole=partial(at, None) if in_one else None)
