"""A game's matches on plain numbers, for the environments that Python steps."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from typing import Any, override

import numpy as np
from numpy.typing import NDArray

from learngames.envs.checks import NOT_STARTED, seed_and_run, whole_numbers
from learngames.envs.finished_match import FinishedMatch
from learngames.envs.nature import Nature
from learngames.errors import InputError
from learngames.games.core.game import Game
from learngames.games.core.matching import seat_members
from learngames.games.core.moves import Chance, Choice, End, Match, Move, Pick

type MatchListener = Callable[[Sequence[int], list[tuple[int, int, int]], Sequence[float]], None]
"""Takes the member in each seat, each move as (seat, observation, action), and the payoffs."""


class Referee:
    """Seats the members, moves for chance, and keeps what lasts from round to round.

    Attributes
    ----------
    names
        Each role's agents.
    seated, payoffs
        The agent in each seat of the latest match, and its payoff once the match is over.
    state
        In which the next round starts.
    """

    def __init__(self, game: Game) -> None:
        self.game = game
        self.names = {r: [f"{r}_{m}" for m in range(count)] for r, count in game.members.items()}
        self.on_match: MatchListener | None = None
        self.wants_seed = True
        self.payoffs: Sequence[float] = ()
        self._candidates = [self.names[role] for role in game.seats]
        self._thresholds, self._keeps_matches = game.thresholds, game.simultaneous
        self._reseats = game.matches > 1 or game.edges is not None
        self._nature: Nature | None = None
        self._play: Match | None = None

    @property
    def has_begun(self) -> bool:
        return self._nature is not None

    def reset(self, seed: int | None, options: dict[str, Any] | None) -> None:
        if seed is not None or self.wants_seed:
            self.seed(*seed_and_run(seed, options), given=seed is not None)
        if options and "checkpoint" in options:
            self.restore(options["checkpoint"])
        self._play = None
        self._finished: dict[str, tuple[FinishedMatch, int]] = {}

    def seed(self, seed: int, run: int, given: bool) -> None:
        """Begin a run. The seed is not `given` if it was drawn for lack of one."""
        self._nature = Nature(seed, run)
        self._draw, self.state = self._nature.draw, 0
        self.wants_seed, self.has_seed, self.payoffs = False, given, ()
        self._orders = {role: list(range(count)) for role, count in self.game.members.items()}
        self.seated: list[str] = []
        if self.game.state_count > 1:  # from a stream that is never drawn again, nor saved
            first = Pick("first state", self.game.state_count)
            self.state = first.outcome(Nature(seed, run).draw(first.name))

    def begin(self, match: int) -> Choice | None:
        """Start this match of a round, and play up to the first move that needs an agent."""
        if self._reseats or not self.seated:
            members = seat_members(self.game, match, self._orders, self._pick)
            self._members = [int(member) for member in members]
            self.seated = [n[m] for n, m in zip(self._candidates, self._members, strict=True)]
        self._history: list[int] = []
        self._first_state = self.state
        self._play = self.game.match(self._members, self.state)
        return self.answer(None)

    def answer(self, action: int | None) -> Choice | None:
        """Make the pending move. Return the next that needs an agent, or None at the end."""
        history, send = self._history, self._play.send  # type: ignore[union-attr]
        if action is not None:
            history.append(action)
        try:
            while not (type(move := send(action)) is Choice and move.reached):
                if type(move) is Chance:
                    action = entry = bisect_left(self._thresholds[move.name], self._draw(move.name))
                elif type(move) is Pick:
                    action = move.outcome(entry := self._draw(move.name))
                else:
                    action = entry = 0
                history.append(entry)
        except StopIteration as stop:
            self._end(stop.value)
            return None
        return move

    def play(self, match: int, actions: Mapping[str, int]) -> None:
        """A whole match, in which each agent has chosen beforehand."""
        move, seated = self.begin(match), self.seated
        while move is not None:
            move = self.answer(actions[seated[move.seat]])

    def forgone_payoffs(self, agent: str) -> NDArray[np.float64]:
        if not self.has_begun or agent not in self._finished:
            raise InputError("forgone payoffs need a finished match in which all move at once")
        match, seat = self._finished[agent]
        return match.forgone_payoffs(seat)

    def checkpoint(self) -> dict[str, NDArray[Any]]:
        streams = self._started().streams.items()
        saved = {f"chance {name}": np.array(words, np.uint32) for name, words in streams}
        saved |= {f"{role} order": np.array(o, np.int32) for role, o in self._orders.items()}
        return saved | {"state": np.array(self.state, np.int32)}

    def restore(self, checkpoint: Mapping[str, Any]) -> None:
        streams = self._started().streams
        for name, saved in checkpoint.items():
            if name.startswith("chance "):
                streams[name.removeprefix("chance ")] = whole_numbers(name, saved, 4, 2**32)
            elif name.endswith(" order") and (role := name.removesuffix(" order")) in self.names:
                count = len(self.names[role])
                self._orders[role] = whole_numbers(name, saved, count, count)
            elif name == "state":
                (self.state,) = whole_numbers(name, saved, 1, self.game.state_count)

    def story(self) -> list[str]:
        """The latest match of the episode, as far as it has gone, in a line for each event."""
        if self._play is None:
            return []
        lines, (_, told, payoffs) = [], self._retell()
        for move, answer in told:
            if not isinstance(move, Choice):
                lines.append(f"chance {self.game.describe(move, answer)}")
            elif move.reached:
                lines.append(f"{self.seated[move.seat]} {self.game.describe(move, answer)}")
        return lines + [f"{n} gets {p:.4g}" for n, p in zip(self.seated, payoffs, strict=False)]

    def _end(self, end: End) -> None:
        if self._keeps_matches:
            match = FinishedMatch(self.game, self._members, self.state, self._history)
            for seat, agent in enumerate(self.seated):
                self._finished[agent] = match, seat
        self.payoffs, self.state = end.payoffs, int(end.state)
        if self.on_match is not None:
            told = self._retell()[1]
            moves = [(m.seat, m.sees, a) for m, a in told if isinstance(m, Choice) and m.reached]
            self.on_match(self._members, moves, end.payoffs)

    def _retell(self) -> tuple[Match, list[tuple[Move, int]], Sequence[float]]:
        """The latest match up to now: its generator, its moves and answers, and any payoffs."""
        play, told = self.game.match(self._members, self._first_state), []
        try:
            move = next(play)
            for entry in self._history:
                told.append((move, move.outcome(entry) if isinstance(move, Pick) else entry))
                move = play.send(told[-1][1])
        except StopIteration as end:
            return play, told, end.value.payoffs
        return play, told, ()

    def _pick(self, move: Pick) -> Any:
        return move.outcome(self._draw(move.name))

    def _started(self) -> Nature:
        if self._nature is None:
            raise InputError(NOT_STARTED)
        return self._nature

    @override
    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_play": self._play is not None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        # A generator cannot be copied, so its match is played again.
        self._play = self._retell()[0] if state["_play"] else None
        if self.has_begun and not self.has_seed:
            # Or all the copies that a vector wrapper makes would draw alike.
            self._nature = Nature(*seed_and_run(None, None))
            self._draw, self.wants_seed = self._nature.draw, len(self.payoffs) == 0
