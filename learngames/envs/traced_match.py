"""The parts of a traced match that the kernel and the vector environment share."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from numpy.typing import NDArray

from learngames.games.core.game import Game
from learngames.games.core.moves import Chance, Match, Pick, replay
from learngames.ops import Value
from learngames.simd.lanes import I32, as_lanes
from learngames.simd.program import Program
from learngames.simd.rows import Row
from learngames.simd.streams import Streams, advance, first_states


class TracedNature:
    """The streams of chance, in fields "chance <name>", and the first value of the field "state".

    `find` picks out each run's game. Without it all runs play `game`, whose odds are compiled in.
    """

    def __init__(
        self, program: Program, game: Game, find: Callable[[Any], Game] | None = None
    ) -> None:
        self._program, self._game, self._find = program, game, find
        self._streams: dict[str, Streams] = {}

    def draw(self, name: str, wanted: Value = True) -> Value:
        if name not in self._streams:
            self._streams[name] = Streams(self._program, f"chance {name}")
        return self._streams[name].draw(0, wanted)

    def pick(self, move: Pick) -> Value:
        return move.outcome(self.draw(move.name))

    def entry(self, move: Chance | Pick, wanted: Value = True) -> Value:
        """What a history holds for the move: a lottery's outcome, or the draw of a `Pick`."""
        if isinstance(move, Pick):
            return self.draw(move.name, wanted)
        thresholds: Sequence[Value] = self._game.thresholds[move.name]
        if self._find is not None:
            read = partial(_threshold, self._find, move.name)
            thresholds = [
                self._program.parameter(I32, partial(read, k)) for k in range(len(thresholds))
            ]
        return as_lanes(self._program, move.outcome(self.draw(move.name, wanted), thresholds), I32)

    def start(self, records: NDArray[Any], seed: int, runs: range) -> None:
        for name in self._streams:
            records[f"chance {name}"][:, 0] = first_states(seed, runs, name)
        if self._game.state_count > 1:
            first = Pick("first state", self._game.state_count)
            draws, _ = advance(list(first_states(seed, runs, first.name).T))
            records["state"][:, 0, 0] = first.outcome(draws)


def forgone_row(
    program: Program, match: Callable[[], Match], history: Sequence[Value], seat: int, actions: int
) -> Row:
    """What each action would have paid the seat. `match` starts the same match again."""
    return Row(program, actions, lambda action: replay(match(), history, seat, action))


def _threshold(find: Callable[[Any], Game], name: str, index: int, source: Any) -> int:
    return find(source).thresholds[name][index]
