"""A cell's learners and its stopping tests, traced into a program."""

from collections.abc import Collection
from functools import partial, reduce
from typing import Any

import numpy as np

from learngames.agents.tracing.traced_role import TracedRole
from learngames.ops import Value, maximum, minimum
from learngames.runners import stopping
from learngames.runners.cell import Cell
from learngames.simd.lanes import F64, I32
from learngames.simd.program import Program
from learngames.simd.tables import Table

_DECAYED = 20
"""Exploration counts as over once it has fallen by a factor of e to this power."""
_UNKNOWN_DECAY = 1e-14


class TracedCell:
    """Roles in `own_clocks` count each member's rounds apart; the others share the run's clock."""

    def __init__(self, program: Program, cell: Cell, own_clocks: Collection[str]) -> None:
        self.program, self.game = program, cell.game
        self.learners: dict[str, TracedRole] = {}
        for role, rule in cell.agents.items():
            twins = (each for other, each in self.learners.items() if cell.agents[other] == rule)
            self.learners[role] = TracedRole(
                program,
                role,
                rule,
                cell.game.players[role],
                partial(_rule_and_player, role),
                twin=next(twins, None),
                never_rests=cell.game.moves_once
                and not cell.game.edges
                and cell.game.roles[role].observations == 1,
            )
        self.finished = Table(program, "finished", I32)
        self.steady = Table(program, stopping.STEADY, I32)
        self.own_clocks = {
            role: Table(program, f"{role} finished", I32, cell.game.members[role])
            for role in own_clocks
        }

    def trace_stopping(self, watches: str) -> None:
        """Task CHECK, with tolerance `number`, updates the field "steady" where "due" is set.
        Task CONFIRM sets "settled" where exploration decides nothing any more."""
        program = self.program
        # A best reply moves only with the policy that it answers.
        watched = {role: each for role, each in self.learners.items() if not each.rule.replies()}
        if watches == "policy":
            with program.task(stopping.CHECK):
                due, lowest = Table(program, "due", I32).get() != 0, np.iinfo(I32).max
                for role, learners in watched.items():
                    learners.prepare(maximum(self.finished.get(), 1))
                    clock = partial(self._clock, role, self.finished.get())
                    count = stopping.count_steady_checks(role, learners, clock, due, program.number)
                    lowest = minimum(count, lowest)
                self.steady.set(lowest)
        with program.task(stopping.CONFIRM):
            masses = [
                stopping.explored_mass(
                    learners,
                    partial(self._clock, role, self.finished.get()),
                    program.parameter(F64, partial(_horizon, role)),
                    self.game.negligible_payoff,
                )
                for role, learners in watched.items()
            ]
            settled = ~(reduce(maximum, masses) >= stopping.EXPLORED_MASS)
            Table(program, "settled", I32).set(settled)

    def _clock(self, role: str, finished: Value, member: Value) -> Value:
        return self.own_clocks[role].get(member) if role in self.own_clocks else finished


def _rule_and_player(role: str, cell: Cell) -> Any:
    return cell.agents[role], cell.game.players[role][0]


def _horizon(role: str, cell: Cell) -> float:
    return _DECAYED / max(cell.agents[role].decay_rate, _UNKNOWN_DECAY)
