"""The functions that rules and games are written with.

Each works on Python numbers, on NumPy arrays (with actions on the last axis), and on the traced
values from which kernels are compiled. So a formula is written once, for every engine.
"""

import math
import operator
from typing import Any

import numpy as np

from learngames.simd import elementary
from learngames.simd.lanes import NUMPY_EQUIVALENTS, Lanes, Traced, Value, as_lanes, select
from learngames.simd.rows import Row, entrywise

__all__ = [
    "Value",
    "exp",
    "largest",
    "log",
    "maximum",
    "minimum",
    "pow",
    "softmax",
    "sqrt",
    "total",
    "where",
]

_LOG2_E = math.log2(math.e)


def where(condition: Value, if_true: Value, if_false: Value) -> Value:
    """`if_true` where the condition holds, and `if_false` elsewhere."""
    if isinstance(condition, bool | np.bool):
        return if_true if condition else if_false
    if any(isinstance(operand, Row) for operand in (condition, if_true, if_false)):
        return entrywise(where, condition, if_true, if_false)
    if isinstance(condition, Lanes):
        return select(condition, if_true, if_false)
    return np.where(condition, if_true, if_false)


def maximum(first: Value, second: Value) -> Value:
    """The larger of two values."""
    return where(first > second, first, second)


def minimum(first: Value, second: Value) -> Value:
    """The smaller of two values."""
    return where(first < second, first, second)


def exp(x: Value) -> Value:
    """The exponential."""
    if isinstance(x, Row):
        return Row(x.program, x.size, entrywise(exp, x).at, logarithm=x)
    return elementary.exp2(_real(x) * _LOG2_E) if isinstance(x, Lanes) else _quietly(np.exp, x)


def log(x: Value) -> Value:
    """The natural logarithm. `log(exp(row))` is the row itself, however small its exponential."""
    if isinstance(x, Row):
        return entrywise(log, x) if x.logarithm is None else x.logarithm
    return elementary.log(_real(x)) if isinstance(x, Lanes) else _quietly(np.log, x)


def sqrt(x: Value) -> Value:
    """The square root."""
    if isinstance(x, Lanes):
        return x.program.emit("call {type} @llvm.sqrt({0})", _real(x).dtype, _real(x))
    return entrywise(sqrt, x) if isinstance(x, Row) else _quietly(np.sqrt, x)


def pow(base: Value, exponent: Value) -> Value:
    """`base ** exponent`. The base may be negative only under a fixed whole exponent."""
    if not isinstance(base, Traced) and not isinstance(exponent, Traced):
        return base**exponent
    if isinstance(exponent, int | float) and exponent in range(-8, 9):
        product = math.prod([base] * abs(int(exponent)))
        return product if exponent >= 0 else 1 / product
    return exp(where(exponent == 0, 0.0, exponent * log(base)))


def total(row: Value) -> Value:
    """The sum over a row's actions."""
    return row.reduce(operator.add) if isinstance(row, Row) else np.sum(row, -1, keepdims=True)


def largest(row: Value) -> Value:
    """The maximum over a row's actions."""
    return row.reduce(maximum) if isinstance(row, Row) else np.max(row, -1, keepdims=True)


def softmax(row: Value, precision: Value = 1.0) -> Value:
    """Weights `exp(precision * row)`, scaled so that the largest is 1.

    The precision is at least 0 and may be infinite, which gives weight to the maxima alone.
    """
    shortfall = row - largest(row)
    if not isinstance(row, Row):
        return np.exp(shortfall * np.minimum(precision, 1e300))
    program = row.program
    steepest = float(np.finfo(program.real).max)
    slope = minimum(as_lanes(program, precision * _LOG2_E, program.real), steepest)
    # The exponents share a stage with the row's fetch, which leaves the multipliers idle.
    weights = entrywise(elementary.exp2_nonpositive, (shortfall * slope).now())
    logarithm = shortfall * minimum(precision, steepest)
    return Row(program, row.size, weights.at, logarithm, peaks_at_one=True)


def _real(x: Lanes) -> Lanes:
    return x if x.dtype.kind == "f" else x.astype(x.program.real)


def _quietly(function: Any, x: Value) -> Value:
    with np.errstate(divide="ignore", over="ignore"):
        result = function(x)
    return float(result) if isinstance(x, int | float) else result


NUMPY_EQUIVALENTS.update(
    {
        np.where: where,
        np.maximum: maximum,
        np.minimum: minimum,
        np.exp: exp,
        np.log: log,
        np.sqrt: sqrt,
        np.power: pow,
        np.sum: total,
        np.max: largest,
        np.min: lambda row: row.reduce(minimum),
        np.mean: lambda row: total(row) / len(row),
        np.clip: lambda x, low, high: minimum(maximum(x, low), high),
    }
)
