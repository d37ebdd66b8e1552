"""Keep a kernel's lanes full: when a run ends, the next in the queue takes its place."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from learngames.simd.compiler import jit, run_task

PLAY, CHECK = range(2)
_RUN, _PERIOD, _NEXT_CHECK, _SNAPSHOT = range(4)
_IN, _OUT = np.True_, np.False_  # numba would compile `_copy` once for each literal


class Queue(NamedTuple):
    """The runs of a batch, and the lanes that play them. Records are seen as 32-bit words."""

    address: int
    work: NDArray[np.uint32]
    shared: NDArray[np.float64]
    width: int
    block_words: int
    word_map: NDArray[np.int32]
    due_word: int
    steady_word: int
    records: NDArray[np.uint32]  # (runs, words): each run's first state, and then its last
    snapshots: NDArray[np.uint32]  # (runs, snapshot periods, words)
    converged: NDArray[np.bool]
    snapshot_periods: NDArray[np.int64]
    last_period: int
    check_every: int  # 0 for no stopping test
    checks_needed: int
    tolerance: float
    lanes: NDArray[np.int64]  # (lanes, 4): run, period, next check, next snapshot
    counts: NDArray[np.int64]  # lanes in use, runs started


@jit
def advance(queue: Queue, budget: int) -> bool:
    """Play for about `budget` periods. Returns whether all runs have ended."""
    lanes, work, width, periods = queue.lanes, queue.work, queue.width, queue.snapshot_periods
    live, started = queue.counts[0], queue.counts[1]
    origins = np.empty(len(lanes), np.int64)
    for lane in range(len(lanes)):
        origins[lane] = lane // width * queue.block_words + lane % width
    if started == 0:  # idle lanes play too, so they need a valid state
        for lane in range(-(-len(lanes) // width) * width):
            _copy(queue, queue.records[0], lane, _IN)
    while budget > 0:
        while live < len(lanes) and started < len(queue.records):
            _copy(queue, queue.records[started], live, _IN)
            lanes[live, _RUN] = started
            lanes[live, _PERIOD] = lanes[live, _NEXT_CHECK] = lanes[live, _SNAPSHOT] = 0
            live, started = live + 1, started + 1
        if live == 0:
            break
        groups = (live + width - 1) // width
        if queue.check_every:
            for lane in range(live):
                due = lanes[lane, _PERIOD] == lanes[lane, _NEXT_CHECK]
                work[origins[lane] + queue.due_word] = due
                lanes[lane, _NEXT_CHECK] += due * queue.check_every
            run_task(queue.address, work, queue.shared, groups, CHECK, 0, 0, queue.tolerance)
        steps = budget
        for lane in range(live - 1, -1, -1):
            run, period = lanes[lane, _RUN], lanes[lane, _PERIOD]
            converged = (
                queue.check_every > 0
                and work[origins[lane] + queue.steady_word] >= queue.checks_needed
            )
            ended = converged or period == queue.last_period
            while lanes[lane, _SNAPSHOT] < len(periods):
                if not ended and periods[lanes[lane, _SNAPSHOT]] > period:
                    steps = min(steps, periods[lanes[lane, _SNAPSHOT]] - period)
                    break
                _copy(queue, queue.snapshots[run, lanes[lane, _SNAPSHOT]], lane, _OUT)
                lanes[lane, _SNAPSHOT] += 1
            steps = min(steps, queue.last_period - period)
            if queue.check_every:
                steps = min(steps, lanes[lane, _NEXT_CHECK] - period)
            if ended:
                queue.converged[run], steps, live = converged, 0, live - 1
                _copy(queue, queue.records[run], lane, _OUT)
                if lane < live:  # close the gap with the last lane, so that whole groups fall idle
                    _copy(queue, queue.records[lanes[live, _RUN]], live, _OUT)
                    _copy(queue, queue.records[lanes[live, _RUN]], lane, _IN)
                    for column in range(4):
                        lanes[lane, column] = lanes[live, column]
        if steps:
            run_task(queue.address, work, queue.shared, groups, PLAY, steps, 0, 0.0)
            for lane in range(live):
                lanes[lane, _PERIOD] += steps
        budget -= max(steps, 1)
    queue.counts[0], queue.counts[1] = live, started
    return bool(live == 0 and started == len(queue.records))


@jit
def _copy(queue: Queue, record: Any, lane: int, inwards: Any) -> None:
    block, position = lane // queue.width * queue.block_words, lane % queue.width
    work, word_map = queue.work, queue.word_map
    for word in range(len(record)):
        place = block + word_map[0, word] + position * word_map[1, word]
        if inwards:
            work[place] = record[word]
        else:
            record[word] = work[place]
