"""A published claim, beside what was measured."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from learngames.results.result import Result
from learngames.results.sweep import Sweep


class Claim(NamedTuple):
    """It holds if the measured value lies between the bounds, or on one."""

    claim: str
    measure: str
    measured: float
    at_least: float = -math.inf
    at_most: float = math.inf

    @property
    def bound(self) -> str:
        if math.isinf(self.at_least):
            return f"<= {self.at_most:.4g}"
        if math.isinf(self.at_most):
            return f">= {self.at_least:.4g}"
        return f"{self.at_least:.4g} to {self.at_most:.4g}"


def claims_table(claims: Iterable[Claim]) -> pd.DataFrame:
    """A row for each, with rows of the same claim together."""
    claims = list(claims)
    order = [each.claim for each in claims]
    rows = [
        (c.claim, c.measure, c.measured, c.bound, bool(c.at_least <= c.measured <= c.at_most))
        for c in sorted(claims, key=lambda each: order.index(each.claim))
    ]
    return pd.DataFrame(rows, columns=["claim", "measure", "measured", "bound", "holds"])


def by_variant(sweep: Sweep) -> dict[str, Result]:
    return {values["variant"]: result for values, result in sweep.cells()}


def recorded(result: Result) -> NDArray[np.int_]:
    """The periods of its history."""
    return np.unique(result.curve_columns["period"])


def mean_at(result: Result, measure: str, period: int) -> float:
    """The mean over the runs at a recorded period."""
    columns = result.curve_columns
    return float(columns[measure][columns["period"] == period].mean())


BOUNDS_NOTE = (
    "The bounds are this library's, for the default number of runs; fewer runs can miss them by "
    "chance."
)
