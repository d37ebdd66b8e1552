"""Any game of two players who move at once."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, override

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator

from learngames.games.core.game import Game, Role, table
from learngames.games.core.moves import Choice, Play
from learngames.ops import Value
from learngames.parameters import Matrix

MAX_STRATEGIES = 1_000


class MatrixGame(Game):
    """The row player picks a row and the column player a column of both payoff matrices.

    Parameters
    ----------
    row_payoffs, column_payoffs
        Each player's payoffs, both by (row, column).
    row_strategies, column_strategies
        Optional names, such as those that a file of choices uses.

    Examples
    --------
    >>> dilemma = MatrixGame([[3, 0], [5, 1]], [[3, 5], [0, 1]])
    >>> dilemma.payoff_ranges["row"]
    (0.0, 5.0)
    """

    name = "matrix"

    row_payoffs: Matrix = Field(kw_only=False)
    column_payoffs: Matrix = Field(kw_only=False)
    row_strategies: tuple[int | str, ...] | None = None
    column_strategies: tuple[int | str, ...] | None = None

    @cached_property
    @override
    def roles(self) -> dict[str, Role]:
        return {"row": Role(1, len(self.row_payoffs)), "column": Role(1, len(self.row_payoffs[0]))}

    @property
    @override
    def labels(self) -> dict[str, list[Any]]:
        names = {"row": self.row_strategies, "column": self.column_strategies}
        return {role: list(names[role] or numbers) for role, numbers in super().labels.items()}

    @table
    def payoffs(self) -> NDArray[np.float64]:
        """By (seat, row, column)."""
        return np.array([self.row_payoffs, self.column_payoffs])

    @override
    def play(self, members: Sequence[Value]) -> Play:
        row = yield Choice(0)
        column = yield Choice(1)
        return self.payoffs[0, row, column], self.payoffs[1, row, column]

    @field_validator("row_payoffs", "column_payoffs")
    @classmethod
    def _check_rectangular(cls, matrix: Matrix) -> Matrix:
        lengths = {len(row) for row in matrix}
        if len(lengths) != 1 or 0 in lengths:
            raise ValueError("should have at least one row, and rows of one length")
        if max(len(matrix), *lengths) > MAX_STRATEGIES:
            raise ValueError(f"should have at most {MAX_STRATEGIES:,} rows and columns")
        return matrix

    @override
    def check_parameters(self) -> None:
        shapes = np.shape(self.row_payoffs), np.shape(self.column_payoffs)
        if shapes[0] != shapes[1]:
            raise ValueError(f"row_payoffs has shape {shapes[0]}, but column_payoffs {shapes[1]}")
        for role, count in zip(("row", "column"), shapes[0], strict=True):
            names = getattr(self, f"{role}_strategies")
            if names is not None and not len(names) == len(set(names)) == count:
                raise ValueError(f"{role}_strategies should be {count} different names")
