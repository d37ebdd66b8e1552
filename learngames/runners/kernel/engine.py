"""The fast engine: many runs at once, in the lanes of one compiled program."""

import functools
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from learngames.parameters import compiled_once
from learngames.results.result import Result
from learngames.runners.cell import Cell, Job
from learngames.runners.checkpoint import checkpoint_of, is_shown
from learngames.runners.kernel import lane_queue
from learngames.runners.kernel.fusion import LOG_FIELDS, Fusion, Variant
from learngames.runners.kernel.lane_queue import Part, Queue
from learngames.runners.options import Options
from learngames.runners.plays import NO_MOVE, Log
from learngames.runners.report import Played, report
from learngames.runners.schedule import Schedule
from learngames.runners.start import Start
from learngames.runners.stopping import STEADY
from learngames.simd.compiler import NOTHING_SHARED
from learngames.simd.layout import Layout
from learngames.simd.machine_code import native_width
from learngames.simd.shared import START

_SMALL_RUN_BYTES = 2**12
_SLICE_SECONDS = 0.05
_WATCHES = {None: lane_queue.NEVER, "policy": lane_queue.POLICY, "greedy": lane_queue.GREEDY}


class Kernel:
    """Plays jobs whose cells have the kernel key of `cell`. Threads may share it."""

    def __init__(self, cell: Cell, options: Options, lanes: int | None = None) -> None:
        self._cell, self._options, self._lanes = cell, options, lanes
        self._fusions: dict[Variant, Fusion] = {}
        self._compiling = threading.Lock()

    def run(self, jobs: Sequence[Job], pause: Callable[[], None] = lambda: None) -> list[Result]:
        options, ends = self._options, np.cumsum([len(job.runs) for job in jobs]).tolist()
        spans = [slice(end - len(job.runs), end) for job, end in zip(jobs, ends, strict=True)]
        starts = [Start(job, options) for job in jobs]
        schedules = [Schedule.of(job, options) for job in jobs]
        stopping, most = schedules[0].stopping, min(self._lanes or 16, 16 if ends[-1] > 1 else 1)
        # Scalar code is quicker for a lone run than vectors with empty lanes.
        width = max(w for w in (1, 4, 8, native_width()) if w <= most)
        own_clocks = frozenset().union(*(start.own_clocks for start in starts))
        watches = stopping.watches if stopping else None
        variant = Variant(width, watches, bool(options.log), own_clocks)
        fusion = self._fusion(variant)
        layout = fusion.program.layout
        lanes = min(self._lanes or _best_lanes(layout), ends[-1])
        names = [name for name in layout.fields if name not in LOG_FIELDS]
        records = layout.records((ends[-1], 1), names)
        shared, offset, game = [NOTHING_SHARED], 0, None
        for job, span, start in zip(jobs, spans, starts, strict=True):
            fusion.start(records[span, 0], job, options.seed)
            start.restore_records(records[span, 0])
            if job.cell.game != game:  # cells that differ only in their rules share its tables
                game, offset = job.cell.game, offset + len(shared[-1])
                shared.append(fusion.shared.contents(job.cell))
            records[START][span] = offset
        wanted = np.concatenate([schedule.snapshots for schedule in schedules])
        order = wanted.argsort(axis=1, kind="stable")
        snapshots = layout.records(wanted.shape, filter(is_shown, names))
        logged = np.concatenate([schedule.logged for schedule in schedules])
        log = layout.records(logged.shape, LOG_FIELDS if options.log else ())
        places = np.arange(-(-lanes // width) * width)
        queue = Queue(
            address=fusion.executable.address,
            work=layout.blocks(len(places) // width),
            shared=np.concatenate(shared),
            width=width,
            origins=places // width * (layout.block_size // 4) + places % width,
            flags=(_word(layout, "due"), _word(layout, STEADY), _word(layout, "settled")),
            records=_part(layout, records, logged[:, :0]),
            snapshots=_part(layout, snapshots, np.take_along_axis(wanted, order, axis=1)),
            log=_part(layout, log, logged),
            watches=_WATCHES[variant.watches],
            check_every=options.check_every,
            tolerance=options.tolerance,
            runs=np.concatenate(list(map(self._progress, schedules, starts, strict=True))),
            lanes=np.zeros(lanes, np.int64),
            counts=np.zeros(2, np.int64),
        )
        for budget in _budgets():
            pause()
            if lane_queue.advance(queue, budget):
                break
        results = []
        for job, span, schedule in zip(jobs, spans, schedules, strict=True):
            if "mistake" in layout.fields:
                job.cell.game.script.report(records["mistake"][span, 0])
            kept = np.take_along_axis(snapshots[span], order[span].argsort(axis=1), axis=1)
            played = Played(
                checkpoint_of(records[span, 0], job.cell),
                checkpoint_of(kept.ravel(), job.cell) if kept.size else {},
                queue.runs[span, lane_queue.CONVERGED] != 0,
                _log(job, log[span], queue.runs[span, lane_queue.LOGGED]) if options.log else None,
            )
            results.append(report(job, options, schedule, played))
        return results

    def _fusion(self, variant: Variant) -> Fusion:
        cell = self._cell
        with self._compiling:
            if variant not in self._fusions:
                self._fusions[variant] = compiled_once(
                    lambda: Fusion(cell, variant),
                    (cell.kernel_key(), variant),
                    cell.game,
                    *cell.agents.values(),
                )
            return self._fusions[variant]

    def _progress(self, schedule: Schedule, start: Start) -> NDArray[np.int64]:
        """The rows of `Queue.runs` for one job."""
        rows, every = np.zeros((len(schedule.first), 8), np.int64), self._options.check_every
        rows[:, lane_queue.PERIOD], rows[:, lane_queue.LAST] = schedule.first, schedule.last
        following = (schedule.first // every + 1) * every
        rows[:, lane_queue.NEXT_CHECK] = following if start.resumes_stopping else schedule.first
        rows[:, lane_queue.NEEDED] = schedule.stopping.needed(every) if schedule.stopping else 0
        return rows


def _best_lanes(layout: Layout) -> int:
    """Enough for the processor to overlap their work, and few enough to stay in its caches."""
    if layout.block_size > layout.width * _SMALL_RUN_BYTES:
        return 32
    return 64 if layout.width == 16 else 48


def _word(layout: Layout, name: str) -> int:
    return layout.fields[name].offset // 4 if name in layout.fields else 0


def _part(layout: Layout, records: NDArray[Any], periods: NDArray[np.int64]) -> Part:
    word_map = _word_map(layout, records.dtype.names)
    words = np.ndarray((*records.shape, word_map.shape[1]), np.uint32, records.data)
    never = np.full((len(periods), 1), np.iinfo(np.int64).max)
    return Part(word_map, words, np.concatenate([periods, never], axis=1))


@functools.lru_cache(maxsize=12)
def _word_map(layout: Layout, names: tuple[str, ...]) -> NDArray[np.int32]:
    return layout.word_map(names)


def _log(job: Job, records: NDArray[Any], logged: NDArray[np.int64]) -> Log:
    log = Log(np.array(job.cell.choices), *(records[name] for name in LOG_FIELDS))
    log.action[np.arange(records.shape[1]) >= logged[:, None]] = NO_MOVE
    return log


def _budgets() -> Iterator[int]:
    """Numbers of periods that each take a short while, so that Ctrl-C is heard."""
    budget = 16
    while True:
        start = time.perf_counter()
        yield budget
        elapsed = time.perf_counter() - start
        budget = max(1, min(8 * budget, int(budget * _SLICE_SECONDS / (elapsed + 1e-9)), 2**30))
