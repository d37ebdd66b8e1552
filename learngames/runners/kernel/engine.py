"""The fast engine: many runs at once, in the lanes of one compiled program."""

import functools
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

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


class _Placed(NamedTuple):
    """A job, and which of a batch's runs are its own."""

    job: Job
    rows: slice
    start: Start
    schedule: Schedule


class _Queued(NamedTuple):
    """A queue, and its memory seen as named fields."""

    compiled: Queue
    records: NDArray[Any]
    snapshots: NDArray[Any]
    log: NDArray[Any]


class Kernel:
    """Plays jobs whose cells have the kernel key of `cell`. Threads may share it."""

    def __init__(self, cell: Cell, options: Options, lanes: int | None = None) -> None:
        self._cell, self._options, self._lanes = cell, options, lanes
        self._fusions: dict[Variant, Fusion] = {}
        self._compiling = threading.Lock()

    def run(self, jobs: Sequence[Job], pause: Callable[[], None] = lambda: None) -> list[Result]:
        options, ends = self._options, np.cumsum([len(job.runs) for job in jobs]).tolist()
        batch = [
            _Placed(
                job, slice(end - len(job.runs), end), Start(job, options), Schedule.of(job, options)
            )
            for job, end in zip(jobs, ends, strict=True)
        ]
        variant = self._variant(batch)
        fusion = self._fusion(variant)
        queue = self._queue(fusion, variant, batch)
        for budget in _budgets():
            pause()
            if lane_queue.advance(queue.compiled, budget):
                break
        return [
            report(each.job, options, each.schedule, self._played(each, queue)) for each in batch
        ]

    def _variant(self, batch: Sequence[_Placed]) -> Variant:
        # A lone run is quicker in a program of its own than in vectors with empty lanes.
        most = 1 if batch[-1].rows.stop == 1 else self._lanes or native_width()
        stopping = batch[0].schedule.stopping
        return Variant(
            width=max(width for width in (1, 4, 8, native_width()) if width <= most),
            watches=stopping.watches if stopping else None,
            logs=bool(self._options.log),
            own_clocks=frozenset().union(*(each.start.own_clocks for each in batch)),
        )

    def _queue(self, fusion: Fusion, variant: Variant, batch: Sequence[_Placed]) -> _Queued:
        options, layout, runs = self._options, fusion.program.layout, batch[-1].rows.stop
        names = [name for name in layout.fields if name not in LOG_FIELDS]
        records = layout.records((runs, 1), names)
        shared, offset, game = [NOTHING_SHARED], 0, None
        for job, rows, start, _ in batch:
            fusion.start(records[rows, 0], job, options.seed)
            start.restore_records(records[rows, 0])
            if job.cell.game != game:  # cells that differ only in their rules share its tables
                game, offset = job.cell.game, offset + len(shared[-1])
                shared.append(fusion.shared.contents(job.cell))
            records[START][rows] = offset
        wanted = np.concatenate([each.schedule.snapshots for each in batch])
        snapshots = layout.records(wanted.shape, filter(is_shown, names))
        logged = np.concatenate([each.schedule.logged for each in batch])
        log = layout.records(logged.shape, LOG_FIELDS if options.log else ())
        lanes, width = min(self._lanes or _best_lanes(layout), runs), layout.width
        places = np.arange(-(-lanes // width) * width)
        queue = Queue(
            address=fusion.executable.address,
            work=layout.blocks(len(places) // width),
            shared=np.concatenate(shared),
            width=width,
            origins=places // width * (layout.block_size // 4) + places % width,
            flags=(_word(layout, "due"), _word(layout, STEADY), _word(layout, "settled")),
            records=_part(layout, records, logged[:, :0]),
            snapshots=_part(layout, snapshots, np.sort(wanted, axis=1)),
            log=_part(layout, log, logged),
            watches=_WATCHES[variant.watches],
            check_every=options.check_every,
            tolerance=options.tolerance,
            runs=np.concatenate([self._progress(each.schedule, each.start) for each in batch]),
            lanes=np.zeros(lanes, np.int64),
            counts=np.zeros(2, np.int64),
        )
        return _Queued(queue, records[:, 0], snapshots, log)

    def _played(self, placed: _Placed, queue: _Queued) -> Played:
        job, rows, _, schedule = placed
        records, progress = queue.records[rows], queue.compiled.runs[rows]
        if "mistake" in (records.dtype.names or ()):
            job.cell.game.script.report(records["mistake"])
        ranks = schedule.snapshots.argsort(axis=1).argsort(axis=1)
        snapshots = np.take_along_axis(queue.snapshots[rows], ranks, axis=1).ravel()
        logged = progress[:, lane_queue.LOGGED]
        return Played(
            checkpoint_of(records, job.cell),
            checkpoint_of(snapshots, job.cell) if snapshots.size else {},
            progress[:, lane_queue.CONVERGED] != 0,
            _log(job, queue.log[rows], logged) if self._options.log else None,
        )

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
