"""Selten and Chmura's twelve games of two strategies, each with one equilibrium, which is mixed."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Annotated, Any, override

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from learngames.games.core.game import Game, Role, table
from learngames.games.core.moves import Choice, Play
from learngames.games.core.prospects import Policies
from learngames.ops import Value

# Both players' payoffs at (up, left), (up, right), (down, left) and (down, right).
_PAYOFFS = (
    ((10, 8), (0, 18), (9, 9), (10, 8)),
    ((9, 4), (0, 13), (6, 7), (8, 5)),
    ((8, 6), (0, 14), (7, 7), (10, 4)),
    ((7, 4), (0, 11), (5, 6), (9, 2)),
    ((7, 2), (0, 9), (4, 5), (8, 1)),
    ((7, 1), (1, 7), (3, 5), (8, 0)),
    ((10, 12), (4, 22), (9, 9), (14, 8)),
    ((9, 7), (3, 16), (6, 7), (11, 5)),
    ((8, 9), (3, 17), (7, 7), (13, 4)),
    ((7, 6), (2, 13), (5, 6), (11, 2)),
    ((7, 4), (2, 11), (4, 5), (10, 1)),
    ((7, 3), (3, 9), (3, 5), (10, 0)),
)


class SeltenChmura(Game):
    """A game of Selten and Chmura (2008), *Stationary Concepts for Experimental 2x2-Games*.

    Row plays up or down, and column left or right. The measures are ``p_up`` and ``p_left``.

    Parameters
    ----------
    number
        From 1 to 12. Games 1 to 6 have a constant sum, and game ``k + 6`` has the best replies of
        game ``k``.

    Examples
    --------
    >>> SeltenChmura(number=6).payoffs[0].tolist()
    [[7.0, 1.0], [3.0, 8.0]]
    """

    name = "selten-chmura"

    number: Annotated[int, Field(ge=1, le=len(_PAYOFFS))] = 1

    @cached_property
    @override
    def roles(self) -> dict[str, Role]:
        return {"row": Role(1, 2), "column": Role(1, 2)}

    @property
    @override
    def labels(self) -> dict[str, list[Any]]:
        return {"row": ["up", "down"], "column": ["left", "right"]}

    @table
    def payoffs(self) -> NDArray[np.float64]:
        """By (seat, row, column)."""
        return np.array(_PAYOFFS[self.number - 1], float).T.reshape(2, 2, 2)

    @override
    def play(self, members: Sequence[Value]) -> Play:
        row = yield Choice(0)
        column = yield Choice(1)
        return self.payoffs[0, row, column], self.payoffs[1, row, column]

    @override
    def measures(self, policies: Policies) -> dict[str, NDArray[Any]]:
        return {
            f"p_{names[0]}": policies[role][..., 0].mean(axis=(1, 2))
            for role, names in self.labels.items()
        }

    @override
    def kernel_key(self) -> Hashable:
        # The number only picks the table, so all twelve games share a kernel.
        return Game.kernel_key(self.replace(number=1))
