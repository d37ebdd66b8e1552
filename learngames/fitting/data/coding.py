"""Which of a game's roles and actions the words and numbers in a file stand for."""

import reprlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from learngames.analysis.quantal_response import is_symmetric, payoff_matrices
from learngames.errors import InputError
from learngames.fitting.data.column import Column
from learngames.games.core.game import Game

PAYOFF_ROUNDING = 0.005
"""How far a file's payoff may lie from the game's, as a share of the game's payoff range."""

_OWN_NAMES = "the game's own names"
_MOSTLY = 0.75


class Reading(NamedTuple):
    """Each row's actions, or -1 where a cell is not among its role's `names`."""

    names: list[Sequence[Any]]
    own: NDArray[np.intp]
    other: NDArray[np.intp] | None

    @property
    def misfits(self) -> NDArray[np.bool]:
        return self.own < 0 if self.other is None else (self.own < 0) | (self.other < 0)


def game_roles(game: Game, roles: Column, names: Sequence[Any] | None) -> NDArray[np.intp]:
    """Each row's role, as a position in `game.roles`."""
    if names is not None and len(names) != len(game.roles):
        raise InputError(f"role_names should give one name for each of {', '.join(game.roles)}")
    found = roles.positions(names or list(game.roles))
    if names is None and is_symmetric(game):
        return np.maximum(found, 0)
    roles.refuse(
        found < 0,
        f"is none of {', '.join(map(str, names or game.roles))}; the option role_names lists what "
        f"the file calls {' and '.join(game.roles)}",
    )
    return found


@dataclass(frozen=True)
class Decoder:
    """Finds the one reading of a file's choices that fits the game."""

    game: Game
    roles: NDArray[np.intp]
    choice: Column
    opponent: Column | None
    payoff: Column | None
    payoffs: NDArray[np.float64] | None

    def decode(
        self, strategies: Sequence[Any] | None, numbered_from: int | None
    ) -> tuple[str, Reading]:
        """What the choices were taken to be, and the actions."""
        readings = {
            meaning: self._read(names)
            for meaning, names in self._candidates(strategies, numbered_from).items()
        }
        fitting = [meaning for meaning, reading in readings.items() if not reading.misfits.any()]
        if self.opponent and self.payoff and fitting:
            wrong = {name: self._wrong_payoffs(readings[name]).sum() for name in fitting}
            self._refuse_wrong_payoffs(readings[min(fitting, key=wrong.__getitem__)])
            fitting = [meaning for meaning in fitting if not wrong[meaning]]
        elif _OWN_NAMES in readings and readings[_OWN_NAMES].misfits.mean() < 1 - _MOSTLY:
            # Otherwise a stray 0 among demands of 1 to 8 would shift every choice by one.
            self._refuse_misfits(readings[_OWN_NAMES])
        if not fitting:
            self._refuse_misfits(min(readings.values(), key=lambda each: each.misfits.sum()))
        if len(fitting) > 1 and _OWN_NAMES not in fitting:
            raise InputError(
                f"{self.choice.title} may number the strategies from 0 or from 1, since neither 0 "
                "nor the highest number occurs: give the option numbered_from"
            )
        return fitting[0], readings[fitting[0]]

    def game_payoffs(self, reading: Reading) -> NDArray[np.float64]:
        """What the game pays for each row's pair of choices."""
        assert reading.other is not None
        payoffs = np.zeros(len(self.roles))
        for role, matrix in enumerate(payoff_matrices(self.game).values()):
            rows = self.roles == role
            payoffs[rows] = matrix[reading.own[rows], reading.other[rows]]
        return payoffs

    def file_payoffs(self) -> NDArray[np.float64] | None:
        """The file's payoffs, which the game must be able to pay."""
        if self.payoff is None or self.payoffs is None:
            return None
        ranges = np.array([self.game.payoff_ranges[role] for role in self.game.roles])[self.roles]
        possible = np.clip(self.payoffs, *ranges.T)
        self.payoff.refuse(
            np.abs(possible - self.payoffs) > self._tolerance,
            lambda row: "is outside the game's payoffs, from {:g} to {:g}".format(*ranges[row]),
        )
        return possible

    @property
    def _tolerance(self) -> float:
        return PAYOFF_ROUNDING * float(np.ptp(list(self.game.payoff_ranges.values())))

    def _candidates(
        self, strategies: Sequence[Any] | None, numbered_from: int | None
    ) -> dict[str, list[Sequence[Any]]]:
        counts = [role.actions for role in self.game.roles.values()]
        if strategies is not None:
            if set(counts) != {len(strategies)}:
                raise InputError(
                    f"strategies lists {len(strategies)} names, but the game's roles have "
                    f"{' and '.join(map(str, counts))} strategies"
                )
            return {"the given strategies": [strategies] * len(counts)}
        candidates: dict[str, list[Sequence[Any]]] = {
            f"positions numbered from {first}": [range(first, first + count) for count in counts]
            for first in ((0, 1) if numbered_from is None else (numbered_from,))
        }
        labels: list[Sequence[Any]] = [self.game.labels[role] for role in self.game.roles]
        named = [names for names in labels if list(names) != list(range(len(names)))]
        if not named or numbered_from is not None:
            return candidates
        if len(named) == 1 and is_symmetric(self.game):
            labels = named * 2
        return {_OWN_NAMES: labels} | candidates

    def _read(self, names: list[Sequence[Any]]) -> Reading:
        def actions(column: Column, roles: NDArray[np.intp]) -> NDArray[np.intp]:
            return np.choose(roles, [column.positions(own) for own in names])

        other = actions(self.opponent, 1 - self.roles) if self.opponent else None
        return Reading(names, actions(self.choice, self.roles), other)

    def _refuse_misfits(self, reading: Reading) -> None:
        def cause(role: int) -> str:
            names = ", ".join(map(reprlib.repr, reading.names[role][:15]))
            return (
                f"is not a strategy of the game's role {list(self.game.roles)[role]}, which has "
                f"{names}{', ...' * (len(reading.names[role]) > 15)}; if the file names them "
                "otherwise, give the option strategies or numbered_from"
            )

        self.choice.refuse(reading.own < 0, lambda row: cause(self.roles[row]))
        if self.opponent and reading.other is not None:
            self.opponent.refuse(reading.other < 0, lambda row: cause(1 - self.roles[row]))

    def _wrong_payoffs(self, reading: Reading) -> NDArray[np.bool]:
        assert self.payoffs is not None
        return np.abs(self.game_payoffs(reading) - self.payoffs) > self._tolerance

    def _refuse_wrong_payoffs(self, reading: Reading) -> None:
        assert self.payoff is not None
        self.payoff.refuse(
            self._wrong_payoffs(reading),
            lambda row: (
                f"is not the {self.game_payoffs(reading)[row]:g} that the game pays for these "
                'choices; correct the game or the file, or ignore the column with payoff=""'
            ),
        )
