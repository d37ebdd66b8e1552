"""A match that pauses whenever one player has to move, traced for many copies at once.

Copies pause at different moves, so each pass goes through the whole match. It repeats the stored
answers up to the move at which a copy is waiting, and draws new ones from there to the next pause.
"""

import itertools
from collections.abc import Mapping
from functools import partial

import numpy as np

from learngames.agents.fixed import FixedPolicy
from learngames.agents.rule import Rule, given_table
from learngames.agents.tracing.sampling import sample
from learngames.agents.tracing.traced_role import TracedRole, Visit
from learngames.games.core.game import Game
from learngames.games.core.moves import Chance, Choice, Move, Pick, play_out, replay
from learngames.ops import Value, where
from learngames.player import Player
from learngames.simd.lanes import BOOL, I32, as_lanes
from learngames.simd.machine_code import native_width
from learngames.simd.program import Program
from learngames.simd.rows import Row
from learngames.simd.shared import SharedArrays
from learngames.simd.streams import Streams
from learngames.simd.tables import Table

PLAY, WEIGH = range(2)
ENDED = -1


class PausedMatch:
    """Task PLAY makes a pass, in which the field "action" answers the waiting move if `first` is 1.

    It leaves the fields "observation", "payoff" and "waiting": the number of the move, or `ENDED`,
    in which case the next pass starts a new match. Task WEIGH writes each learning role's weights.
    """

    def __init__(self, game: Game, player: Player, others: Mapping[str, Rule]) -> None:
        self.program = program = Program(native_width())
        self.shared = SharedArrays(program, game)
        self.streams: dict[str, Streams] = {}
        self._game, self._player, self._others = game, player, others
        self._traced_game = game.traced(self.shared, lambda game: game)
        self._members = [m for role in game.roles.values() for m in range(role.seats)]
        self._seated = [
            game.player(*place) for place in zip(game.seats, self._members, strict=True)
        ]
        self.learners = {
            role: TracedRole(program, role, rule, game.players[role], partial(self._source, role))
            for role, rule in others.items()
            if not isinstance(rule, FixedPolicy)
        }
        self._fields = {
            name: Table(program, name, I32)
            for name in ("action", "observation", "waiting", "finished")
        }
        with program.task(PLAY):
            self._trace_pass()
        with program.task(WEIGH):
            for role, learners in self.learners.items():
                learners.write_weights(f"{role} weights", self._fields["finished"].get())

    def _source(self, role: str, game: Game) -> tuple[Rule, Player]:
        return self._others[role], game.player(role)

    def _trace_pass(self) -> None:
        fields, self._numbers = self._fields, itertools.count()
        self._waiting, self._finished = fields["waiting"].get(), fields["finished"].get()
        self._going = as_lanes(self.program, True, BOOL)  # not paused so far in this pass
        self._idle = self._going  # the player has had no move in this match
        self._history: list[Value] = []
        self._moves: list[tuple[Choice, Value]] = []
        fields["waiting"].set(ENDED)
        payoffs = play_out(self._traced_game.match(self._members), self._answer).payoffs
        # A player who did not get to move is asked once at the end, so that no episode is empty.
        own_seat = self._seated.index(self._player)
        self._ask(Choice(own_seat, self._player.observations, self._idle), next(self._numbers))
        payoff = Table(self.program, "payoff", np.dtype(float))
        payoff.set(where(self._going, payoffs[own_seat], 0.0))
        for move, action in self._moves:
            self._learn(move, action, payoffs[move.seat])
        fields["finished"].set(self._finished + self._going)

    def _answer(self, move: Move) -> Value:
        self.program.next_stage()
        number, stored = next(self._numbers), Table(self.program, None, I32)
        is_new = self._going & (self._waiting < number)
        if isinstance(move, Chance):
            entry = move.outcome(self._draw(move.name, is_new), self._game.thresholds[move.name])
        elif isinstance(move, Pick):
            entry = self._draw(move.name, is_new)
        elif self._seated[move.seat] == self._player:
            entry, is_new = self._fields["action"].get(), self._ask(move, number)
            self._idle = where(move.reached, False, self._idle)
        else:
            is_new = is_new & move.reached
            entry = self._choose(move, is_new)
        # After a pause every answer is 0, which keeps the game's indices in range.
        entry = where(is_new, entry, where(self._waiting > number, stored.get(), 0))
        stored.set(entry)
        self._history.append(entry)
        if isinstance(move, Choice) and self._seated[move.seat] != self._player:
            self._moves.append((move, entry))
        return move.outcome(entry) if isinstance(move, Pick) else entry

    def _ask(self, move: Choice, number: int) -> Value:
        """Pause the copies that need this move; return those in which it has just been made."""
        answered = (self._waiting == number) & (self.program.first != 0)
        pauses = self._going & (self._waiting <= number) & ~answered & move.reached
        for name, value in (("waiting", number), ("observation", move.sees)):
            self._fields[name].set(where(pauses, value, self._fields[name].get()))
        self._going = self._going ^ pauses
        return answered

    def _choose(self, move: Choice, wanted: Value) -> Value:
        role, player = self._game.seats[move.seat], self._seated[move.seat]
        rule = self._others[role]
        if not isinstance(rule, FixedPolicy):
            member, period = self._members[move.seat], self._finished + 1
            return self.learners[role].choose(member, move.sees, period, wanted).action
        # All copies share one table, where learners need one each.
        table = self.shared.lookup(lambda _: given_table("table", rule.table, player))
        row = Row(self.program, player.actions, lambda action: table[move.sees, action])
        return sample(row, lambda: self._draw(player.name, wanted))

    def _learn(self, move: Choice, action: Value, payoff: Value) -> None:
        def forgone(other_action: Value) -> Value:
            play = self._traced_game.match(self._members)
            return replay(play, self._history, move.seat, other_action)

        if learners := self.learners.get(self._game.seats[move.seat]):
            self.program.next_stage()
            row = learners.row(self._members[move.seat], move.sees)
            visit = Visit(
                row, *learners.read(row, self._finished), action, self._going & move.reached
            )
            actions = learners.player.actions
            learners.learn(
                visit, payoff, self._finished + 1, lambda: Row(self.program, actions, forgone)
            )

    def _draw(self, name: str, wanted: Value) -> Value:
        streams = self.streams.setdefault(name, Streams(self.program, stream_field(name)))
        return streams.draw(0, wanted)


def stream_field(name: str) -> str:
    return f"({name}) streams"
