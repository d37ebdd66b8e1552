"""The stopping tests, on the policy objects of one run at a time."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from learngames.agents.agent import Agent
from learngames.runners.cell import Cell
from learngames.runners.checkpoint import Checkpoint, by_member
from learngames.runners.options import Options
from learngames.runners.schedule import Stopping
from learngames.runners.start import Start
from learngames.runners.stopping import ANCHOR_FIELDS, CHECK, CONFIRM, RETRIES, STEADY, greedy
from learngames.runners.traced_cell import TracedCell
from learngames.simd.compiler import Executable
from learngames.simd.program import Program


class Watcher:
    """Copies the agents' tables into a kernel of one lane, whenever a test is due."""

    def __init__(self, cell: Cell, stopping: Stopping, options: Options) -> None:
        self._cell, self._options, self._greedy = cell, options, stopping.watches == "greedy"
        self._needed = stopping.needed(options.check_every)
        program = Program(width=1)
        TracedCell(program, cell, own_clocks=cell.agents).trace_stopping(stopping.watches)
        self._layout, self._executable = program.layout, Executable(program)

    def start(self, agents: Mapping[str, Sequence[Agent]], start: Start, run: int) -> None:
        self._agents, self._work = agents, self._layout.blocks(1)
        self._record = self._layout.named(self._work)
        self._layout.fill(self._record, self._cell)
        self._steady = int(start.arrays[STEADY][run].item()) if start.resumes_stopping else 0
        self._checked, self._is_new = start.resumes_stopping, True
        for role, members in agents.items():
            for member in range(len(members)):
                anchors = {name: table[0, member] for name, table in self._anchors(role).items()}
                start.restore(role, member, anchors, run)
        self._best = {
            role: [greedy(each.tables["values"]) for each in agents[role]] for role in agents
        }

    def count_round(self, matches: list[Any]) -> None:
        """Look at the rows that were played in a round."""
        self._is_new = False
        if not self._greedy:
            return
        self._steady += 1
        for members, moves, _ in matches:
            for seat, row, _ in moves:
                role, member = self._cell.game.seats[seat], members[seat]
                best = greedy(self._agents[role][member].tables["values"][row])
                if not self._cell.agents[role].replies():
                    self._steady *= np.array_equal(best, self._best[role][member][row])
                self._best[role][member][row] = best

    def converged(self, period: int) -> bool:
        on_time = period % self._options.check_every == 0
        if not self._greedy and (not self._checked if self._is_new else on_time):
            self._run(CHECK)
            self._steady = int(self._record[STEADY].item())
        if self._steady < self._needed:
            return False
        if self._greedy:
            on_time = (self._steady - self._needed) % (self._needed // RETRIES + 1) == 0
        if not on_time:
            return False
        self._run(CONFIRM)
        return bool(self._record["settled"].item())

    def tables(self) -> Checkpoint:
        """This run's part of a checkpoint."""
        return {STEADY: np.full((1, 1), self._steady, np.int32)} | {
            f"{role} {name}": table[0].copy()
            for role in self._agents
            for name, table in self._anchors(role).items()
        }

    def _anchors(self, role: str) -> Checkpoint:
        tables = by_member(self._record, self._cell.game, role)
        return {name: tables[name] for name in ANCHOR_FIELDS if name in tables}

    def _run(self, task: int) -> None:
        for role, agents in self._agents.items():
            for name, table in by_member(self._record, self._cell.game, role).items():
                if name in agents[0].tables:
                    table[0] = [agent.tables[name] for agent in agents]
        if task == CHECK:
            self._record["due"] = 1
        self._executable.run(self._work, task, number=self._options.tolerance)
