"""Drawing an action in proportion to its weight."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from learngames.ops import Value, minimum, where
from learngames.simd import whole_rows
from learngames.simd.among import Among
from learngames.simd.elementary import exp2_nonpositive
from learngames.simd.lanes import BOOL, F32, I32, Lanes, as_lanes, fma, integer_like
from learngames.simd.program import UNROLL_LIMIT
from learngames.simd.rows import Row, entrywise
from learngames.simd.streams import DRAW_BITS, to_uniform
from learngames.simd.tables import Buffer

_IN_REGISTERS = 12  # running totals that AVX-512's 32 registers hold beside the constants
_BELOW_ONE = 1 - 2.0**-24


def _in_float32(exponential: Row) -> Row:
    """Weights that peak at 1, at the precision that a draw needs, which is three times as fast."""
    program, logarithm = exponential.program, exponential.logarithm
    exponents = entrywise(lambda x: as_lanes(program, x, F32) * math.log2(math.e), logarithm)
    return Row(
        program, exponential.size, entrywise(exp2_nonpositive, exponents.now()).at, logarithm
    )


def sample(
    weights: Row, draw: Callable[[], Lanes], on_fault: Callable[[Lanes], None] | None = None
) -> Lanes:
    """The first action whose cumulative weight exceeds a uniform share of the total.

    The result is a legal action whatever the weights are, and never one of weight zero.
    `on_fault` is told in which lanes they are no weights: negative, all zero or not finite.
    """
    if isinstance(weights, Among):
        return _count_off(weights, draw, on_fault)
    program = weights.program
    if weights.logarithm is not None and program.real != F32:
        with program.floats(F32):
            return sample(_in_float32(weights), draw, on_fault)
    real = program.real
    whole = integer_like(real)
    # Exponentials are long chains of steps, and run best in a stage of their own.
    exponential = weights.logarithm is not None
    if exponential:
        program.next_stage()

    def add(so_far: Lanes, index: Value) -> Lanes:
        weight = as_lanes(program, weights.at(index), real)
        return fma(*weight.factors, so_far) if weight.factors else so_far + weight

    cumulative, total = _running_totals(weights, add)
    if exponential and not (program.width == 16 and weights.size <= _IN_REGISTERS):
        program.next_stage()
    if on_fault:
        on_fault(are_no_weights(total, None if exponential else weights.reduce(minimum)))
    # Floats that are not negative compare as their bits do, and integer units are less busy.
    threshold = (total * to_uniform(draw(), real)).view(whole)
    action = _first_where(entrywise(lambda each: each.view(whole) > threshold, cumulative))
    if not exponential:
        program.next_stage()
    return action


def are_no_weights(total: Lanes, least: Lanes | None = None) -> Value:
    """Whether the total is not a finite number above 0, or the least weight is negative."""
    whole = integer_like(total.dtype)
    bits, highest = total.view(whole), np.finfo(total.dtype).max.view(whole)
    # Each fault sets a sign bit, in fewer steps than comparisons take. Adding 0 turns -0 into 0.
    signs = bits | (bits - 1) | (int(highest) - bits)
    if least is not None:
        signs = signs | (least + as_lanes(total.program, 0, least.dtype)).view(whole)
    return signs < 0


def _count_off(
    weights: Among, draw: Callable[[], Lanes], on_fault: Callable[[Lanes], None] | None
) -> Lanes:
    """One draw decides whether to tremble, and what is left of it picks one of the candidates."""
    program, size = weights.program, weights.size

    def add(so_far: Lanes, index: Value) -> Lanes:
        return where(as_lanes(program, weights.chosen.at(index), BOOL), so_far + 1, so_far)

    with program.floats(F32):
        counts, count = _running_totals(where(weights.chosen, 1.0, 0.0), add)
    tremble = as_lanes(program, weights.tremble, F32)
    if on_fault:
        on_fault(~((count > 0) & (tremble >= 0) & (tremble <= 1)))
    share = minimum((draw().astype(F32) + 0.5) * 2.0**-DRAW_BITS, _BELOW_ONE)
    trembles: Value = False
    if isinstance(weights.tremble, Lanes) or weights.tremble:
        trembles = share < tremble
        share = where(trembles, share, share - tremble) / where(trembles, tremble, 1 - tremble)
        share = minimum(share, _BELOW_ONE)
    rank = share * count
    action = _first_where(counts > rank)
    action = where(trembles, (share * size).astype(I32), action)
    program.next_stage()
    return action


def _running_totals(row: Row, add: Callable[[Lanes, Value], Lanes]) -> tuple[Row, Lanes]:
    """Each entry's sum with those before it, and the sum of all. `add` takes in one more."""
    program, size, real = row.program, row.size, row.program.real
    if whole_rows.padded(program, size):
        totals = whole_rows.running_totals(
            [as_lanes(program, row.at(i), real) for i in range(size)]
        )
        at = partial(whole_rows.entry, totals)
        return Row(program, size, at, whole=lambda: totals), at(size - 1)
    kept = Buffer(program, real, size)

    def step(index: Value, so_far: Lanes) -> list[Lanes]:
        kept[index] = so_far
        return [add(so_far, index + 1)]

    first = as_lanes(program, row.at(0), real)
    (total,) = program.fold(size - 1, step, first, unroll=UNROLL_LIMIT - 1)
    return Row(program, size, kept.__getitem__), total


def _first_where(holds: Row) -> Lanes:
    """The first index at which a condition holds. It is taken to hold at the last."""
    program, last = holds.program, holds.size - 1
    if holds.whole:
        return whole_rows.first_true(holds.whole(), holds.size)

    def step(count: Value, found: Lanes) -> list[Lanes]:
        index = count * -1 + (last - 1)
        return [where(holds.at(index), index, found)]

    return program.fold(last, step, as_lanes(program, last, I32), unroll=UNROLL_LIMIT - 1)[0]
