"""A rule, traced into a program. Kernels, policy objects and fitting all learn through this."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from learngames.agents.rule import Rule
from learngames.agents.tracing.kept import FurtherTables, first_tables
from learngames.agents.tracing.long_rows import LongRow, LongRows
from learngames.agents.tracing.sampling import are_no_weights, sample
from learngames.agents.tracing.traced_rule import MoveResult, Source, TracedRule
from learngames.agents.tracing.writing import Move, for_any_index, others_change, plan_write
from learngames.ops import Value, maximum, total, where
from learngames.player import Player
from learngames.simd.lanes import F64, I32, Lanes
from learngames.simd.program import Program
from learngames.simd.rows import Row
from learngames.simd.streams import Streams, first_states, to_uniform, uniforms
from learngames.simd.tables import Table


class Visit(NamedTuple):
    """A move that has yet to be learnt from."""

    row: Value
    stored: Row
    values: Row  # `stored`, brought up to date
    action: Lanes
    reached: Value = True


class TracedRole:
    """The members of one role. Rows are numbered `member * observations + observation`.

    A `twin` has an equal rule. `never_rests` promises that every row is updated in every period.
    A `float_type` in place of the rule's is for replaying given moves, so rows are kept plain.
    """

    def __init__(
        self,
        program: Program,
        role: str,
        rule: Rule,
        players: Sequence[Player],
        source: Source,
        float_type: Any = None,
        twin: TracedRole | None = None,
        never_rests: bool = False,
    ) -> None:
        self.program, self.player = program, players[0]
        rule = rule.for_player(self.player)
        self.dtype = np.dtype(float_type or rule.dtype(self.player))
        self._traced: TracedRule = TracedRule.of(
            program, rule, self.player, source, self.dtype, twin._traced if twin else None
        )
        self.rule = self._traced.rule
        rows = len(players) * self.player.observations
        self.values = Table(program, f"{role} values", self.dtype, rows, self.player.actions)
        self._long = None if float_type else LongRows.if_suited(role, self._traced, self.values)
        self._further = FurtherTables(role, rule, self.values)
        self._streams = Streams(program, f"{role} streams", len(players))
        self._faults = Table(program, f"{role} faults", I32, len(players))
        # Rows rest lazily: each remembers the period of its last update, and catches up when read.
        self._updated = Table(program, f"{role} updated", I32, rows)
        self._rests = not never_rests and self._traced.rests()

    def row(self, member: Value, observation: Value) -> Value:
        return member * self.player.observations + observation

    def read(self, row: Value, finished: Value, stored: Row | None = None) -> tuple[Row, Row]:
        """A row as it is stored, and as it stands once `finished` periods are over."""
        rounds = finished - self._updated.get(row) if self._rests else None
        if self._long:
            stored = Row(self.program, self.player.actions, partial(self.values.get, row))
            return stored, self._long.read(row, rounds)
        stored = self.values.fetch(row) if stored is None else stored
        if rounds is None:
            return stored, stored
        return stored, where(rounds == 0, stored, self._traced.rest(stored, rounds))

    def distrust(self, row: Value) -> None:
        """Drop what is cached of a row, which may have been changed from outside."""
        if self._long:
            self._long.sums.discard(row)

    def weights(self, values: Row, period: Value, row: Value = 0) -> Row:
        """The actions' weights. An exponential is scaled to peak at 1, so it cannot overflow."""
        with self.program.floats(self.dtype):
            tables = self._further.arguments("weight", row)
        return self._traced.typed(self._traced.weight(values, period, **tables))

    def weights_at(self, row: Value, finished: Value, upcoming: Value = 0) -> Row:
        """A row's weights at the temperature of the last period, or of the `upcoming` one."""
        return self.weights(self._whole_row(row, finished), maximum(finished + upcoming, 1), row)

    def write_weights(self, name: str, finished: Value, upcoming: Value = 0) -> None:
        """Put every row's `weights_at` into a field of this name; NaN for a member with a fault."""

        def weights(row: Value) -> Row:
            given = self.weights_at(row, finished, upcoming)
            if self.rule.built_in():
                return given
            return where(self._faults.get(row // self.player.observations) != 0, math.nan, given)

        self._write_rows(name, weights)

    def write_values(self, name: str, finished: Value) -> str:
        """The field that holds the values brought up to date: if need be, one of this name."""
        if not (self._rests or self._long and self._long.scales):
            return str(self.values.name)
        self._write_rows(name, lambda row: self._whole_row(row, finished))
        return name

    def prepare(self, period: Value) -> None:
        """Trace now whatever the weights need of the period alone, such as the temperature."""
        ones = self._traced.constant_row(1)
        self._traced.weight(ones, period, **self._further.placeholders("weight", ones))

    def choose(
        self,
        member: Value,
        observation: Value,
        period: Value,
        reached: Value = True,
        stored: Row | None = None,
    ) -> Visit:
        """Draw an action. `stored` is the observation's row, if it has been fetched already."""
        row = self.row(member, observation)
        stored, values = self.read(row, period - 1, stored)
        draw = partial(self._streams.draw, member, reached)
        on_fault = None if self.rule.built_in() else partial(self._note_fault, member, reached)
        if self._long and isinstance(values, LongRow):
            if on_fault:
                on_fault(are_no_weights(total(values)))
            action = self._long.sums.draw(row, values.totals, to_uniform(draw(), F64))
        else:
            weights = self.weights(values, period, row)
            with self.program.floats(self.dtype):
                action = sample(weights, draw, on_fault)
        return Visit(row, stored, values, action, reached)

    def learn(
        self,
        visit: Visit,
        payoff: Value,
        period: Value,
        forgone: Callable[[], Row] | None = None,
        next_values: Row | None = None,
    ) -> Row:
        """Update the visited row, and return it as it is then stored.

        `next_values`, the row of the next observation, is needed if the rule has foresight.
        """
        move, stored = Move(visit.action, self.player.actions, visit.reached), visit.stored
        feedback = MoveResult(payoff, period, forgone, next_values)
        with self.program.floats(self.dtype):
            given = for_any_index(visit.values)
            tables = self._further.arguments("update", visit.row, visit.action)
            changed = self._traced.update(given, move, feedback, **tables)
            writes = self._further.plan_writes(visit.row, move, tables, changed)
            if changed["values"] is not given or self._rests:
                stored = self._write(visit, given, changed["values"], move)
            for write in writes:
                write()
        if self._rests:
            self._updated.set(move.if_reached(period, self._updated, visit.row), visit.row)
        return stored

    def _write(self, visit: Visit, given: Row, updated: Row, move: Move) -> Row:
        if self._long and isinstance(given, LongRow):
            self._long.write(visit.row, given, updated, move)
            return visit.stored
        whole = self._rests or others_change(given, updated)
        return plan_write(self.values, visit.row, visit.stored, updated, move, whole, first=True)()

    def _whole_row(self, row: Value, finished: Value) -> Row:
        """The values that `read` gives, for a caller that wants every entry."""
        if not self._long:
            return self.read(row, finished)[1]
        rounds = finished - self._updated.get(row) if self._rests else None
        scale = self._long.read(row, rounds).scale if self._long.scales else 1.0
        return self.values.fetch(row) * scale

    def _write_rows(self, name: str, entries: Callable[[Value], Row]) -> None:
        table = Table(self.program, name, self.dtype, self.values.rows, self.values.columns)
        self.program.fold(table.rows, lambda row: table.store(row, entries(row)), unroll=1)

    def _note_fault(self, member: Value, reached: Value, faulty: Lanes) -> None:
        """Remember bad weights, even if they are mended before a policy is reported."""
        self._faults.set(self._faults.get(member) | (reached & faulty), member)


def start_role(
    records: NDArray[Any], role: str, rule: Rule, players: Sequence[Player], seed: int, runs: range
) -> None:
    """Write the first tables and the random streams of a role's members into fresh records."""
    rule, fields = rule.for_runs(runs), records.dtype.names or ()
    for member, player in enumerate(players):
        first = first_tables(rule, player, partial(_uniforms, seed, runs, player), len(runs))
        first["streams"] = first_states(seed, runs, player.name)[:, None]
        for name, table in first.items():
            if f"{role} {name}" in fields:
                rows = table.shape[1]
                records[f"{role} {name}"][:, member * rows : (member + 1) * rows] = table


def _uniforms(seed: int, runs: range, player: Player) -> NDArray[np.float64]:
    numbers = uniforms(seed, runs, f"{player.name} start", player.observations * player.actions)
    return numbers.reshape(len(runs), *player.shape)
