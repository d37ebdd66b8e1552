"""Where a parameter is searched for."""

import math
from dataclasses import dataclass, replace
from typing import Literal, Self


@dataclass(frozen=True)
class Range:
    """An interval, which the search sees as running from 0 to 1.

    Attributes
    ----------
    pole
        A point outside the interval. If given, equal steps of the search are equal factors in
        the distance from it: 0 gives a logarithmic scale.
    steps
        If given, only so many equal steps are tried. It is for parameters on which the fit
        depends in jumps, so that it has no gradient to follow.
    start
        A search starts from the best of many points ("screened"), or from what first-round play
        suggests ("guessed"). A parameter that is "read" stays there. One that is "costly" stays at
        its lowest, where the fit is quick to compute, unless a higher value fits better.
    """

    low: float
    high: float
    pole: float | None = None
    steps: int | None = None
    start: Literal["screened", "guessed", "read", "costly"] = "screened"

    def at(self, share: float) -> float:
        if not 0 < share < 1:
            return float(self.low if share <= 0 else self.high)
        if self.pole is None:
            return self.low + share * (self.high - self.low)
        near, far = self.low - self.pole, self.high - self.pole
        return float(min(max(self.pole + near * (far / near) ** share, self.low), self.high))

    def share(self, value: float) -> float:
        """The inverse of `at`."""
        value = min(max(value, self.low), self.high)
        if self.pole is None:
            return (value - self.low) / (self.high - self.low)
        near, far = self.low - self.pole, self.high - self.pole
        return math.log((value - self.pole) / near) / math.log(far / near)

    def within(self, low: float, high: float) -> Self:
        """The same kind of scale between other ends."""
        outside = self.pole is not None and not low <= self.pole <= high
        return replace(self, low=low, high=high, pole=self.pole if outside else None)


# It stays above 0, or one surprise in a held-out subject would make the score infinite.
TREMBLE = Range(1e-6, 1, pole=-0.01)
