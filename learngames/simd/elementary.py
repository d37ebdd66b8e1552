"""Exponential and logarithm from basic arithmetic, so that every processor gives the same bits."""

import math
from typing import Any

import numpy as np

from learngames.simd.lanes import (
    F32,
    F64,
    I32,
    U32,
    Lanes,
    Value,
    as_lanes,
    fma,
    integer_like,
    intrinsic,
    select,
)

# Polynomials that interpolate near Chebyshev's points, lowest power first.
# 2**x on [-1/2, 1/2]:
_EXP2_SERIES = {
    F32: (1.0, 0.693147, 0.24022242, 0.055507336, 0.009671513, 0.001326473),
    F64: (1.0, 0.6931471805599462, 0.24022650695910075, 0.05550410866465167, 0.009618129107618665)
    + (0.0013333558200794592, 0.00015403530424776529, 1.5252672924850737e-05)
    + (1.3215451633221434e-06, 1.0205905413765595e-07, 7.070977866508139e-09),
}
# log2(m) / s in powers of s**2, where s = (m - 1) / (m + 1) and m**2 is in [1/2, 2]:
_LOG2_SERIES = {
    F32: (2.8853900798033365, 0.96179883880211, 0.5767151860190234, 0.43171769745887384),
    F64: (2.885390081777927, 0.9617966939243345, 0.5770780172463286, 0.4121984020482752)
    + (0.32061638813224547, 0.2614442493522915, 0.2429160853987535),
}
LOG2_E = math.log2(math.e)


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
    product = series * scale
    product.factors = series, scale
    return product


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


def exp(x: Lanes) -> Lanes:
    return exp2(x * LOG2_E)


def log(x: Lanes, of_two: float = math.log(2)) -> Lanes:
    """The logarithm, natural unless another value is given for that of 2."""
    special = select(x < 0, math.nan, select(x == 0, -math.inf, x))
    return select((x > 0) & (x < math.inf), log_of_positive(x, x.dtype, of_two), special)


def log_of_positive(x: Lanes, dtype: np.dtype[Any], of_two: float = math.log(2)) -> Lanes:
    """`log` of a finite number above 0, worked out in `dtype`, which may be narrower."""
    mantissa_bits, integer = np.finfo(x.dtype).nmant, integer_like(x.dtype)
    bits = x.view(integer)
    exponent = (bits - int(x.dtype.type(math.sqrt(0.5)).view(integer))) >> mantissa_bits
    excess = ((bits - (exponent << mantissa_bits)).view(x.dtype) - 1).astype(dtype)
    ratio = excess / (excess + 2)
    series = _polynomial(ratio * ratio, [of_two * c for c in _LOG2_SERIES[dtype]])
    return fma(ratio, series, exponent.astype(I32).astype(dtype) * of_two)


def power(base: Lanes, exponent: Lanes) -> Lanes:
    """`base ** exponent`; not a number if the base is negative and the exponent is not whole."""
    size = exp2(select(exponent == 0, 0.0, exponent * log(abs(base), of_two=1)))
    whole, minus = intrinsic("floor", exponent) == exponent, as_lanes(base.program, -1, size.dtype)
    sign = select(
        intrinsic("floor", exponent * 0.5) * 2 == exponent, 1.0, select(whole, minus, math.nan)
    )
    return select(base < 0, sign * size, size)
