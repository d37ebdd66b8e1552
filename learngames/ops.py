"""The functions that rules and games are written with.

Each works on Python numbers, on NumPy arrays (with actions on the last axis), and on the traced
values from which kernels are compiled. So a formula is written once, for every engine.
"""

import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from learngames.simd import elementary, symbol_powers, symbols
from learngames.simd.among import among
from learngames.simd.lanes import Lanes, as_lanes, intrinsic, select
from learngames.simd.rows import Row, entrywise
from learngames.simd.softmax import Powers, Probabilities, peaked
from learngames.simd.symbols import Symbol
from learngames.simd.traced import NUMPY_EQUIVALENTS, Traced, Value, plain

__all__ = [
    "Value",
    "among",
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

_LONGEST_PRODUCT = 64  # higher powers go through the logarithm


def where(condition: Value, if_true: Value, if_false: Value) -> Value:
    """`if_true` where the condition holds, and `if_false` elsewhere.

    A division by zero or an index out of range does no harm on the side that is not chosen.
    """
    if isinstance(condition, int | float | np.generic):
        return if_true if condition else if_false
    if any(isinstance(operand, Row) for operand in (condition, if_true, if_false)):
        return entrywise(where, condition, if_true, if_false)
    if isinstance(condition, Lanes):
        return select(condition, if_true, if_false)
    if isinstance(condition, Symbol):
        return symbols.where(condition, if_true, if_false)
    return np.where(condition, if_true, if_false)


def maximum(first: Value, second: Value) -> Value:
    """The larger of two values."""
    if pair := _as_symbols(first, second):
        return symbols.extreme("maximum", *pair)
    return where(first > second, first, second)


def minimum(first: Value, second: Value) -> Value:
    """The smaller of two values."""
    if pair := _as_symbols(first, second):
        return symbols.extreme("minimum", *pair)
    return where(first < second, first, second)


def exp(x: Value) -> Value:
    """The exponential."""
    if isinstance(x, Row):
        exponent = x if x.roughly is None else x.roughly
        return Row(x.program, x.size, entrywise(exp, exponent).at, logarithm=exponent)
    return _real_function(x, elementary.exp, symbol_powers.exp, np.exp)


def log(x: Value) -> Value:
    """The natural logarithm. `log(exp(row))` is the row itself, however small its exponential."""
    if isinstance(x, Row):
        return entrywise(log, x) if x.ready().logarithm is None else x.logarithm
    return _real_function(x, elementary.log, symbol_powers.log, np.log)


def sqrt(x: Value) -> Value:
    """The square root."""
    if isinstance(x, Row):
        return entrywise(sqrt, x)
    return _real_function(x, partial(intrinsic, "sqrt"), symbol_powers.sqrt, np.sqrt)


def pow(base: Value, exponent: Value) -> Value:
    """`base ** exponent`. The base may be negative if the exponent is whole."""
    if not isinstance(base, Traced) and not isinstance(exponent, Traced):
        return base**exponent
    if pair := _as_symbols(base, exponent):
        return symbol_powers.power(*pair)
    base, exponent = plain(base), plain(exponent)
    if isinstance(exponent, int | float) and abs(exponent) <= _LONGEST_PRODUCT and not exponent % 1:
        product = _product(base * type(exponent)(1), abs(int(exponent)))
        return product if exponent >= 0 else 1 / product
    if isinstance(base, Row) or isinstance(exponent, Row):
        return _row_power(base, exponent)
    traced = _real(base if isinstance(base, Lanes) else exponent)
    return elementary.power(*(as_lanes(traced.program, x, traced.dtype) for x in (base, exponent)))


def total(row: Value) -> Value:
    """The sum over a row's actions, or of a list of moves."""
    return _over(row, operator.add, np.sum)


def largest(row: Value) -> Value:
    """The maximum over a row's actions, or of a list of moves."""
    return _over(row, maximum, np.max)


def softmax(row: Value, precision: Value = 1.0) -> Value:
    """Probabilities in proportion to `exp(precision * row)`.

    The precision is at least 0 and may be infinite, which gives probability to the maxima alone.
    """
    if isinstance(row, Row):
        return Probabilities(peaked(row, precision))
    weights = np.exp((row - largest(row)) * np.minimum(precision, 1e300))
    return weights / total(weights)


def _as_symbols(first: Value, second: Value) -> tuple[Symbol, Symbol] | None:
    for value in (first, second):
        if isinstance(value, Symbol):
            return value.graph.symbol(first), value.graph.symbol(second)
    return None


def _real(x: Lanes) -> Lanes:
    return x if x.dtype.kind == "f" else x.astype(x.program.real)


def _real_function(
    x: Value, of_lanes: Callable[[Lanes], Lanes], of_symbol: Callable[[Symbol], Symbol], ufunc: Any
) -> Value:
    if isinstance(x, Traced):
        return of_symbol(x) if isinstance(x, Symbol) else of_lanes(_real(x))  # type: ignore[arg-type]
    with np.errstate(all="ignore"):
        return float(ufunc(float(x))) if isinstance(x, int | float) else ufunc(x)


def _rounded(name: str, x: Value) -> Value:
    if isinstance(x, Row):
        return entrywise(partial(_rounded, name), x)
    if isinstance(x, Lanes):
        return intrinsic(name, x) if x.dtype.kind == "f" else +x
    return x.rounded(name) if isinstance(x, Symbol) else plain(getattr(np, name)(x))


def _product(base: Value, count: int) -> Value:
    if count < 2:
        return base if count else base * 0 + 1
    half = _product(base, count // 2)
    return half * half * base if count % 2 else half * half


def _row_power(base: Value, exponent: Value) -> Row:
    """A power with its logarithm, which is not a number where the power is negative."""
    if isinstance(base, Row) and base.ready().logarithm is not None:
        return exp(where(exponent == 0, 0.0, exponent * base.logarithm))
    powers, even = entrywise(pow, base, exponent), _rounded("floor", exponent / 2) * 2 == exponent
    powers.logarithm = where(exponent == 0, 0.0, exponent * log(where(even, abs(base), base)))
    positive = (
        exponent.sign == 1
        if isinstance(exponent, Lanes)
        else not isinstance(exponent, Row) and exponent > 0
    )
    if positive:
        return Powers(
            powers.program,
            powers.size,
            powers.at,
            powers.logarithm,
            base=base,
            exponent=exponent,
            even=even,
        )
    return powers


def _over(row: Value, combine: Callable[[Value, Value], Value], function: Any) -> Value:
    if isinstance(row, Row):
        return row.reduce(combine)
    if isinstance(row, list | tuple) and any(isinstance(entry, Traced) for entry in row):
        return reduce(combine, row)
    if isinstance(row, Traced):
        raise TypeError("this is one number, and not a row")
    return function(row, -1, keepdims=True)


NUMPY_EQUIVALENTS.update(
    {
        np.add: operator.add,
        np.subtract: operator.sub,
        np.multiply: operator.mul,
        np.divide: operator.truediv,
        np.floor_divide: operator.floordiv,
        np.remainder: operator.mod,
        np.negative: operator.neg,
        np.absolute: abs,
        np.less: operator.lt,
        np.less_equal: operator.le,
        np.greater: operator.gt,
        np.greater_equal: operator.ge,
        np.equal: operator.eq,
        np.not_equal: operator.ne,
        np.bitwise_and: operator.and_,
        np.bitwise_or: operator.or_,
        np.bitwise_xor: operator.xor,
        np.invert: operator.invert,
        np.logical_and: lambda first, second: (first != 0) & (second != 0),
        np.logical_or: lambda first, second: (first != 0) | (second != 0),
        np.logical_not: lambda x: x == 0,
        np.where: where,
        np.maximum: maximum,
        np.minimum: minimum,
        np.exp: exp,
        np.log: log,
        np.sqrt: sqrt,
        np.power: pow,
        np.square: lambda x: x * x,
        np.sign: lambda x: (x > 0) - (x < 0),
        np.floor: partial(_rounded, "floor"),
        np.ceil: partial(_rounded, "ceil"),
        np.rint: partial(_rounded, "rint"),
        np.round: partial(_rounded, "rint"),
        np.sum: total,
        np.max: largest,
        np.min: lambda row: _over(row, minimum, np.min),
        np.mean: lambda row: total(row) / len(row),
        np.clip: lambda x, low, high: minimum(maximum(x, low), high),
    }
)
