"""What each action would have paid, in a match in which all moved at once."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from learngames.games.core.game import Game
from learngames.games.core.moves import Choice, Move, Pick, play_out


@dataclass(slots=True)
class FinishedMatch:
    """`history` holds each move's answer, but for a `Pick` the draw, as its count may change."""

    game: Game
    members: list[int]
    state: int
    history: list[int]
    _forgone: list[NDArray[np.float64]] | None = None

    def forgone_payoffs(self, seat: int) -> NDArray[np.float64]:
        if self._forgone is None:
            self._forgone = self._of_all_seats()
        return self._forgone[seat].copy()

    def _of_all_seats(self) -> list[NDArray[np.float64]]:
        """One match on arrays, with an entry for each action of each seat."""
        counts = tuple(self.game.roles[role].actions for role in self.game.seats)
        (seats, actions, parts), entries = _deviations(counts), iter(self.history)

        def answer(move: Move) -> Any:
            entry = next(entries)
            if isinstance(move, Choice):
                return np.where(seats == move.seat, actions, entry)
            return move.outcome(entry) if isinstance(move, Pick) else entry

        payoffs = play_out(self.game.match(self.members, self.state), answer).payoffs
        zeros = np.zeros(len(seats))
        return [(zeros + own)[part].copy() for own, part in zip(payoffs, parts, strict=True)]


@functools.lru_cache(maxsize=8)
def _deviations(counts: tuple[int, ...]) -> tuple[NDArray[Any], NDArray[Any], list[slice]]:
    """Each entry's seat and action, and each seat's entries."""
    ends = np.cumsum(counts).tolist()
    parts = [slice(end - count, end) for end, count in zip(ends, counts, strict=True)]
    seats = np.arange(len(counts)).repeat(counts)
    return seats, np.concatenate([np.arange(count) for count in counts]), parts
