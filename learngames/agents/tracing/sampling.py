"""Drawing an action in proportion to its weight."""

import math
from collections.abc import Callable

from learngames.ops import Value, minimum
from learngames.simd.elementary import exp2_nonpositive
from learngames.simd.lanes import F32, I32, Lanes, as_lanes, integer_like
from learngames.simd.program import UNROLL_LIMIT
from learngames.simd.rows import Row, entrywise
from learngames.simd.streams import to_uniform
from learngames.simd.tables import Buffer


def in_float32(exponential: Row) -> Row:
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
    program, real = weights.program, weights.program.real
    whole = integer_like(real)
    cumulative = Buffer(program, real, weights.size)
    # Exponentials are long chains of steps, and run best in a stage of their own.
    exponential = weights.logarithm is not None
    if exponential:
        program.next_stage()

    def accumulate(index: Value, so_far: Lanes) -> list[Lanes]:
        cumulative[index] = so_far
        weight = as_lanes(program, weights.at(index + 1), real)
        return [program.emit("fadd contract {0}, {1.ref}", real, so_far, weight)]

    first, last, unroll = as_lanes(program, weights.at(0), real), weights.size - 1, UNROLL_LIMIT - 1
    (total,) = program.fold(last, accumulate, first, unroll=unroll)
    if exponential:
        program.next_stage()
    if on_fault:
        sound = (total > 0) & (total < math.inf)
        on_fault(~(sound if exponential else sound & (weights.reduce(minimum) >= 0)))
    # Floats that are not negative compare as their bits do, and integer units are less busy.
    threshold = (total * to_uniform(draw(), real)).view(whole)

    def count_above(index: Value, count: Lanes) -> list[Lanes]:
        return [count - (cumulative[index].view(whole) > threshold)]

    (action,) = program.fold(last, count_above, as_lanes(program, last, whole), unroll=unroll)
    action = action.astype(I32)
    if not exponential:
        program.next_stage()
    return action
