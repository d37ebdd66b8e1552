"""Many independent runs of one game."""

import os
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Any, Literal

from learngames.errors import InputError
from learngames.games.core.game import Game
from learngames.results.result import Result, concatenate
from learngames.runners.cell import Cell, Job
from learngames.runners.env_loop import EnvLoop
from learngames.runners.kernel.engine import Kernel
from learngames.runners.options import Options

BATCH_BYTES = 2**25
MAX_RESULT_BYTES = 2**34
MAX_WORKERS = 4096


def simulate(
    game: Game,
    agents: Any,
    *,
    runs: int = 1,
    seed: int = 0,
    periods: int | None = None,
    record: Any = (),
    engine: Literal["kernel", "env"] = "kernel",
    workers: int | None = None,
    lanes: int | None = None,
    **more: Any,
) -> Result:
    """Let learners play a game, in independent runs.

    Parameters
    ----------
    agents
        One rule for every role, or a mapping from each role to a rule or a policy table. With
        ``engine="env"``, also to a `Learner`, which is copied for each run, or to a factory
        ``make(player, rng)`` of them.
    runs, seed
        A run's result depends on the seed and on its number, and not on the other runs.
    periods
        Play exactly this many rounds, with no stopping test. By default a run goes on until it
        has converged, which needs rules whose exploration dies out.
    record
        Periods after which to keep the policies, for `Result.curves` and `Result.history`.
    engine
        "kernel" is fast; "env" plays through the PettingZoo API. Their results are identical.
    workers, lanes
        Threads (by default one a core), and runs that a thread plays at once. Neither changes
        the result.
    max_periods : int, default 10_000_000
        Where a run that has not converged is ended.
    window, tolerance, check_every : default 10_000, 0.001, 100
        A run has converged once each policy has stayed within `tolerance` of an anchor for `window`
        periods, as tested every `check_every` periods.
    average_over : int, optional
        Add a column ``mean_<metric>`` for each metric: its average over so many final periods.

    Examples
    --------
    >>> import learngames as lg
    >>> result = lg.simulate(lg.CheapTalk(bias=0.1), lg.SoftmaxQ(), runs=8)
    >>> result.policies["receiver"].shape
    (8, 6, 11)
    """
    options = Options(runs=runs, seed=seed, periods=periods, record=record, engine=engine, **more)
    cell, threads = Cell.of(game, agents, options), count_workers(workers)
    # The result keeps float64 policies: about a quarter of what a run needs while it is scored.
    if options.runs * cell.bytes_a_run(options) // 4 > MAX_RESULT_BYTES:
        raise InputError(
            f"runs: the result would pass the limit of {MAX_RESULT_BYTES >> 30} GiB in memory; "
            "use fewer runs or recorded periods, or a sweep, which keeps its results on disk"
        )
    if options.engine == "env":
        threads = 1  # it holds the GIL
    most = max(1, BATCH_BYTES // cell.bytes_a_run(options))
    count = min(options.runs, threads * -(-options.runs // (threads * most)))
    jobs = [
        Job(cell, range(options.runs * k // count, options.runs * (k + 1) // count))
        for k in range(count)
    ]
    # Scalar code is quicker for a lone run than vectors with empty lanes.
    player = make_engine(cell, options, 1 if lanes is None and count == options.runs else lanes)
    if threads == 1 or count == 1:
        return concatenate([player.run([job])[0] for job in jobs])
    stop = Stop()
    with ThreadPoolExecutor(threads) as pool:
        try:
            return concatenate(list(pool.map(lambda job: player.run([job], stop.heed)[0], jobs)))
        finally:
            stop.set()


def make_engine(cell: Cell, options: Options, lanes: int | None = None) -> Kernel | EnvLoop:
    """What plays jobs whose cells have this one's form."""
    return EnvLoop(options) if options.engine == "env" else Kernel(cell, options, lanes)


def count_workers(workers: int | None) -> int:
    """The number asked for, or else the number of cores that this process may use."""
    if workers is None:
        return (
            len(os.sched_getaffinity(0))
            if hasattr(os, "sched_getaffinity")
            else os.cpu_count() or 1
        )
    if isinstance(workers, bool) or workers not in range(1, MAX_WORKERS + 1):
        raise InputError(f"workers should be from 1 to {MAX_WORKERS} (got {workers!r})")
    return int(workers)


class Stop(threading.Event):
    """Tells running jobs to give up."""

    def heed(self) -> None:
        if self.is_set():
            raise CancelledError
