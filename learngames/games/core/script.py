"""What a game's `play` means, for every engine."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from learngames.games.core.moves import End, Match
from learngames.ops import Value
from learngames.simd.shared import SharedArrays


class Script:
    """Plays the matches of one game."""

    def __init__(self, game: Any) -> None:
        self._game = game

    def match(self, members: Sequence[Value], state: Value = 0) -> Match:
        """Yield the moves of a match. Members, state and answers are ints or arrays of them."""
        if self._game.own_states > 1:
            return End(*(yield from self._game.play(members, state)))
        return End((yield from self._game.play(members)))

    def traced(self, shared: SharedArrays, find: Callable[[Any], Any], copy: Any) -> Script:
        """The same script on a program's lanes. `find` picks out each run's game."""
        return Script(copy)

    @property
    def key(self) -> Hashable:
        """Equal for games whose scripts trace to the same instructions."""
        return None
