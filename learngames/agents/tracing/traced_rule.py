"""A rule's three functions, called on traced rows. Where the rows lie is not known here."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from learngames.agents.rule import Rule
from learngames.agents.tracing.calls import ask, trace_row
from learngames.agents.tracing.kept import as_row, by_table
from learngames.agents.tracing.outcome import Outcome
from learngames.agents.tracing.writing import Move, for_any_index
from learngames.errors import InputError
from learngames.ops import Value
from learngames.player import Player
from learngames.simd.among import Among
from learngames.simd.lanes import Lanes, as_lanes
from learngames.simd.program import Program
from learngames.simd.rows import Row

type Source = Callable[[Any], tuple[Rule, Player]]
"""Finds a role's rule and player in what `Layout.fill` is given."""


class MoveResult(NamedTuple):
    """What an engine knows of a move's result."""

    payoff: Value
    period: Value
    forgone: Callable[[], Row] | None = None
    next_values: Row | None = None


@dataclass
class TracedRule:
    """`rule` is a copy whose floats are parameters of the program."""

    program: Program
    rule: Rule
    player: Player
    dtype: np.dtype[Any]
    has_foresight: bool
    unit_scale: tuple[Lanes, Lanes]

    @classmethod
    def of(
        cls,
        program: Program,
        rule: Rule,
        player: Player,
        source: Source,
        dtype: np.dtype[Any],
        twin: Self | None,
    ) -> Self:
        """A `twin` has an equal rule; sharing its parameters computes a temperature only once."""

        def in_force(given: Any) -> Rule:
            rule, player = source(given)
            return rule.for_player(player)

        shares = twin is not None and twin.dtype == dtype
        symbolic = twin.rule if twin and shares else rule.symbolic(program, dtype, in_force)
        parameter = partial(program.parameter, dtype)
        unit_scale = (
            parameter(lambda given: source(given)[1].game_payoffs[0]),
            parameter(lambda given: np.ptp(source(given)[1].game_payoffs) or 1),
        )
        return cls(program, symbolic, player, dtype, rule.foresight > 0, unit_scale)

    def weight(self, values: Row, period: Value, /, **tables: Value) -> Row:
        """The actions' weights. An exponential is scaled to peak at 1, so it cannot overflow."""
        with self.program.floats(self.dtype):
            return trace_row(self.rule, "weight", values, self.real(period), **tables)

    def rest(self, values: Row, rounds: Value) -> Row:
        with self.program.floats(self.dtype):
            return trace_row(self.rule, "rest", values, self.real(rounds))

    def update(
        self, values: Row, move: Move, feedback: MoveResult, /, **tables: Value
    ) -> dict[str, Any]:
        """The tables that change, by name. The values are always among them, as a row."""
        with self.program.floats(self.dtype):
            outcome = self._outcome(move, feedback)
            result = ask(self.rule, "update", self.program.trial, values, outcome, **tables)
        changed = {"values": values, **by_table(self.rule, "update", result)}
        return changed | {"values": as_row(self.rule, "update", changed["values"], values)}

    def rests(self) -> bool:
        """Whether a row changes in a round without a move at it."""
        if type(self.rule).rest is Rule.rest:
            return False
        with self.program.trial():
            values = self.constant_row(1)
            return self.rest(values, Lanes(self.program, "%rounds", self.dtype)) is not values

    def constant_row(self, number: Value) -> Row:
        return Row(self.program, self.player.actions, lambda _: self.real(number))

    def real(self, number: Value) -> Lanes:
        return as_lanes(self.program, number, self.dtype)

    def typed(self, row: Row) -> Row:
        """The row with entries of the rule's type, whatever they were."""

        def at(index: Value) -> Lanes:
            return self.real(row.at(index))

        if row.whole and getattr(row.at(0), "dtype", None) == self.dtype:
            return row
        if isinstance(row, Among):
            return replace(row, at=at, whole=None)
        return Row(self.program, row.size, at, row.logarithm)

    def _outcome(self, move: Move, feedback: MoveResult) -> Outcome:
        def forgone() -> Row:
            assert feedback.forgone is not None
            return for_any_index(self.typed(feedback.forgone()))

        def next_values() -> Row:
            if not self.has_foresight:
                return self.constant_row(0)
            if feedback.next_values is None:
                raise InputError(
                    f"{type(self.rule).__name__}: discount has no meaning here, as no state "
                    "carries over from one round to the next; set discount=0"
                )
            return for_any_index(feedback.next_values)

        return Outcome(
            self.real(feedback.payoff),
            self.real(feedback.period),
            move.played(),
            move,
            self.player.grid,
            self.unit_scale,
            forgone if feedback.forgone and self.rule.feedback == "forgone" else None,
            next_values if self.rule.looks_ahead else None,
        )
