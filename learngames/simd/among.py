"""Equal chances among some of the actions, which can be drawn from by counting."""

from dataclasses import dataclass

import numpy as np

from learngames.simd.lanes import Value
from learngames.simd.rows import Row


@dataclass(eq=False, repr=False, kw_only=True)
class Among(Row):
    """The probabilities that `among` gives, with what they were made of."""

    chosen: Row
    tremble: Value


def among(chosen: Value, tremble: Value = 0.0) -> Value:
    """Equal probabilities for the actions at which `chosen` holds.

    With probability `tremble`, the choice is among all actions instead.
    """
    shares = np.where(chosen, 1.0, 0.0)
    if not isinstance(shares, Row):
        shares = shares / shares.sum(axis=-1, keepdims=True)
        return shares * (1 - tremble) + tremble / shares.shape[-1]
    row = shares * ((1 - tremble) / shares.sum()) + tremble / len(shares)
    return Among(row.program, row.size, row.at, chosen=chosen, tremble=tremble)
