"""The fast engine: many runs at once, in the lanes of one compiled program."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from learngames.agents.tracing.compiled_rule import ROLE, compile_rule, to_policy
from learngames.errors import InputError
from learngames.games.core.prospects import Policies
from learngames.parameters import compiled_once
from learngames.results.result import Result
from learngames.runners.cell import Cell, Job
from learngames.runners.expected import Expectations
from learngames.runners.kernel.fusion import Fusion
from learngames.runners.kernel.lane_queue import Queue, advance
from learngames.runners.options import Options
from learngames.runners.report import report
from learngames.simd.compiler import NOTHING_SHARED
from learngames.simd.machine_code import native_width
from learngames.simd.shared import START

MAX_LANES = 1024
_GROUPS = 4
_SLICE_SECONDS = 0.05


class Kernel:
    """Plays jobs whose cells have the form of `cell`. Threads may share it."""

    def __init__(self, cell: Cell, options: Options, lanes: int | None = None) -> None:
        if lanes is not None and lanes not in range(1, MAX_LANES + 1):
            raise InputError(f"lanes should be from 1 to {MAX_LANES} (got {lanes!r})")
        self._options = options
        self._lanes = lanes or _GROUPS * native_width()
        self._width = max(w for w in (1, 4, 8, native_width()) if w <= self._lanes)
        variant = self._width, options.periods is None
        models = cell.game, *cell.agents.values()
        self._fusion = compiled_once(
            lambda: Fusion(cell, *variant), (cell.kernel_key(), variant), *models
        )
        self._layout = self._fusion.program.layout
        self._solos = {
            role: compile_rule(rule, cell.game.player(role)) for role, rule in cell.agents.items()
        }

    def run(self, jobs: Sequence[Job], pause: Callable[[], None] = lambda: None) -> list[Result]:
        """Each job's result. `pause` is called many times a second, and may raise to give up."""
        ends = np.cumsum([len(job.runs) for job in jobs]).tolist()
        spans = [slice(end - len(job.runs), end) for job, end in zip(jobs, ends, strict=True)]
        records = self._layout.records(ends[-1])
        shared, start, game = [NOTHING_SHARED], 0, None
        for job, span in zip(jobs, spans, strict=True):
            self._fusion.start(records[span], job, self._options.seed)
            if job.cell.game != game:  # cells that differ only in their rules share its tables
                game, start = job.cell.game, start + len(shared[-1])
                shared.append(self._fusion.shared.contents(job.cell))
            records[START][span] = start
        snapshots = self._layout.records(len(records) * len(self._options.snapshot_periods))
        snapshots = snapshots.reshape(len(records), -1)
        queue = self._queue(records, snapshots, np.concatenate(shared))
        for budget in _budgets():
            pause()
            if advance(queue, budget):
                break
        return [
            report(
                job,
                self._options,
                records["finished"][span, 0, 0],
                queue.converged[span],
                self._policies(job.cell, records[span]),
                self._policies(job.cell, snapshots[span].ravel()) if snapshots.size else {},
            )
            for job, span in zip(jobs, spans, strict=True)
        ]

    def _queue(
        self, records: NDArray[Any], snapshots: NDArray[Any], shared: NDArray[np.float64]
    ) -> Queue:
        options, fields, words = self._options, self._layout.fields, self._fusion.word_map.shape[1]
        lanes = min(self._lanes, len(records))
        flags = [fields[name].offset // 4 if name in fields else 0 for name in ("due", "steady")]
        return Queue(
            address=self._fusion.executable.address,
            work=self._layout.blocks(-(-lanes // self._width)),
            shared=shared,
            width=self._width,
            block_words=self._layout.block_size // 4,
            word_map=self._fusion.word_map,
            due_word=flags[0],
            steady_word=flags[1],
            records=records.view(np.uint32).reshape(len(records), words),
            snapshots=snapshots.ravel().view(np.uint32).reshape(*snapshots.shape, words),
            converged=np.zeros(len(records), bool),
            snapshot_periods=np.array(options.snapshot_periods, np.int64),
            last_period=options.last_period,
            check_every=options.check_every if options.periods is None else 0,
            checks_needed=options.checks_needed,
            tolerance=options.tolerance,
            lanes=np.zeros((lanes, 4), np.int64),
            counts=np.zeros(2, np.int64),
        )

    def _policies(self, cell: Cell, records: NDArray[Any]) -> Policies:
        """The policies in these records, as a policy object would show them."""
        weights: dict[str, NDArray[Any]] = {}
        for role in sorted(cell.agents, key=lambda role: cell.agents[role].feedback == "values"):
            learners = self._as_solo(cell, role, records)
            if cell.agents[role].feedback == "values":
                expectations = Expectations(cell.game, role)
                learners[f"{ROLE} values"] = expectations(weights[expectations.other][:, 0])
            shape = len(records), cell.game.members[role], *cell.game.player(role).shape
            weights[role] = self._solos[role].weights(learners).reshape(shape)
        return {role: to_policy(weights[role], rule) for role, rule in cell.agents.items()}

    def _as_solo(self, cell: Cell, role: str, records: NDArray[Any]) -> NDArray[Any]:
        """The role's members in all these records, each as the state of a policy object."""
        solo, members = self._solos[role], cell.game.members[role]
        learners = solo.learners(len(records) * members, cell.agents[role], cell.game.player(role))
        # Where the kernel keeps no clock for a member or a row, the run's own clock holds.
        clocks = records["finished"].repeat(members, axis=0)
        for own in solo.layout.fields.keys() & {"finished", f"{ROLE} updated"}:
            learners[own] = clocks
        for own in solo.layout.fields:
            kept = f"{role} {own.removeprefix(f'{ROLE} ')}"
            if kept in self._layout.fields:
                learners[own] = records[kept].reshape(learners[own].shape)
        return learners


def _budgets() -> Iterator[int]:
    """Numbers of periods that each take a short while, so that Ctrl-C is heard."""
    budget = 16
    while True:
        start = time.perf_counter()
        yield budget
        elapsed = time.perf_counter() - start
        budget = max(1, min(8 * budget, int(budget * _SLICE_SECONDS / (elapsed + 1e-9)), 2**30))
