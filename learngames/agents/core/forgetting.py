"""Multiplying by a factor below 1, round after round, without underflow.

Left alone, such products pass through the subnormal numbers, which are slow and imprecise, and end
at 0. Here they stop shrinking once they are negligible. Zeros stay zero, and nothing else becomes
zero.
"""

from learngames.ops import Value, maximum, total, where

_LEAST_KEPT = 1e-50
_NEGLIGIBLE_ROW = 1e-100
_NEGLIGIBLE_ENTRY = 1e-250  # times _LEAST_KEPT, it is still a normal number


def forget(values: Value, kept: Value, signed: bool = False) -> Value:
    """`kept * values`. A row that is negligible as a whole stays as it is, to keep its ratios."""
    sizes = abs(values) if signed else values
    kept = where(total(sizes) > _NEGLIGIBLE_ROW, maximum(kept, _LEAST_KEPT), 1.0)
    return where(sizes > _NEGLIGIBLE_ENTRY, kept * values, values)
