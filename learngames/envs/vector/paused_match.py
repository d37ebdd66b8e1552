"""A match that pauses whenever one player has to move, traced for many copies at once.

Copies pause at different moves, so each pass goes through the whole match. It repeats the stored
answers up to the move at which a copy is waiting, and draws new ones from there to the next pause.
Where all move at once the player's action is known beforehand, so a pass is a whole match.
"""

import itertools
from collections.abc import Mapping
from functools import partial

from learngames.agents.fixed import FixedPolicy
from learngames.agents.rule import Rule, given_table
from learngames.agents.tracing.sampling import sample
from learngames.agents.tracing.traced_role import TracedRole, Visit
from learngames.envs.traced_match import TracedNature, forgone_row
from learngames.games.core.game import Game
from learngames.games.core.moves import Choice, End, Move, Pick, play_out
from learngames.ops import Value, where
from learngames.player import Player
from learngames.simd.lanes import BOOL, F64, I32, as_lanes
from learngames.simd.machine_code import native_width
from learngames.simd.program import Program
from learngames.simd.rows import Row
from learngames.simd.shared import SharedArrays
from learngames.simd.tables import Table

PLAY = 0
ENDED = -1


class PausedMatch:
    """Task PLAY makes a pass, in which the field "action" answers the waiting move if `first` is 1.

    It leaves the fields "observation", "payoff" and "waiting": the number of the move, or `ENDED`,
    in which case the next pass starts a new match, unless the copy is "held".
    """

    def __init__(self, game: Game, player: Player, others: Mapping[str, Rule]) -> None:
        self.program = program = Program(native_width())
        self.shared, self.nature = SharedArrays(program, game), TracedNature(program, game)
        self._game, self._others = game, others
        self._traced_game = game.traced(self.shared, lambda game: game)
        self._members = game.seated
        self._seated = [
            game.player(*place) for place in zip(game.seats, self._members, strict=True)
        ]
        self.seat = self._seated.index(player)
        self.learners = {
            role: TracedRole(program, role, rule, game.players[role], partial(self._source, role))
            for role, rule in others.items()
            if not isinstance(rule, FixedPolicy)
        }
        names = "action", "observation", "waiting", "held", "state", "finished"
        self._fields = {name: Table(program, name, I32) for name in names}
        with program.task(PLAY):
            self._trace_pass()

    def _source(self, role: str, game: Game) -> tuple[Rule, Player]:
        return self._others[role], game.player(role)

    def _trace_pass(self) -> None:
        fields, self._numbers = self._fields, itertools.count()
        self._waiting, self._finished = fields["waiting"].get(), fields["finished"].get()
        self._going = fields["held"].get() == 0  # and not paused so far in this pass
        self._idle = as_lanes(self.program, True, BOOL)  # the player has had no move in this match
        self._history: list[Value] = []
        self._moves: list[tuple[Choice, Value]] = []
        fields["waiting"].set(ENDED)
        state = fields["state"].get() if self._game.state_count > 1 else 0
        self._match = partial(self._traced_game.match, self._members, state)
        end = play_out(self._match(), self._answer)
        just_ended = self._going
        if not self._game.simultaneous:
            # A player who did not get to move is asked once at the end, so no episode is empty.
            nothing, number = self._seated[self.seat].observations, next(self._numbers)
            just_ended = self._going & (self._waiting < number)
            self._ask(Choice(self.seat, nothing, self._idle), number)
        Table(self.program, "payoff", F64).set(where(self._going, end.payoffs[self.seat], 0.0))
        if self._game.state_count > 1:
            fields["state"].set(state := where(self._going, end.state, state))
            fields["observation"].set(self._traced_game.observation(self.seat, state))
        elif self._game.simultaneous:
            fields["observation"].set(0)
        for move, action in self._moves:
            if self._game.seats[move.seat] in self.learners:
                self.program.next_stage()
                with self.program.if_any(reached := just_ended & move.reached):
                    self._learn(move, action, reached, end)
        fields["finished"].set(self._finished + just_ended)

    def _answer(self, move: Move) -> Value:
        self.program.next_stage()
        if not self._game.simultaneous:
            entry = self._new_or_stored(move)
        else:
            entry = self._new(move, self._going)
        self._history.append(entry)
        if isinstance(move, Choice) and move.seat != self.seat:
            self._moves.append((move, entry))
        return move.outcome(entry) if isinstance(move, Pick) else entry

    def _new_or_stored(self, move: Move) -> Value:
        number, stored = next(self._numbers), Table(self.program, None, I32)
        is_new = self._going & (self._waiting < number)
        if isinstance(move, Choice) and move.seat == self.seat:
            is_new = self._ask(move, number)
            self._idle = where(move.reached, False, self._idle)
        elif isinstance(move, Choice):
            is_new = is_new & move.reached
        # After a pause every answer is 0, which keeps the game's indices in range.
        stored.set(where(self._waiting > number, stored.get(), 0))
        with self.program.if_any(is_new):
            stored.set(where(is_new, self._new(move, is_new), stored.get()))
        return stored.get()

    def _ask(self, move: Choice, number: int) -> Value:
        """Pause the copies that need this move; return those in which it has just been made."""
        answered = (self._waiting == number) & (self.program.first != 0)
        pauses = self._going & (self._waiting <= number) & ~answered & move.reached
        for name, value in (("waiting", number), ("observation", move.sees)):
            self._fields[name].set(where(pauses, value, self._fields[name].get()))
        self._going = self._going ^ pauses
        return answered

    def _new(self, move: Move, wanted: Value) -> Value:
        if not isinstance(move, Choice):
            return self.nature.entry(move, wanted)
        if move.seat == self.seat:
            return self._fields["action"].get()
        role, player = self._game.seats[move.seat], self._seated[move.seat]
        rule = self._others[role]
        if not isinstance(rule, FixedPolicy):
            member, period = self._members[move.seat], self._finished + 1
            return self.learners[role].choose(member, move.sees, period, wanted).action
        # All copies share one table, where learners need one each.
        table = self.shared.lookup(lambda _: given_table("table", rule.table, player))
        row = Row(self.program, player.actions, lambda action: table[move.sees, action])
        return sample(row, lambda: self.nature.draw(player.name, wanted))

    def _learn(self, move: Choice, action: Value, reached: Value, end: End) -> None:
        seat, role = move.seat, self._game.seats[move.seat]
        learners = self.learners[role]
        row, ahead = learners.row(self._members[seat], move.sees), None
        visit = Visit(row, *learners.read(row, self._finished), action, reached)
        if self._others[role].foresight:
            seen = self._traced_game.observation(seat, end.state)
            ahead = learners.read(learners.row(self._members[seat], seen), self._finished)[1]
        actions = learners.player.actions
        forgone = partial(forgone_row, self.program, self._match, self._history, seat, actions)
        learners.learn(visit, end.payoffs[seat], self._finished + 1, forgone, ahead)
