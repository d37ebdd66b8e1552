"""What `simulate` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, override

import numpy as np
from numpy.typing import NDArray

from learngames.analysis.metrics import Columns
from learngames.games.core.game import Game

if TYPE_CHECKING:
    import pandas as pd

    from learngames.results.summary_table import Summary

_BY_RUN = (
    *("columns", "policies", "values", "checkpoint"),
    *("curve_columns", "history", "value_history", "play_columns"),
)


@dataclass(frozen=True, eq=False)
class Result:
    """Runs of one game.

    Attributes
    ----------
    game, agents
        What was simulated, with each role's rule in force.
    policies
        For each role, the final policies: (runs, observations, actions). A role with several
        members has an axis for them after `runs`.
    values
        Likewise the values that the rules keep, such as Q-values or propensities.
    history, value_history
        Policies and values at each recorded period: (runs, periods, ...). A run that has stopped
        keeps its final ones.
    columns, curve_columns, play_columns
        The contents of `table`, `curves` and `plays`, as arrays.
    options
        The seed and the stopping rule in force.
    checkpoint
        What ``simulate(start=...)`` goes on from. Its contents may change between releases.
    """

    game: Game
    agents: Mapping[str, Any]
    columns: Columns
    policies: dict[str, NDArray[np.float64]]
    curve_columns: Columns
    history: dict[str, NDArray[np.float64]]
    values: Columns = field(default_factory=dict)
    value_history: Columns = field(default_factory=dict)
    play_columns: Columns = field(default_factory=dict)
    checkpoint: Columns = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row a run."""
        return _frame(self.columns)

    @cached_property
    def curves(self) -> pd.DataFrame:
        """The metrics at the periods in `record`: one row for each run and period."""
        return _frame(self.curve_columns)

    @cached_property
    def plays(self) -> pd.DataFrame:
        """What happened in the periods in `log`: one row a move."""
        return _frame(self.play_columns)

    def summary(
        self, metrics: str | Sequence[str] | None = None, *, confidence: float = 0.95
    ) -> Summary:
        """Each metric's mean over the runs, with its confidence interval."""
        from learngames.results.summary import summarise

        return summarise(self.table, metrics, confidence=confidence)

    def part(self, start: int, stop: int) -> Result:
        """The runs at these positions."""
        runs = self.columns["run"][start:stop]

        def cut(name: str) -> Any:
            arrays = getattr(self, name)
            rows = slice(start, stop)
            if arrays and name in ("curve_columns", "play_columns"):
                rows = slice(*np.searchsorted(arrays["run"], [runs[0], runs[-1] + 1]))
            return {key: array[rows] for key, array in arrays.items()}

        return replace(self, **{name: cut(name) for name in _BY_RUN})

    def __len__(self) -> int:
        return len(self.columns["run"])

    @override
    def __repr__(self) -> str:
        return f"<Result: {len(self):,} runs of {self.game!r}>"


def concatenate(parts: Sequence[Result]) -> Result:
    """Join results that differ only in their runs."""

    def join(name: str) -> Any:
        arrays = [getattr(part, name) for part in parts]
        return {key: np.concatenate([each[key] for each in arrays]) for key in arrays[0]}

    if len(parts) == 1:
        return parts[0]
    return replace(parts[0], **{name: join(name) for name in _BY_RUN})


def _frame(columns: Columns) -> pd.DataFrame:
    import pandas as pd  # slow to import, and not needed to start simulating

    return pd.DataFrame(columns)
