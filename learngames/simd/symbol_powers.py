"""Exponentials, logarithms and powers of symbols, with their bounds and their mistakes."""

import math

import numpy as np

from learngames.simd import bounds
from learngames.simd.bounds import UNBOUNDED, Bounds
from learngames.simd.symbols import Symbol, apply, bounds_of, where

_LONGEST_PRODUCT = 1024  # higher powers go through the logarithm
_SLACK = 1e-12  # more than the relative error of an exponential or logarithm


def exp(x: Symbol) -> Symbol:
    low, high = x.node.bounds
    return apply("exp", float, _around(math.exp(min(low, 709)), high), x.cast(float))


def log(x: Symbol) -> Symbol:
    low, high = x.node.bounds
    known = _widened(math.log(low), math.log(high)) if low > 1e-300 else UNBOUNDED
    result = apply("log", float, known, x.cast(float))
    return result if low >= 0 else result.failing(x < 0, "logarithm of a negative number")


def sqrt(x: Symbol) -> Symbol:
    x = x.cast(float).confined(0.0, None, "square root of a negative number")
    return apply("sqrt", float, tuple(np.sqrt(np.abs(x.node.bounds))), x)


def power(base: Symbol, exponent: Symbol) -> Symbol:
    least, most = exponent.node.bounds
    if exponent.node.name == "float" and least == 0.5:
        return sqrt(base).with_fault_of(exponent)
    if exponent.node.name == "float" and least.is_integer() and abs(least) <= _LONGEST_PRODUCT:
        return power(base.cast(float), base.graph.symbol(int(least))).with_fault_of(exponent)
    if exponent.node.kind is not float and least >= 0 and base.node.kind is not float:
        return _product(+base, +exponent)
    if exponent.node.kind is not float and max(-least, most) <= _LONGEST_PRODUCT:
        product = _product(base.cast(float), abs(exponent))
        return where(exponent < 0, 1 / product, product) if least < 0 else product
    return _real_power(base.cast(float), exponent.cast(float))


def _product(base: Symbol, count: Symbol) -> Symbol:
    """A power by repeated squaring, which is exact where the result can be."""
    result, square = base.graph.symbol(base.node.kind(1)), base
    most, limit = count.node.bounds[1], None
    if base.node.kind is int:
        size = max(1, bounds.size(base.node.bounds)) ** min(most, 64)
        limit = (0 if base.node.bounds[0] >= 0 else -size), size
    for bit in range(most.bit_length()):
        square = _times(square, square, limit) if bit else square
        factor = where(count & 2**bit, square, base.node.kind(1))
        result = _times(result, factor, limit) if bit else factor
    return result.with_fault_of(base).with_fault_of(count)


def _times(left: Symbol, right: Symbol, limit: Bounds | None) -> Symbol:
    if any(x.node.name in ("constant", "float") and x.node.bounds[0] == 1 for x in (left, right)):
        return right if left.node.bounds == (1, 1) else left
    low, high = known = bounds_of("mul", left, right)
    if left.node is right.node and known is not UNBOUNDED:
        known = low, high = max(low, 0), high
    if limit:
        known = max(low, limit[0]), min(high, limit[1])
    return apply("mul", left.node.kind, known, left, right)


def _real_power(base: Symbol, exponent: Symbol) -> Symbol:
    (low, high), (least, most) = base.node.bounds, exponent.node.bounds
    known = UNBOUNDED
    if low > 1e-300 or low == 0 and least > 0:
        logs = math.log(max(low, 1e-308)), math.log(max(high, 1e-308))
        smallest, largest = bounds.of("mul", logs, (least, most))
        if math.isfinite(least):
            known = _around(math.exp(min(smallest, 709)) if low else 0, largest)
    result = apply("power", float, known, base, exponent)
    if low < 0:
        broken = (base < 0) & (exponent != exponent.rounded("floor"))
        result = result.failing(broken, "a negative number to a power that is not whole")
    if low <= 0 and least < 0:
        result = result.failing((base == 0) & (exponent < 0), "division by zero")
    return result


def _around(low: float, logarithm: float) -> Bounds:
    """Bounds of an exponential, from its least value and the logarithm of its largest."""
    if logarithm > 709:
        return UNBOUNDED
    return _widened(low if low > 1e-300 else 0, max(math.exp(logarithm), 1e-300))


def _widened(low: float, high: float) -> Bounds:
    return low - abs(low) * _SLACK, high + abs(high) * _SLACK
