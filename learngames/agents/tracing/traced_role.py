"""A rule, traced into a program. Kernels, policy objects and fitting all learn through this."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from learngames.agents.rule import Rule
from learngames.agents.tracing.calls import first_values, trace_row
from learngames.agents.tracing.outcome import Outcome, is_played
from learngames.agents.tracing.sampling import in_float32, sample
from learngames.ops import Value, maximum, softmax, where
from learngames.player import Player
from learngames.simd.lanes import F32, I32, Lanes, as_lanes
from learngames.simd.program import Program
from learngames.simd.rows import Row
from learngames.simd.streams import Streams, first_states, uniforms
from learngames.simd.tables import Table

_FEW_ACTIONS = 6

Source = Callable[[Any], tuple[Rule, Player]]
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
        self.dtype = np.dtype(float_type or rule.float_type)
        parameter = partial(program.parameter, self.dtype)
        self.rule: Rule = (
            twin.rule if twin else rule.symbolic(program, self.dtype, lambda s: source(s)[0])
        )
        self._unit_scale = (
            parameter(lambda s: source(s)[1].game_payoffs[0]),
            parameter(lambda s: np.ptp(source(s)[1].game_payoffs) or 1),
        )
        rows = len(players) * self.player.observations
        self.values = Table(program, f"{role} values", self.dtype, rows, self.player.actions)
        self._streams = Streams(program, f"{role} streams", len(players))
        self._faults = Table(program, f"{role} faults", I32, len(players))
        # Rows rest lazily: each remembers the period of its last update, and catches up when read.
        self._updated = Table(program, f"{role} updated", I32, rows)
        self._rests = type(rule).rest is not Rule.rest and not never_rests

    def row(self, member: Value, observation: Value) -> Value:
        return member * self.player.observations + observation

    def read(self, row: Value, finished: Value) -> tuple[Row, Row]:
        """A row as it is stored, and as it stands once `finished` periods are over."""
        stored = self.values.fetch(row)
        if self._rests:
            rounds = finished - self._updated.get(row)
            with self.program.floats(self.dtype):
                rested = trace_row(self.rule, "rest", stored, self._real(rounds))
            self._rests = rested is not stored
        return stored, where(rounds == 0, stored, rested) if self._rests else stored

    def weights_at(self, row: Value, finished: Value, upcoming: Value = 0) -> Row:
        """A row's weights at the temperature of the last period, or of the `upcoming` one."""
        return self.weights(self.read(row, finished)[1], maximum(finished + upcoming, 1))

    def write_weights(self, name: str, finished: Value, upcoming: Value = 0) -> None:
        """Put every row's `weights_at` into a field of this name."""
        table = Table(self.program, name, self.dtype, self.values.rows, self.values.columns)

        def write(row: Value) -> None:
            table.store(row, self.weights_at(row, finished, upcoming))

        self.program.fold(table.rows, write, unroll=1)

    def weights(self, values: Row, period: Value) -> Row:
        """The actions' weights. An exponential is scaled to peak at 1, so it cannot overflow."""
        with self.program.floats(self.dtype):
            weights = trace_row(self.rule, "weight", values, self._real(period))
            if weights.logarithm is not None and not weights.peaks_at_one:
                weights = softmax(weights.logarithm)
        return self._typed(weights)

    def prepare(self, period: Value) -> None:
        """Trace now whatever the weights need of the period alone, such as the temperature."""
        self.weights(Row(self.program, 1, lambda _: self._real(1)), period)

    def choose(
        self, member: Value, observation: Value, period: Value, reached: Value = True
    ) -> Visit:
        row = self.row(member, observation)
        stored, values = self.read(row, period - 1)
        weights = self.weights(values, period)
        narrow = weights.logarithm is not None and self.dtype != F32
        with self.program.floats(F32 if narrow else self.dtype):
            weights = in_float32(weights) if narrow else weights
            on_fault = None if self.rule.built_in() else partial(self._note_fault, member, reached)
            action = sample(weights, partial(self._streams.draw, member, reached), on_fault)
        return Visit(row, stored, values, action, reached)

    def learn(
        self, visit: Visit, payoff: Value, period: Value, forgone: Callable[[], Row] | None = None
    ) -> None:
        program, size = self.program, self.player.actions
        # The played entry is written last, so the others may be traced as if none were played. A
        # marked entry shows whether the rule changes them at all.
        probe, mark = as_lanes(program, 0, I32), as_lanes(program, np.nan, self.dtype)
        values = Row(program, size, lambda i: mark if i is probe else visit.values.at(i))
        played = Row(program, size, partial(is_played, visit.action))
        given = (
            (lambda: self._typed(forgone()))
            if forgone and self.rule.feedback == "forgone"
            else None
        )
        with program.floats(self.dtype):
            numbers = self._real(payoff), self._real(period)
            outcome = Outcome(
                *numbers, played, visit.action, self.player.grid, self._unit_scale, given
            )
            updated = trace_row(self.rule, "update", values, outcome)
            if updated is values and not self._rests:
                return
            whole_row = where(visit.reached, updated, visit.stored)
            with program.trial():
                played.at = lambda _: False
                others_change = self._rests or updated.at(probe) is not mark
                played.at = partial(is_played, visit.action)
            if others_change and (size <= _FEW_ACTIONS or outcome.was_spread):
                self.values.store(visit.row, whole_row)
            else:
                entry = as_lanes(program, whole_row.at(visit.action), self.dtype)
                played.at = lambda _: False
                if others_change:
                    self.values.store(visit.row, whole_row)
                self.values.set(entry, visit.row, visit.action)
        if self._rests:
            self._updated.set(where(visit.reached, period, self._updated.get(visit.row)), visit.row)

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
    """Write the first values and the random streams of a role's members into fresh records."""
    for member, player in enumerate(players):
        rows = slice(member * player.observations, (member + 1) * player.observations)
        first = first_values(rule, player, partial(_uniforms, seed, runs, player), len(runs))
        records[f"{role} values"][:, rows] = first
        if f"{role} streams" in (records.dtype.names or ()):
            records[f"{role} streams"][:, member] = first_states(seed, runs, player.name)


def _uniforms(seed: int, runs: range, player: Player) -> NDArray[np.float64]:
    numbers = uniforms(seed, runs, f"{player.name} start", player.observations * player.actions)
    return numbers.reshape(len(runs), *player.shape)
