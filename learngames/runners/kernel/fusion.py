"""Fuse any game and any rules into one program, by tracing a round of play."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from learngames.agents.tracing.traced_role import Visit, start_role
from learngames.envs.traced_match import TracedNature, forgone_row
from learngames.games.core.matching import seat_members
from learngames.games.core.moves import Choice, Move, Pick, play_out
from learngames.ops import Value, where
from learngames.runners.cell import Cell, Job
from learngames.runners.expected import ExpectedValues
from learngames.runners.kernel.lane_queue import LOG, PLAY
from learngames.runners.plays import NO_MOVE, Log
from learngames.runners.stopping import greedy_changes
from learngames.runners.traced_cell import TracedCell
from learngames.simd.compiler import Executable
from learngames.simd.lanes import F64, I32, as_lanes
from learngames.simd.program import UNROLL_LIMIT, Program
from learngames.simd.rows import OneChanged, Row
from learngames.simd.shared import SharedArrays
from learngames.simd.tables import Table, held

LOG_FIELDS = [f"(log) {name}" for name in Log._fields[1:]]


class Variant(NamedTuple):
    """What is compiled in, beside the cell."""

    width: int
    watches: str | None = None
    logs: bool = False
    own_clocks: frozenset[str] = frozenset()


class _Order:
    """A role's permutation."""

    def __init__(self, program: Program, role: str, members: int) -> None:
        table = Table(program, f"{role} order", I32, members)
        self._get, self._set = table.get, table.set

    def __getitem__(self, position: Value) -> Value:
        return self._get(position)

    def __setitem__(self, position: Value, member: Value) -> None:
        self._set(member, position)


class Fusion(TracedCell):
    """The program for all cells with one kernel key.

    Task PLAY plays `first` periods. Task LOG does so too, and keeps the last one's moves.
    """

    def __init__(self, cell: Cell, variant: Variant) -> None:
        program, game = Program(variant.width, pads_rows=True), cell.game
        self.shared = SharedArrays(program, cell)
        self._traced_game = game.traced(self.shared, lambda cell: cell.game)
        # On a graph, members of the second role take part in different numbers of matches.
        uneven = {*variant.own_clocks, *(game.seats[1:] if game.edges else ())}
        super().__init__(program, cell, [role for role in game.roles if role in uneven])
        self._greedy = variant.watches == "greedy"
        self._nature = TracedNature(program, game, lambda cell: cell.game)
        self._orders = {role: _Order(program, role, n) for role, n in game.members.items()}
        self._state = Table(program, "state", I32)
        self._log = [
            Table(program, name, F64 if "payoff" in name else I32, game.matches, len(cell.choices))
            for name in LOG_FIELDS
        ]
        # The row that a learner looks ahead to is that of its next choice, so it is fetched once.
        self._carried = {
            seat: Table(program, None, self.learners[role].dtype, 1, game.roles[role].actions)
            for seat, role in enumerate(game.seats)
            if cell.agents[role].foresight
            and variant.width > 1
            and game.roles[role].actions <= UNROLL_LIMIT
        }
        self._looks_ahead = {role: bool(rule.foresight) for role, rule in cell.agents.items()}
        for task in (PLAY, LOG)[: 1 + variant.logs]:
            with program.task(task):
                self._fetch_carried()
                with program.staged_loop(program.first):
                    self._trace_round(logs=task == LOG)
        if variant.watches:
            self.trace_stopping(variant.watches)
        self.executable = Executable(program)

    def start(self, records: NDArray[Any], job: Job, seed: int) -> None:
        """Fill blank records with the first state of a job's runs."""
        game, fields = job.cell.game, self.program.layout.fields
        self.program.layout.fill(records, job.cell)
        for role, rule in job.cell.agents.items():
            start_role(records, role, rule, game.players[role], seed, job.runs)
            if f"{role} order" in fields:
                records[f"{role} order"][..., 0] = np.arange(game.members[role])
        self._nature.start(records, seed, job.runs)

    def _fetch_carried(self) -> None:
        members = [member for role in self.game.roles.values() for member in range(role.seats)]
        for seat, carried in self._carried.items():
            learners = self.learners[self.game.seats[seat]]
            seen = self._traced_game.observation(seat, self._state.get())
            carried.store(0, learners.values.fetch(learners.row(members[seat], seen)))

    def _trace_round(self, logs: bool) -> None:
        period = self.finished.get() + 1
        self.finished.set(period)
        for role, learners in self.learners.items():
            if role not in self.own_clocks:
                learners.prepare(period)
        if self._greedy:
            self.steady.set(self.steady.get() + 1)
        matches = self.game.matches
        with self.program.staged_loop(matches) if matches > 1 else nullcontext(0) as match:
            members = seat_members(self._traced_game, match, self._orders, self._nature.pick)
            self._trace_match(members, period, match if logs else None)

    def _trace_match(self, members: Sequence[Value], period: Value, logged: Value | None) -> None:
        program, seats = self.program, self.game.seats
        periods = [
            self._tick(role, member, period) for role, member in zip(seats, members, strict=True)
        ]
        state = self._state.get() if self.game.state_count > 1 else 0
        visits: list[tuple[Choice, Visit]] = []
        history: list[Value] = []

        def answer(move: Move) -> Value:
            if isinstance(move, Choice):
                visits.append((move, self._choose(move, members[move.seat], periods)))
                history.append(where(move.reached, visits[-1][1].action, 0))
            else:
                history.append(self._nature.entry(move))
            return move.outcome(history[-1]) if isinstance(move, Pick) else history[-1]

        match = partial(self._traced_game.match, members, state)
        end = play_out(match(), answer)
        # Narrowed here, so that fewer bytes pass from this stage to the next ones.
        payoffs = [
            as_lanes(program, end.payoffs[seat], self.learners[role].dtype)
            for seat, role in enumerate(seats)
        ]
        for place, (move, visit) in enumerate(visits if logged is not None else ()):
            action = where(move.reached, visit.action, NO_MOVE)
            entries = members[move.seat], move.sees, action, end.payoffs[move.seat]
            for table, entry in zip(self._log, entries, strict=True):
                table.set(entry, logged, place)
        next_rows = {}
        for move, visit in visits:
            learners = self.learners[seats[move.seat]]
            learners.values.aim(visit.row, visit.action)
            if self.game.state_count > 1:
                seen = self._traced_game.observation(move.seat, end.state)
                next_rows[move.seat] = learners.row(members[move.seat], seen)
                learners.values.aim(next_rows[move.seat], 0)
        if self.game.state_count > 1:
            self._state.set(end.state)
            for seat, row in next_rows.items():
                self.learners[seats[seat]].values.prefetch(row)
        for move, visit in visits:
            seat = move.seat
            forgone = partial(forgone_row, program, match, history, seat, visit.stored.size)
            self._learn(seat, visit, payoffs[seat], periods[seat], forgone, next_rows.get(seat))

    def _choose(self, move: Choice, member: Value, periods: Sequence[Value]) -> Visit:
        learners = self.learners[self.game.seats[move.seat]]
        if learners.rule.replies():
            other = self.learners[self.game.seats[1 - move.seat]]
            expected = ExpectedValues(self.shared, self.game, move.seat, lambda cell: cell.game)
            expected.take_policy(lambda row: other.weights_at(row, periods[1 - move.seat] - 1, 1))
            learners.values.store(move.sees, expected.at(move.sees))
        stored = None
        if carried := self._carried.get(move.seat):
            stored = carried.fetch(0)
        return learners.choose(member, move.sees, periods[move.seat], move.reached, stored)

    def _learn(
        self,
        seat: int,
        visit: Visit,
        payoff: Value,
        period: Value,
        forgone: Callable[[], Row],
        next_row: Value | None,
    ) -> None:
        role = self.game.seats[seat]
        learners, ahead = self.learners[role], None
        if next_row is not None and self._looks_ahead[role]:
            stored, ahead = learners.read(next_row, period - 1)
        watched, before = self._greedy and not learners.rule.replies(), visit.stored
        if watched and seat not in self._carried:  # a fetched row holds only until it is written
            before = held(before, learners.dtype)
        updated = learners.learn(visit, payoff, period, forgone, ahead)
        if watched:
            updated = learners.values.fetch(visit.row) if before.whole else updated
            changes = greedy_changes(before, updated) & visit.reached
            self.steady.set(where(changes, 0, self.steady.get()))
        if carried := self._carried.get(seat):
            repeats: Value = next_row == visit.row
            patch: Value = updated
            if isinstance(updated, OneChanged):
                repeats, patch = updated.changed(only=repeats), updated.new
            carried.store(0, where(repeats, patch, stored).now())

    def _tick(self, role: str, member: Value, period: Value) -> Value:
        if role in self.own_clocks:
            period = self.own_clocks[role].get(member) + 1
            self.own_clocks[role].set(period, member)
        return period
