"""How subjects lean before they have learnt anything, as the log odds of each strategy.

Log odds mean the same under every rule and in every unit of payoff. Each model turns them into
its own first attractions.
"""

from collections import defaultdict

import numpy as np

from learngames.errors import InputError
from learngames.fitting.data.panel import Panel
from learngames.fitting.models.model import Settings, Values, Vector
from learngames.fitting.models.ranges import Range

MAX_ESTIMATED = 200
PREFIX = "log_odds"
_WIDEST = 10
_UNSEEN = 0.5  # added to each count, so that a strategy that nobody chose at first stays possible


class FirstPlay:
    """A parameter for each role, observation and strategy but the first, which has log odds 0."""

    def __init__(self, panels: list[Panel], estimated: bool) -> None:
        several = len({panel.role for panel in panels}) > 1
        self._names = {panel: _names(panel, several) for panel in panels}
        span = Range(-_WIDEST, _WIDEST, start="guessed" if estimated else "read")
        self.ranges = {
            name: span for rows in self._names.values() for row in rows for name in row[1:]
        }
        if estimated and len(self.ranges) > MAX_ESTIMATED:
            raise InputError(
                f'initial="estimated" would estimate {len(self.ranges):,} first attractions; the '
                f'limit is {MAX_ESTIMATED}, so use initial="first-round"'
            )

    def log_odds(self, settings: Settings, panel: Panel) -> Vector:
        """A table (observations, actions)."""
        return np.array([[settings.get(name, 0.0) for name in row] for row in self._names[panel]])

    def guess(self, repeats: Vector) -> Values:
        """From each subject's first choice at each observation."""
        counts: dict[str, float] = defaultdict(lambda: _UNSEEN)
        for panel, names in self._names.items():
            tally, table = panel.tally, np.zeros(panel.player.shape)
            weights = repeats[panel.owners[tally.histories]]
            np.add.at(table, (tally.observations, tally.first_actions), weights)
            for name, count in zip(np.ravel(names).tolist(), table.flat, strict=True):
                counts[name] += count
        return {
            name: float(np.log(counts[name] / counts[row[0]]))
            for rows in self._names.values()
            for row in rows
            for name in row[1:]
        }


def _names(panel: Panel, by_role: bool) -> list[list[str]]:
    start = f"{PREFIX}_{panel.role}" if by_role else PREFIX
    ends = [f"_after_{sight}" for sight in panel.sights] if len(panel.sights) > 1 else [""]
    return [[f"{start}_{strategy}{end}" for strategy in panel.strategies] for end in ends]
