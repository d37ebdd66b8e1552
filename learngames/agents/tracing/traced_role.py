"""A rule, traced into a program. Kernels, policy objects and fitting all learn through this."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from learngames.agents.rule import Rule
from learngames.agents.tracing.calls import ask, trace_row
from learngames.agents.tracing.kept import FurtherTables, as_row, by_table, first_tables
from learngames.agents.tracing.outcome import Outcome
from learngames.agents.tracing.sampling import in_float32, sample
from learngames.agents.tracing.writing import Move, for_any_index, others_change, plan_write
from learngames.errors import InputError
from learngames.ops import Value, maximum, softmax, where
from learngames.player import Player
from learngames.simd.lanes import F32, I32, Lanes, as_lanes
from learngames.simd.program import Program
from learngames.simd.rows import Row
from learngames.simd.streams import Streams, first_states, uniforms
from learngames.simd.tables import Table

type Source = Callable[[Any], tuple[Rule, Player]]
"""Finds a role's rule and player in what `Layout.fill` is given."""


class Visit(NamedTuple):
    """A move that has yet to be learnt from."""

    row: Value
    stored: Row
    values: Row  # `stored`, brought up to date
    action: Lanes
    reached: Value = True


class TracedRole:
    """The members of one role. Rows are numbered `member * observations + observation`."""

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
        """A `twin` has an equal rule; sharing its parameters computes a temperature only once.
        `never_rests` promises that every row is updated in every period."""
        self.program, self.player = program, players[0]
        rule = rule.for_player(self.player)
        self.dtype = np.dtype(float_type or rule.dtype(self.player))
        parameter = partial(program.parameter, self.dtype)
        self.rule: Rule = (
            twin.rule
            if twin and twin.dtype == self.dtype
            else rule.symbolic(program, self.dtype, lambda s: _in_force(*source(s)))
        )
        self._has_foresight = rule.foresight > 0
        self._unit_scale = (
            parameter(lambda s: source(s)[1].game_payoffs[0]),
            parameter(lambda s: np.ptp(source(s)[1].game_payoffs) or 1),
        )
        rows = len(players) * self.player.observations
        self.values = Table(program, f"{role} values", self.dtype, rows, self.player.actions)
        self._further = FurtherTables(role, rule, self.values)
        self._streams = Streams(program, f"{role} streams", len(players))
        self._faults = Table(program, f"{role} faults", I32, len(players))
        # Rows rest lazily: each remembers the period of its last update, and catches up when read.
        self._updated = Table(program, f"{role} updated", I32, rows)
        self._rests = type(rule).rest is not Rule.rest and not never_rests

    def row(self, member: Value, observation: Value) -> Value:
        return member * self.player.observations + observation

    def read(self, row: Value, finished: Value, stored: Row | None = None) -> tuple[Row, Row]:
        """A row as it is stored, and as it stands once `finished` periods are over."""
        stored = self.values.fetch(row) if stored is None else stored
        if self._rests:
            rounds = finished - self._updated.get(row)
            with self.program.floats(self.dtype):
                rested = self._trace("rest", stored, rounds)
            self._rests = rested is not stored
        return stored, where(rounds == 0, stored, rested) if self._rests else stored

    def weights_at(self, row: Value, finished: Value, upcoming: Value = 0) -> Row:
        """A row's weights at the temperature of the last period, or of the `upcoming` one."""
        return self.weights(self.read(row, finished)[1], maximum(finished + upcoming, 1), row)

    def write_weights(self, name: str, finished: Value, upcoming: Value = 0) -> None:
        """Put every row's `weights_at` into a field of this name."""
        self._write_rows(name, lambda row: self.weights_at(row, finished, upcoming))

    def write_values(self, name: str, finished: Value) -> str:
        """The field that holds the values brought up to date: if need be, one of this name."""
        if self._rests:
            self._write_rows(name, lambda row: self.read(row, finished)[1])
        return name if self._rests else str(self.values.name)

    def weights(self, values: Row, period: Value, row: Value = 0) -> Row:
        """The actions' weights. An exponential is scaled to peak at 1, so it cannot overflow."""
        with self.program.floats(self.dtype):
            return self._weights(values, period, self._further.arguments("weight", row))

    def prepare(self, period: Value) -> None:
        """Trace now whatever the weights need of the period alone, such as the temperature."""
        ones = Row(self.program, self.player.actions, lambda _: self._real(1))
        self._weights(ones, period, self._further.placeholders("weight", ones))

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
        weights = self.weights(values, period, row)
        narrow = weights.logarithm is not None and self.dtype != F32
        with self.program.floats(F32 if narrow else self.dtype):
            weights = in_float32(weights) if narrow else weights
            on_fault = None if self.rule.built_in() else partial(self._note_fault, member, reached)
            action = sample(weights, partial(self._streams.draw, member, reached), on_fault)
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
        program, move = self.program, Move(visit.action, self.player.actions, visit.reached)
        with program.floats(self.dtype):
            values = for_any_index(visit.values)
            outcome = self._outcome(move, payoff, period, forgone, next_values)
            further = self._further.arguments("update", visit.row, visit.action)
            result = ask(self.rule, "update", program.trial, values, outcome, **further)
            result = by_table(self.rule, "update", result)
            updated = as_row(self.rule, "update", result.get("values", values), values)
            writes = self._further.plan_writes(visit.row, move, further, result)
            stored = visit.stored
            if updated is not values or self._rests:
                whole, alone = self._rests or others_change(values, updated), not writes
                stored = plan_write(self.values, visit.row, stored, updated, move, whole, alone)()
            for write in writes:
                write()
        if self._rests:
            self._updated.set(where(visit.reached, period, self._updated.get(visit.row)), visit.row)
        return stored

    def _outcome(
        self,
        move: Move,
        payoff: Value,
        period: Value,
        forgone: Callable[[], Row] | None,
        next_values: Row | None,
    ) -> Outcome:
        def forgone_payoffs() -> Row:
            assert forgone is not None
            return for_any_index(self._typed(forgone()))

        def values_ahead() -> Row:
            if not self._has_foresight:
                return Row(self.program, move.size, lambda _: self._real(0))
            if next_values is None:
                raise InputError(
                    f"{type(self.rule).__name__}: discount has no meaning here, as no state "
                    "carries over from one round to the next; set discount=0"
                )
            return for_any_index(next_values)

        return Outcome(
            self._real(payoff),
            self._real(period),
            move.played(),
            move,
            self.player.grid,
            self._unit_scale,
            forgone_payoffs if forgone and self.rule.feedback == "forgone" else None,
            values_ahead if self.rule.looks_ahead else None,
        )

    def _weights(self, values: Row, period: Value, further: Mapping[str, Value]) -> Row:
        with self.program.floats(self.dtype):
            weights = self._trace("weight", values, period, **further)
            if weights.logarithm is not None and not weights.peaks_at_one:
                weights = softmax(weights.logarithm)
        return self._typed(weights)

    def _trace(self, method: str, values: Row, number: Value, /, **further: Value) -> Row:
        return trace_row(self.rule, method, values, self._real(number), **further)

    def _write_rows(self, name: str, entries: Callable[[Value], Row]) -> None:
        table = Table(self.program, name, self.dtype, self.values.rows, self.values.columns)
        self.program.fold(table.rows, lambda row: table.store(row, entries(row)), unroll=1)

    def _real(self, number: Value) -> Lanes:
        return as_lanes(self.program, number, self.dtype)

    def _typed(self, row: Row) -> Row:
        return Row(self.program, row.size, lambda i: self._real(row.at(i)), row.logarithm)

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


def _in_force(rule: Rule, player: Player) -> Rule:
    return rule.for_player(player)


def _uniforms(seed: int, runs: range, player: Player) -> NDArray[np.float64]:
    numbers = uniforms(seed, runs, f"{player.name} start", player.observations * player.actions)
    return numbers.reshape(len(runs), *player.shape)
