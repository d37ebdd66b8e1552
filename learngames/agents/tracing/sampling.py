"""Drawing an action in proportion to its weight."""

import math
from collections.abc import Callable

import numpy as np

from learngames.ops import Value, minimum, where
from learngames.simd.among import Among
from learngames.simd.elementary import exp2_nonpositive
from learngames.simd.lanes import BOOL, F32, I32, Lanes, as_lanes, fma, integer_like
from learngames.simd.program import UNROLL_LIMIT
from learngames.simd.rows import Row, entrywise
from learngames.simd.streams import DRAW_BITS, to_uniform
from learngames.simd.tables import Buffer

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
    cumulative = Buffer(program, real, weights.size)
    # Exponentials are long chains of steps, and run best in a stage of their own.
    exponential = weights.logarithm is not None
    if exponential:
        program.next_stage()

    def accumulate(index: Value, so_far: Lanes) -> list[Lanes]:
        cumulative[index] = so_far
        weight = as_lanes(program, weights.at(index + 1), real)
        return [fma(*weight.factors, so_far) if weight.factors else so_far + weight]

    first, last, unroll = as_lanes(program, weights.at(0), real), weights.size - 1, UNROLL_LIMIT - 1
    (total,) = program.fold(last, accumulate, first, unroll=unroll)
    if exponential:
        program.next_stage()
    if on_fault:
        on_fault(are_no_weights(total, None if exponential else weights.reduce(minimum)))
    # Floats that are not negative compare as their bits do, and integer units are less busy.
    threshold = (total * to_uniform(draw(), real)).view(whole)
    action = _first_where(
        Row(program, weights.size, lambda i: cumulative[i].view(whole) > threshold)
    )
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
    counts = Buffer(program, F32, size)

    def count_chosen(index: Value, so_far: Lanes) -> list[Lanes]:
        counts[index] = so_far = where(
            as_lanes(program, weights.chosen.at(index), BOOL), so_far + 1, so_far
        )
        return [so_far]

    (count,) = program.fold(size, count_chosen, as_lanes(program, 0, F32))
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
    action = _first_where(Row(program, size, lambda index: counts[index] > rank))
    action = where(trembles, (share * size).astype(I32), action)
    program.next_stage()
    return action


def _first_where(holds: Row) -> Lanes:
    """The first index at which a condition holds. It is taken to hold at the last."""
    program, last = holds.program, holds.size - 1

    def step(count: Value, found: Lanes) -> list[Lanes]:
        index = count * -1 + (last - 1)
        return [where(holds.at(index), index, found)]

    return program.fold(last, step, as_lanes(program, last, I32), unroll=UNROLL_LIMIT - 1)[0]
