"""A row in one vector, for programs of one lane, which have no other use for vectors.

The vector is padded to a power of two, and what the padding holds is never looked at.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from learngames.simd.lanes import I32, I64, LLVM_TYPES, Lanes, select
from learngames.simd.program import UNROLL_LIMIT, Program
from learngames.simd.traced import Value

_FEWEST_ENTRIES = 3


def padded(program: Program, size: int) -> int:
    """The length of the vector for a row of this size, or 0 if its entries are kept apart."""
    fits = program.width == 1 and _FEWEST_ENTRIES <= size <= UNROLL_LIMIT
    return 1 << (size - 1).bit_length() if fits else 0


def load(program: Program, dtype: np.dtype[Any], address: str, size: int) -> Lanes:
    length = padded(program, size)
    kind = f"<{length} x {LLVM_TYPES[dtype]}>"
    return program.define(f"load {kind}, ptr {address}, align 4", dtype, length=length)


def store_entry(whole: Lanes, address: str, index: Lanes, value: Lanes) -> None:
    """Store the row with one entry changed."""
    program = whole.program
    changed = select(_places(program, program.lengths[whole.ref]) == index, value, whole)
    program.write(f"store {_typed(changed)}, ptr {address}, align 4")


def running_totals(entries: Sequence[Lanes]) -> Lanes:
    """The first entry, the sum of the first two, and so on, each added up from the left."""
    program, totals = entries[0].program, entries[0]
    places = _places(program, padded(program, len(entries)))
    for place, each in enumerate(entries[1:], 1):
        totals = select(places >= place, totals + each, totals)
    return totals


def first_true(conditions: Lanes, size: int) -> Lanes:
    """The first index at which a condition holds. It is taken to hold at the last."""
    program = conditions.program
    kind = f"i{program.lengths[conditions.ref]}"
    bits = program.assign(f"bitcast {_typed(conditions)} to {kind}")
    bits = program.assign(f"or i64 {program.assign(f'zext {kind} {bits} to i64')}, {1 << size - 1}")
    return program.define(f"call i64 @llvm.cttz.i64(i64 {bits}, i1 true)", I64).astype(I32)


def entry(whole: Value, index: int) -> Value:
    if not _is_whole(whole):
        return whole
    program = whole.program
    instruction = f"extractelement {_typed(whole)}, i32 {index}"
    result = program.once_a_stage(instruction, lambda: program.define(instruction, whole.dtype))
    result.bounds = whole.bounds
    return result


def reduce(whole: Value, size: int, combine: Callable[[Value, Value], Value]) -> Value:
    """Combine neighbours, then pairs, and so on. Taking an entry twice must change nothing."""
    step = 1
    while step < size and _is_whole(whole):
        program, length = whole.program, whole.program.lengths[whole.ref]
        picks = ", ".join(f"i32 {min(place + step, size - 1)}" for place in range(length))
        operands = f"{_typed(whole)}, {_typed(whole)}, <{length} x i32> <{picks}>"
        later = program.define(f"shufflevector {operands}", whole.dtype, length=length)
        whole, step = combine(whole, later), 2 * step
    return entry(whole, 0)


def _places(program: Program, length: int) -> Lanes:
    kind, numbers = f"<{length} x i32>", ", ".join(f"i32 {place}" for place in range(length))
    return program.define(f"bitcast {kind} <{numbers}> to {kind}", I32, length=length)


def _is_whole(value: Value) -> bool:
    return isinstance(value, Lanes) and value.ref in value.program.lengths


def _typed(whole: Lanes) -> str:
    return f"<{whole.program.lengths[whole.ref]} x {LLVM_TYPES[whole.dtype]}> {whole.ref}"
