"""What a game's `play` means, for every engine: it is recorded once, and all play the recording."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from learngames.games.core import symmetry
from learngames.games.core.kernel_code import TracedScript
from learngames.games.core.moves import Choice, Match, Move, Pick, play_out
from learngames.games.core.python_code import as_python
from learngames.games.core.recording import MOVES, Plan, Recording, needed, positions, record
from learngames.games.core.tabulation import tabulated
from learngames.ops import Value
from learngames.simd.shared import SharedArrays
from learngames.user_code import blamed, mistake, vetted

_HISTORIES_CHECKED_AHEAD = 100_000
_ADVICE = "Yield Chance(name) or Pick(name, count), which the engine answers from the run's seed"


class Script:
    """Plays the matches of one game.

    A mistake that bounds do not rule out is searched for at once, if few histories bear on it.
    Otherwise the recording keeps its check, and it is reported when a match runs into it.
    """

    def __init__(self, game: Any) -> None:
        self._game = game
        self.recording = self._as_written = self._record()
        if positions(self.recording.plan.steps, "require") and self._check_ahead():
            self.recording = self.recording.without_checks()

    @cached_property
    def match(self) -> Callable[..., Match]:
        """Given the members and the state, yields the moves of a match.

        Members, state and answers are ints, or arrays of them that broadcast together.
        """
        return as_python(self.recording, self.report)

    def traced(self, shared: SharedArrays, find: Callable[[Any], Any]) -> TracedScript:
        """The same script on a program's lanes. `find` picks out each run's game."""
        return TracedScript(self._for_kernels.plan, shared, lambda s: find(s).script._for_kernels)

    def refresh(self) -> None:
        """Make a user's game forget all that it has worked out, if `play` has changed since: as
        it does when a notebook gives a new value to a global name."""
        game = self._game
        if not game.built_in() and self._record() != self._as_written:
            for name in vars(game).keys() - type(game).model_fields.keys():
                del vars(game)[name]

    def report(self, faults: Value) -> None:
        """Raise the mistake that one of these numbers stands for, unless all are 0."""
        if number := int(np.max(faults, initial=0)):
            raise mistake(self._game, "play", *self.recording.mistakes[number - 1])

    @property
    def key(self) -> Plan:
        """Equal for games whose scripts trace to the same instructions."""
        return self.recording.plan

    @property
    def member_seats(self) -> frozenset[int]:
        """The seats in which it matters who sits there. With one match a round, that is fixed."""
        return frozenset(self.key.steps[n].detail for n in positions(self.key.steps, "member"))

    @property
    def payoff_bounds(self) -> list[tuple[float, float]]:
        """For each seat, bounds on its payoffs. They need not be reached, and may be infinite."""
        return [self.recording.bounds[payoff] for payoff in self.key.payoffs]

    @cached_property
    def anonymous(self) -> bool:
        """Whether all move at once, and it does not matter which other seat of a role did what."""
        return self.symmetric or symmetry.is_anonymous(self.recording, self._game.seats)

    @cached_property
    def symmetric(self) -> bool:
        """Whether the game is `anonymous`, and the seats of a role have one payoff function."""
        return symmetry.is_symmetric(self.recording, self._game.seats)

    @cached_property
    def _for_kernels(self) -> Recording:
        return tabulated(self.recording)

    def _record(self) -> Recording:
        if not self._game.built_in():
            return vetted(self._game, "play", record, _ADVICE)[1]
        with blamed(self._game, "play"):
            return record(self._game)

    def _check_ahead(self) -> bool:
        """Play all histories that could lead to a mistake, unless there are too many."""
        steps = self.key.steps
        relevant = set(needed(steps, positions(steps, "require")))
        unknown = [
            n for n in positions(steps, "state", *MOVES) if n in relevant and steps[n].cases > 1
        ]
        sizes = [steps[n].cases for n in unknown]
        if math.prod(sizes) > _HISTORIES_CHECKED_AHEAD or relevant & {*positions(steps, "member")}:
            return False
        grids: dict[int, Value] = dict(zip(unknown, np.indices(sizes, sparse=True), strict=True))
        answers = (grids.get(n, 0) for n in positions(steps, *MOVES))

        def answer(move: Move) -> Value:
            grid = next(answers)
            if isinstance(move, Pick):
                return np.minimum(grid, move.count - 1)
            return grid * move.reached if isinstance(move, Choice) else grid

        state = sum(grids.get(n, 0) for n in positions(steps, "state"))
        play_out(as_python(self.recording, self.report)([0] * len(self._game.seats), state), answer)
        return True
