"""What a game's `play` yields, and how a runner steps through it."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from learngames.errors import InputError
from learngames.ops import Value, where
from learngames.simd.lanes import I32, I64, Lanes
from learngames.simd.streams import DRAW_BITS


@dataclass(slots=True)
class Choice:
    """A player's move. It is answered with the action, or with 0 where it is not `reached`.

    `seat` is the mover's position in `Game.seats`, and `sees` the row of its policy.
    """

    seat: int
    sees: Value = 0
    reached: Value = True


@dataclass(slots=True)
class Chance:
    """Nature's move, answered with an outcome of the lottery `Game.lotteries[name]`."""

    name: str

    def outcome(self, draw: Value, thresholds: Sequence[Value]) -> Value:
        """How many of the lottery's `cumulative_thresholds` the draw exceeds."""
        outcome: Value = 0
        for exceeded, threshold in enumerate(thresholds, 1):
            outcome = where(draw > threshold, exceeded, outcome)
        return outcome


@dataclass(slots=True)
class Pick:
    """Nature's move, answered with one of `0, ..., count - 1`, all equally likely."""

    name: str
    count: Value

    def outcome(self, draw: Value) -> Value:
        if isinstance(draw, Lanes):
            return (draw.astype(I64) * self.count >> DRAW_BITS).astype(I32)
        return (draw if isinstance(draw, int) else draw.astype(I64)) * self.count >> DRAW_BITS


type Move = Choice | Chance | Pick
type Play = Generator[Move, Value, Any]


class End(NamedTuple):
    """How a match ended: each seat's payoff, and the state in which the next round starts."""

    payoffs: Sequence[Value]
    state: Value = 0


type Match = Generator[Move, Value, End]


def cumulative_thresholds(name: str, probabilities: NDArray[np.float64]) -> list[int]:
    """The highest draw that gives each outcome but the last."""
    if not (np.min(probabilities) >= 0 and abs(np.sum(probabilities) - 1) < 1e-9):
        raise InputError(f"lottery {name!r} should have probabilities that sum to 1")
    return [round(share * 2**DRAW_BITS) - 1 for share in np.cumsum(probabilities)[:-1].tolist()]


def play_out(play: Match, answer: Callable[[Move], Value]) -> End:
    """Answer each move of a match, and return its end."""
    reply = None
    while True:
        try:
            move = play.send(reply)
        except StopIteration as end:
            return end.value
        reply = answer(move)


def replay(
    play: Match,
    history: Sequence[Value],
    seat: int,
    action: Value,
) -> Value:
    """The seat's payoff had it taken `action`, all else as in `history`.

    The history holds each move's answer; for a `Pick` it holds the draw, as the count may change.
    """
    entries = iter(history)

    def answer(move: Move) -> Value:
        entry = next(entries)
        if isinstance(move, Pick):
            return move.outcome(entry)
        return action if isinstance(move, Choice) and move.seat == seat else entry

    return play_out(play, answer).payoffs[seat]
