"""Exponential and logarithm from basic arithmetic, so that every processor gives the same bits."""

import math

import numpy as np

from learngames.simd.lanes import F32, F64, U32, Lanes, Value, as_lanes, fma, integer_like, select

# 2**x on [-1/2, 1/2], lowest power first: a minimax fit for float32, Taylor's series for float64.
_EXP2_SERIES = {
    F32: (1.0, 0.693147, 0.24022242, 0.055507336, 0.009671513, 0.001326473),
    F64: tuple(math.log(2) ** power / math.factorial(power) for power in range(13)),
}
_LOG_TERMS = {F32: 5, F64: 11}


def _polynomial(x: Lanes, coefficients: list[float]) -> Lanes:
    result: Value = coefficients[-1]
    for coefficient in reversed(coefficients[:-1]):
        result = fma(x, result, coefficient)
    return result


def _exp2_in_range(x: Lanes) -> Lanes:
    info = np.finfo(x.dtype)
    # Adding this rounds x to a whole number n, and leaves the exponent field of 2**(n - 1) in the
    # low bits. The lowest n gives a field of zero: an exact 0, and never a slow subnormal number.
    rounder = 1.5 * 2.0**info.nmant + info.maxexp - 2
    rounded = x + rounder
    scale = (rounded.view(integer_like(x.dtype)) << info.nmant).view(x.dtype)
    series = _polynomial(x - (rounded - rounder), [2 * c for c in _EXP2_SERIES[x.dtype]])
    # The product is exact, so fusing it with a later sum changes no bit.
    return x.program.emit("fmul contract {0}, {1.ref}", x.dtype, series, scale)


def exp2(x: Lanes) -> Lanes:
    """2**x; exactly 0 where it would be subnormal."""
    info = np.finfo(x.dtype)
    x = select(x < info.minexp, info.minexp, x)
    return _exp2_in_range(select(x > info.maxexp + 1, info.maxexp + 1, x))


def exp2_nonpositive(x: Lanes) -> Lanes:
    """`exp2` for x <= 0, in fewer instructions."""
    lowest = as_lanes(x.program, np.finfo(x.dtype).minexp, x.dtype)
    if x.dtype == F64:
        return _exp2_in_range(select(x < lowest, lowest, x))
    # The bits of a negative float grow with its size, and integer units are less busy.
    bits = x.program.emit("call {type} @llvm.umin({0}, {1})", U32, x.view(U32), lowest.view(U32))
    return _exp2_in_range(bits.view(F32))


def log(x: Lanes) -> Value:
    """The natural logarithm."""
    mantissa_bits, integer = np.finfo(x.dtype).nmant, integer_like(x.dtype)
    bits = x.view(integer)
    exponent = (bits - int(x.dtype.type(math.sqrt(0.5)).view(integer))) >> mantissa_bits
    mantissa = (bits - (exponent << mantissa_bits)).view(x.dtype)
    ratio = (mantissa - 1) / (mantissa + 1)
    series = _polynomial(ratio * ratio, [2 / (2 * k + 1) for k in range(_LOG_TERMS[x.dtype])])
    result = fma(exponent.astype(integer_like(F32)).astype(x.dtype), math.log(2), ratio * series)
    result = select(x < math.inf, result, x)
    return select(x > 0, result, select(x == 0, as_lanes(x.program, -math.inf, x.dtype), math.nan))
