"""Any game in which all move at once, from an array of payoffs."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, override

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator

from learngames.games.core.game import Game, Role, all_choose, table
from learngames.games.core.leaves import MAX_LEAVES
from learngames.games.core.moves import Play
from learngames.ops import Value


class NormalForm(Game):
    """Each player picks an index on its own axis of the payoff array.

    Parameters
    ----------
    payoffs
        By (player, first player's action, second player's action, ...): a list with an array for
        each player.
    role_names
        By default "player1", "player2", ...
    strategies
        Optional names of each player's actions.

    Examples
    --------
    >>> same = np.zeros((2, 2, 2))
    >>> same[0, 0, 0] = same[1, 1, 1] = 1
    >>> NormalForm([same, same, 2 * same]).payoff_ranges["player3"]
    (0.0, 2.0)
    """

    name = "normal-form"

    payoffs: tuple[Any, ...] = Field(kw_only=False)
    role_names: tuple[str, ...] | None = None
    strategies: tuple[tuple[int | str, ...], ...] | None = None

    @table
    def array(self) -> NDArray[np.float64]:
        return np.array(self.payoffs)

    @cached_property
    @override
    def roles(self) -> dict[str, Role]:
        names = self.role_names or [f"player{k + 1}" for k in range(len(self.array))]
        return {name: Role(1, n) for name, n in zip(names, self.array.shape[1:], strict=True)}

    @override
    def play(self, members: Sequence[Value]) -> Play:
        actions = yield from all_choose(len(self.seats))
        return [self.array[seat, *actions] for seat in range(len(actions))]

    @property
    @override
    def labels(self) -> dict[str, list[Any]]:
        if self.strategies is None:
            return super().labels
        return dict(zip(self.roles, map(list, self.strategies), strict=True))

    @field_validator("payoffs", mode="before")
    @classmethod
    def _read_array(cls, payoffs: Any) -> tuple[Any, ...]:
        try:
            array = np.array(payoffs, float)
        except ValueError, TypeError:
            raise ValueError("should be numbers, in one shape for all players") from None
        if array.ndim < 2 or len(array) != array.ndim - 1 or not array.size:
            raise ValueError(
                f"has shape {array.shape}, but needs a first axis of players and then an axis for "
                "each of them; if the players are on the last axis, use np.moveaxis(payoffs, -1, 0)"
            )
        if array[0].size > MAX_LEAVES:
            raise ValueError(f"should have at most {MAX_LEAVES:,} profiles of actions")
        if not np.isfinite(array).all():
            raise ValueError("should be finite")
        return _nested(array)

    @override
    def check_parameters(self) -> None:
        players, *actions = self.array.shape
        names = self.role_names
        if (
            names is not None
            and not len(names) == len(set(filter(str.isidentifier, names))) == players
        ):
            raise ValueError(f"role_names should be {players} different words")
        if self.strategies is not None:
            counts = [len(own) for own in self.strategies if len(set(own)) == len(own)]
            if counts != actions or len(self.strategies) != players:
                raise ValueError(f"strategies should be lists of {actions} different names")


def _nested(array: NDArray[np.float64]) -> tuple[Any, ...]:
    return tuple(array.tolist() if array.ndim == 1 else map(_nested, array))
