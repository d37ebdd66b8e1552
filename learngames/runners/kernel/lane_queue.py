"""Keep a kernel's lanes full: when a run ends, the next in the queue takes its place."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from learngames.runners.stopping import CHECK, CONFIRM, RETRIES
from learngames.simd.compiler import jit, run_task

PLAY, LOG = range(2)
NEVER, POLICY, GREEDY = range(3)
PERIOD, LAST, NEXT_CHECK, NEEDED, SNAPSHOTS, LOGGED, CONVERGED, WAKE = range(8)
"""The columns of `Queue.runs`. Before WAKE a run has no snapshot, no log and no end."""

_IN, _OUT = np.True_, np.False_  # numba would compile `_copy` once for each literal
# Nothing here allocates, and without reference counts it compiles in two thirds of the time.
_lean_jit = partial(jit, _nrt=False, error_model="numpy", no_cfunc_wrapper=True)


class Part(NamedTuple):
    """Some fields of each run, as 32-bit words, and the periods at which they are wanted."""

    word_map: NDArray[np.int32]
    words: NDArray[np.uint32]  # (runs, periods, words)
    periods: NDArray[np.int64]  # (runs, periods + 1): rising, and then one that never comes


class Queue(NamedTuple):
    """The runs of a batch, and the lanes that play them."""

    address: int
    work: NDArray[np.uint32]
    shared: NDArray[np.float64]
    width: int
    origins: NDArray[np.int64]  # where each lane's first word is
    flags: tuple[int, int, int]  # the words "due", "steady" and "settled", from a lane's origin
    records: Part  # each run's first state, and then its last
    snapshots: Part
    log: Part
    watches: int
    check_every: int
    tolerance: float
    runs: NDArray[np.int64]
    lanes: NDArray[np.int64]  # the run in each lane
    counts: NDArray[np.int64]  # lanes in use, runs started


@_lean_jit
def advance(queue: Queue, budget: int) -> bool:
    """Play for about `budget` periods. Returns whether all runs have ended."""
    address, work, shared, width = queue.address, queue.work, queue.shared, queue.width
    lanes, runs, origins, every = queue.lanes, queue.runs, queue.origins, queue.check_every
    records, snapshots, log = queue.records, queue.snapshots, queue.log
    (due, steady, settled), live, started = queue.flags, queue.counts[0], queue.counts[1]
    if started == 0:  # idle lanes play too, so they need a valid state
        for lane in range(len(lanes), len(origins)):
            _copy(work, origins[lane], lane % width, records, started, started, _IN)
    zero = started * 0
    while budget > 0:
        while live < len(lanes) and started < len(runs):
            _copy(work, origins[live], live % width, records, started, zero, _IN)
            lanes[live] = started
            live, started = live + 1, started + 1
        if live == 0:
            break
        groups = (live + width - 1) // width
        if queue.watches == POLICY:
            any_due = False
            for lane in range(live):
                run = lanes[lane]
                work[origins[lane] + due] = is_due = runs[run, PERIOD] == runs[run, NEXT_CHECK]
                if is_due:
                    runs[run, NEXT_CHECK] = (runs[run, PERIOD] // every + 1) * every
                    any_due = True
            if any_due:
                run_task(address, work, shared, groups, CHECK + zero, zero, zero, queue.tolerance)
        steps, task, confirmed = budget, PLAY + zero, False
        for lane in range(live - 1, -1, -1):
            run = lanes[lane]
            period, converged = runs[run, PERIOD], False
            if queue.watches != NEVER:
                lacking = runs[run, NEEDED] - work[origins[lane] + steady]
                greedy, retry = queue.watches == GREEDY, runs[run, NEEDED] // RETRIES + 1
                if lacking <= 0 and (lacking % retry if greedy else period % every) == 0:
                    if not confirmed:
                        run_task(address, work, shared, groups, CONFIRM + zero, zero, zero, 0.0)
                    converged, confirmed = work[origins[lane] + settled] != 0, True
                if greedy:
                    steps = min(steps, lacking if lacking > 0 else retry - -lacking % retry)
                else:
                    steps = min(steps, runs[run, NEXT_CHECK] - period)
            if converged or period >= runs[run, WAKE]:
                ended = converged or period == runs[run, LAST]
                wanted, slot = snapshots.periods[run], runs[run, SNAPSHOTS]
                while slot < len(wanted) - 1 and (ended or wanted[slot] == period):
                    _copy(work, origins[lane], lane % width, snapshots, run, slot, _OUT)
                    slot += 1
                if ended:
                    runs[run, CONVERGED], steps, live = converged, zero, live - 1
                    _copy(work, origins[lane], lane % width, records, run, zero, _OUT)
                    if lane < live:  # close the gap with the last lane, so that groups fall idle
                        lanes[lane] = moved = lanes[live]
                        _copy(work, origins[live], live % width, records, moved, zero, _OUT)
                        _copy(work, origins[lane], lane % width, records, moved, zero, _IN)
                    continue
                before_log = log.periods[run, runs[run, LOGGED]] - 1
                runs[run, SNAPSHOTS] = slot
                runs[run, WAKE] = min(runs[run, LAST], wanted[slot], before_log)
                if before_log == period:
                    task = LOG + zero
            steps = min(steps, max(runs[run, WAKE] - period, 1))
        if steps:
            run_task(address, work, shared, groups, task, steps, zero, 0.0)
            for lane in range(live):
                run = lanes[lane]
                runs[run, PERIOD] += steps
                if task == LOG and log.periods[run, runs[run, LOGGED]] == runs[run, PERIOD]:
                    _copy(work, origins[lane], lane % width, log, run, runs[run, LOGGED], _OUT)
                    runs[run, LOGGED] += 1
        budget -= max(steps, 1)
    queue.counts[0], queue.counts[1] = live, started
    return live == 0 and started == len(runs)


@partial(_lean_jit, no_cpython_wrapper=True)
def _copy(
    work: Any, origin: int, position: int, part: Part, run: int, slot: int, inwards: Any
) -> None:
    word_map, words = part.word_map, part.words
    for word in range(words.shape[2]):
        place = origin - position + word_map[0, word] + position * word_map[1, word]
        if inwards:
            work[place] = words[run, slot, word]
        else:
            words[run, slot, word] = work[place]
