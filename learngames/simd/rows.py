"""A number for each action. Arithmetic is put off until a loop asks for the entries."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from learngames.simd.lanes import Lanes, Traced, Value, as_lanes, plain
from learngames.simd.program import UNROLL_LIMIT, Program


def _operator(function: Callable[..., Value], reflected: bool = False) -> Callable[..., Value]:
    def method(*operands: Value) -> Value:
        return entrywise(function, *(reversed(operands) if reflected else operands))

    return method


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

    __add__, __radd__ = _operator(operator.add), _operator(operator.add, True)
    __sub__, __rsub__ = _operator(operator.sub), _operator(operator.sub, True)
    __mul__, __rmul__ = _operator(operator.mul), _operator(operator.mul, True)
    __rtruediv__ = _operator(operator.truediv, True)
    __and__, __rand__ = _operator(operator.and_), _operator(operator.and_, True)
    __or__, __ror__ = _operator(operator.or_), _operator(operator.or_, True)
    __lt__, __le__ = _operator(operator.lt), _operator(operator.le)
    __gt__, __ge__ = _operator(operator.gt), _operator(operator.ge)
    __eq__, __ne__ = _operator(operator.eq), _operator(operator.ne)
    __neg__, __abs__ = _operator(operator.neg), _operator(abs)
    __invert__ = _operator(lambda entry: entry == 0)

    def __truediv__(self, divisor: Value) -> Row:
        if isinstance(divisor, Lanes):
            return self * (1 / divisor)  # one slow division, and not one for each action
        return entrywise(operator.truediv, self, divisor)

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, *index: Any) -> Value:
        raise TypeError("a row cannot be indexed: pick entries with where(outcome.played, a, b)")

    __setitem__ = __getitem__

    def __iter__(self) -> Value:
        raise TypeError("a row cannot be looped over: use total(values) or largest(values)")

    sum, mean = _as_method(np.sum), _as_method(np.mean)
    max, min = _as_method(np.max), _as_method(np.min)

    def now(self) -> Row:
        """The same row, with its entries computed in the current stage if they are few."""
        entries = [self.at(index) for index in range(self.size if self.size <= UNROLL_LIMIT else 0)]

        def at(index: Value) -> Value:
            return entries[index] if entries and isinstance(index, int) else self.at(index)

        return Row(self.program, self.size, at)

    def reduce(self, combine: Callable[[Value, Value], Value]) -> Value:
        """Combine the entries from left to right, so that every vector width rounds alike."""
        first = self.at(0)
        if not isinstance(first, Lanes) or first.dtype.kind != "f":
            first = as_lanes(self.program, first, self.program.real)
        return self.program.fold(
            self.size - 1,
            lambda index, so_far: [combine(so_far, self.at(index + 1))],
            first,
            unroll=UNROLL_LIMIT - 1,
        )[0]


def entrywise(function: Callable[..., Value], *operands: Value) -> Row:
    """Apply a function to each entry of the rows among the operands."""
    operands = tuple(map(plain, operands))
    row = next(operand for operand in operands if isinstance(operand, Row))
    for operand in operands:
        if not isinstance(operand, Traced | int | float):
            raise TypeError(f"a row cannot be combined with {type(operand).__name__}")
    program, real = row.program, row.program.real

    def trace(index: Value) -> tuple[Value, Value]:
        with program.floats(real):
            entries = (x.at(index) if isinstance(x, Row) else x for x in operands)
            return function(*entries), index  # kept alive, as its id is the key

    def at(index: Value) -> Value:
        key = trace, index if isinstance(index, int) else (id(index),)
        return program.once_a_stage(key, lambda: trace(index))[0]

    # Tracing one entry now raises a mistake at the line that made it.
    with program.trial():
        at(0)
    return Row(program, row.size, at)
