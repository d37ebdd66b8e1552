"""The mixtures at which a player's set of best replies changes, found in exact arithmetic.

They are the vertices of the best-reply polyhedron (von Stengel 2002). The double description method
(Fukuda and Prodon 1996) finds them by adding one reply at a time, and ties need no special care.
"""

import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from learngames.analysis.strategic_form import Floats, Payoffs

type Flags = NDArray[np.bool]
type Indices = NDArray[np.intp]

_BLOCK = 1 << 18  # pairs compared at once
_ACCIDENT = 1e-3


class Vertices(NamedTuple):
    """By vertex: a mixture of the other's strategies, those unused in it, and the best replies."""

    mixtures: Floats
    unused: Flags
    best: Flags


def best_reply_vertices(payoffs: Payoffs) -> Vertices:
    """For the seat that has these payoffs."""
    regrets = _whole_numbers(payoffs.regrets())
    size = regrets.shape[1]
    # The edges of a cone: one for each pure strategy, and one that is no mixture and always stays.
    mixtures = np.eye(size + 1, size)
    tight = np.column_stack([mixtures == 0, np.arange(size + 1) < size])
    # By edge: the sum of its weights, then what each reply yet to be added earns below the best.
    exact = np.ones((size + 1, len(regrets)), object)
    exact[:size, 1:], exact[size, 0] = (regrets[1:] - regrets[0]).T, 0
    for _ in regrets[1:]:
        slack, exact = exact[:, 1], np.delete(exact, 1, axis=1)
        signs = np.sign(slack).astype(int)
        inside, outside = _neighbours(tight, signs, size)
        parts = -slack[outside, None] * exact[inside], slack[inside, None] * exact[outside]
        new = parts[0] + parts[1]
        first, second = ((part[:, :1] / new[:, :1]).astype(float) for part in parts)
        between = first * mixtures[inside] + second * mixtures[outside]
        new //= np.gcd.reduce(new, axis=1, keepdims=True) if len(new) else 1
        kept = signs >= 0
        exact, mixtures = np.vstack([exact[kept], new]), np.vstack([mixtures[kept], between])
        on_reply = np.append(signs[kept] == 0, np.ones(len(new), bool))
        tight = np.column_stack(
            [np.vstack([tight[kept], tight[inside] & tight[outside]]), on_reply]
        )
    real = mixtures.any(axis=1)
    return Vertices(mixtures[real], tight[real, :size], tight[real, size:])


def _neighbours(tight: Flags, signs: NDArray[np.int_], size: int) -> tuple[Indices, Indices]:
    """The pairs of edges, one on each side of a new constraint, that span a face of their own."""
    inside, outside = np.flatnonzero(signs > 0), np.flatnonzero(signs < 0)
    first, second = pairs(tight[inside], ~tight[outside], tight[inside].sum(axis=1) - size + 1)
    first, second = inside[first], outside[second]
    # Enough shared constraints settle it, unless both edges have more than they need.
    degenerate = tight.sum(axis=1) > size
    doubtful = np.flatnonzero(degenerate[first] & degenerate[second])
    shared = tight[first[doubtful]] & tight[second[doubtful]]
    on_face = np.bincount(pairs(shared, ~tight[degenerate])[0], minlength=len(doubtful))
    return np.delete(first, doubtful[on_face > 2]), np.delete(second, doubtful[on_face > 2])


def pairs(first: Flags, second: Flags, allowed: Any = 0) -> tuple[Indices, Indices]:
    """The pairs of rows that have at most `allowed` flags in common; it may differ by first row."""
    found = [(np.arange(0), np.arange(0))]
    stack = [
        (np.arange(len(first)), np.arange(len(second)), np.zeros(len(first), int) + allowed, 0)
    ]
    while stack:
        rows, columns, spare, flag = stack.pop()
        if not (len(rows) and len(columns)):
            continue
        if len(rows) * len(columns) <= _BLOCK or flag == first.shape[1]:
            common = first[rows, flag:].astype("f") @ second[columns, flag:].astype("f").T
            row, column = np.divmod(
                np.flatnonzero(common <= spare.astype("f")[:, None]), len(columns)
            )
            found.append((rows[row], columns[column]))
            continue
        # Split on one flag, which rules out whole blocks without comparing them.
        raised, left = second[columns, flag], spare - first[rows, flag]
        stack.append((rows, columns[~raised], spare, flag + 1))
        stack.append((rows[left >= 0], columns[raised], left[left >= 0], flag + 1))
    row, column = map(np.concatenate, zip(*found, strict=True))
    return row, column


def _whole_numbers(regrets: Payoffs) -> NDArray[np.object_]:
    """In proportion to the regrets, with the ties that rounding hid, as of 0.1 + 0.2 with 0.3."""
    values, firsts, places = np.unique(regrets.values, return_index=True, return_inverse=True)
    errors, positive = regrets.errors.flat[firsts], values[values > 0]
    unit = Fraction(positive[0] if len(positive) else 1)
    doubt = min(errors[-len(positive)] / unit, 1e-9)
    ratios: list[Fraction] = []
    for value, error in zip(values, errors, strict=True):
        ratio = Fraction(value) / unit
        margin = error / unit + ratio * doubt
        # With a larger denominator, some fraction would lie within the margin by accident.
        simple = ratio.limit_denominator(1 + int(math.sqrt(_ACCIDENT / (margin or 1))))
        candidates = [simple, *filter(None, ratios[-1:]), ratio]
        ratios.append(next(each for each in candidates if abs(each - ratio) <= margin))
    scale = math.lcm(*(ratio.denominator for ratio in ratios))
    return np.array([int(ratio * scale) for ratio in ratios], object)[places]
