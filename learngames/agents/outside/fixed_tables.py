"""Fixed policies that differ between members or between runs."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Annotated, Any, Self, override

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator

from learngames.agents.core.unchanging import Unchanging
from learngames.agents.rule import Uniforms
from learngames.errors import InputError
from learngames.player import Player


class FixedTables(Unchanging):
    """Each player keeps to its own table of probabilities.

    `tables` has an array (runs, observations, actions) under each player's name. An array for one
    run serves for all.
    """

    name = "fixed-tables"

    tables: dict[str, Annotated[Any, AfterValidator(lambda table: np.asarray(table, float))]]

    @classmethod
    def of(cls, tables: NDArray[np.float64], players: Sequence[Player]) -> Self:
        """From checked probabilities with the axes (runs, members, observations, actions)."""
        return cls(tables={player.name: tables[:, m] for m, player in enumerate(players)})

    @property
    def runs(self) -> int:
        return len(next(iter(self.tables.values())))

    @override
    def for_runs(self, runs: range) -> Self:
        if self.runs == 1:
            return self
        if runs.stop > self.runs:
            raise InputError(
                f"{next(iter(self.tables))}'s policy has tables for {self.runs:,} runs, "
                f"but {runs.stop:,} are needed"
            )
        return self.replace(tables={n: t[runs.start : runs.stop] for n, t in self.tables.items()})

    @override
    def start(self, player: Player, uniforms: Uniforms) -> NDArray[np.float64]:
        return self.tables[player.name]

    @override
    def check(self, player: Player) -> None:
        if player.name not in self.tables or self.tables[player.name].shape[1:] != player.shape:
            raise InputError(
                f"the fixed tables have none of shape {player.shape} for {player.name}"
            )

    @override
    def kernel_key(self) -> Hashable:
        return type(self)

    @override
    def __eq__(self, other: Any) -> bool:
        return (
            isinstance(other, FixedTables)
            and self.tables.keys() == other.tables.keys()
            and all(np.array_equal(t, other.tables[name]) for name, t in self.tables.items())
        )

    @override
    def __hash__(self) -> int:
        return hash((*self.tables, self.runs))

    @override
    def __repr_args__(self) -> Iterator[tuple[str, Any]]:
        return iter({"runs": self.runs, "members": len(self.tables)}.items())
