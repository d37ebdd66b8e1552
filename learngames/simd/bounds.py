"""The least and the most that a result can be, given the same for its operands."""

import math
import operator
from collections.abc import Callable
from typing import Any

type Bounds = tuple[Any, Any]

UNBOUNDED = (-math.inf, math.inf)
"""Of a float that may be infinite, or not a number."""

_MONOTONE: dict[str, Callable[[Any, Any], Any]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "maximum": max,
    "minimum": min,
    "lshift": operator.lshift,
    "rshift": operator.rshift,
}


def of(name: str, left: Bounds, right: Bounds) -> Bounds:
    """Bounds of an operation on finite numbers. A whole divisor is taken not to be zero."""
    if name in _MONOTONE:
        return _corners(_MONOTONE[name], left, right)
    if name in ("and", "or", "xor"):
        return _bitwise(name, left, right)
    low, high = right
    if isinstance(low, float) and low <= 0 <= high:
        return UNBOUNDED
    if name == "mod":
        step = isinstance(low, int) and isinstance(left[0], int)
        return min(0, low + step), max(0, high - step)
    divisors = [d for d in (low, -1, 1, high) if d and low <= d <= high] or [1]
    return _corners(operator.truediv if name == "truediv" else operator.floordiv, left, divisors)


def union(first: Bounds, second: Bounds) -> Bounds:
    return min(first[0], second[0]), max(first[1], second[1])


def size(bounds: Bounds) -> Any:
    """The largest absolute value."""
    return max(-bounds[0], bounds[1])


def bits(bounds: Bounds) -> int:
    """The width of the machine integers that hold these whole numbers, and their negatives."""
    if size(bounds) >= 2**63:
        raise OverflowError(
            "this whole number may need more than 64 bits: compute it with floats, as 1.0 * x"
        )
    return 32 if size(bounds) < 2**31 else 64


def _corners(function: Callable[[Any, Any], Any], left: Any, right: Any) -> Bounds:
    values = [function(x, y) for x in left for y in right]
    return min(values), max(values)


def _bitwise(name: str, left: Bounds, right: Bounds) -> Bounds:
    if left[0] == left[1] and right[0] == right[1]:
        return _corners(getattr(operator, f"__{name}__"), left, right)
    limit = 1 << max(size(left), size(right)).bit_length()
    if name == "and" and (highs := [high for low, high in (left, right) if low >= 0]):
        return 0, min(highs)
    return 0 if min(left[0], right[0]) >= 0 else -limit, limit - 1
