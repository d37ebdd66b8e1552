"""Rows of exponentials that cannot overflow."""

import math
import operator
from typing import Self, override

import numpy as np

from learngames.simd import elementary
from learngames.simd.lanes import as_lanes, select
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


def as_weights(row: Row) -> Row:
    """A row in the same proportions, which peaks at 1 if it is an exponential."""
    if isinstance(row, Probabilities):
        return row.weights
    return row if row.logarithm is None or row.peaks_at_one else peaked(row.logarithm)
