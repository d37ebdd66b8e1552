"""Rows of exponentials that cannot overflow."""

import math
import operator
from dataclasses import dataclass
from functools import partial
from typing import Any, Self, override

import numpy as np

from learngames.simd import elementary
from learngames.simd.lanes import F32, Lanes, as_lanes, select
from learngames.simd.rows import Row, entrywise
from learngames.simd.traced import Value


def peaked(row: Row, precision: Value = 1.0) -> Row:
    """Weights `exp(precision * row)`, scaled so that the largest is 1."""
    program, row = row.program, row if row.roughly is None else row.roughly
    shortfall, steepest = row - row.max(), float(np.finfo(program.real).max)

    def limited(slope: Value) -> Value:
        slope = as_lanes(program, slope, program.real)
        return select(slope < 0, math.nan, select(slope < steepest, slope, steepest))

    # The exponents share a stage with the row's fetch, which leaves the multipliers idle.
    exponents = (shortfall * limited(precision * elementary.LOG2_E)).now()
    weights = entrywise(elementary.exp2_nonpositive, exponents)
    return Row(program, row.size, weights.at, shortfall * limited(precision), peaks_at_one=True)


class Probabilities(Row):
    """`weights` over their total. Nothing is summed unless the row is computed with."""

    def __init__(self, weights: Row) -> None:
        super().__init__(weights.program, weights.size, weights.at)
        self.weights, self._normalised = weights, False

    @override
    def ready(self) -> Self:
        if not self._normalised:
            total = self.weights.reduce(operator.add)
            self.at = (self.weights * (1 / total)).at
            self.logarithm = entrywise(operator.sub, self.weights.logarithm, elementary.log(total))
            self._normalised = True
        return self


@dataclass(eq=False, repr=False, kw_only=True)
class Powers(Row):
    """`base ** exponent`, for an exponent above 0 that is the same for every entry."""

    base: Row
    exponent: Value
    even: Value

    def peaked(self) -> Row:
        """Scaled to peak at 1 before the logarithm, which a draw can then take in float32."""
        program, real, sizes = self.program, self.program.real, abs(self.base)
        sound = ((self.base.min() >= 0) | self.even) & (sizes.sum() < math.inf)
        exponent = select(sound, as_lanes(program, self.exponent, real), math.nan)
        # Rounded up, so that the largest entry is not left just below 1.
        shares = sizes * ((1 + float(np.finfo(real).eps)) / sizes.max())
        lowest = math.log(np.finfo(real).tiny)  # the logarithm of 0 comes out just below it
        program.next_stage()

        def logarithm(share: Lanes, dtype: np.dtype[Any] = real) -> Lanes:
            log = elementary.log_of_positive(share, dtype)
            log = select(log < lowest, -math.inf, select(log < 0, log, 0.0))
            result: Lanes = log * exponent.astype(dtype)
            if dtype != F32:
                result.narrowed = partial(logarithm, share, F32)
            return result

        logarithms = entrywise(logarithm, shares)
        weights = entrywise(elementary.exp, logarithms)
        return Row(program, self.size, weights.at, logarithms, peaks_at_one=True)


def as_weights(row: Row) -> Row:
    """A row in the same proportions, which peaks at 1 if it is an exponential."""
    if isinstance(row, Probabilities):
        return row.weights
    if isinstance(row, Powers):
        return row.peaked()
    return row if row.logarithm is None or row.peaks_at_one else peaked(row.logarithm)
