"""Many independent runs of one game."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Any, Protocol, Unpack

from learngames.errors import InputError
from learngames.games.core.game import Game
from learngames.results.result import Result, concatenate
from learngames.runners.cell import Cell, Job
from learngames.runners.kernel.engine import Kernel
from learngames.runners.options import (
    SCORED_BYTES,
    Options,
    SimulateOptions,
    check_lanes,
    count_workers,
)
from learngames.signatures import spell_out_options

BATCH_BYTES = 4 * SCORED_BYTES
MAX_RESULT_BYTES = 2**34


@spell_out_options
def simulate(
    game: Game,
    agents: Any,
    *,
    start: Result | None = None,
    newcomers: Sequence[str] = (),
    rewind: Sequence[str] = (),
    **options: Unpack[SimulateOptions],
) -> Result:
    """Let learners play a game, in independent runs.

    Parameters
    ----------
    game
        Such as ``CheapTalk(bias=0.1)``.
    agents
        One rule for every role, or a mapping from each role to a rule or a fixed policy, which may
        have a first axis of runs. With ``engine="env"``, also to a `Learner`, which is copied for
        each run, or to a factory ``make(player, rng)`` of them.
    start
        An earlier result whose runs go on, with its `runs` and `seed`. The game and the rules may
        differ from its own, if the shapes of the policies do not.
    newcomers
        With `start`: roles or players, such as "firm_1", who begin afresh.
    rewind
        With `start`: roles or players who keep their values, but explore as in period 1 again.

    Examples
    --------
    >>> import learngames as lg
    >>> result = lg.simulate(lg.CheapTalk(bias=0.1), lg.SoftmaxQ(), runs=8)
    >>> result.policies["receiver"].shape
    (8, 6, 11)
    """
    given: dict[str, Any] = dict(options)
    threads, lanes = count_workers(given.pop("workers", None)), given.pop("lanes", None)
    checked = Options(**_with_runs_of(start, given))
    if start is None and (newcomers or rewind):
        raise InputError("newcomers and rewind need start, an earlier result to go on from")
    cell = Cell.of(game, agents, checked)
    if checked.runs * cell.bytes_kept(checked) > MAX_RESULT_BYTES:
        raise InputError(
            f"{cell.largest_part(checked)}: the result would pass the limit of "
            f"{MAX_RESULT_BYTES >> 30} GiB in memory; use fewer runs or periods, or a sweep, which "
            "keeps its results on disk"
        )
    if checked.engine == "env":
        threads = 1  # it holds the GIL
    first = 0 if start is None else int(start.columns["run"][0])
    jobs = [
        Job(cell, range(first + a, first + b), start and start.part(a, b), newcomers, rewind)
        for a, b in _batches(checked.runs, threads, BATCH_BYTES // cell.bytes_a_run(checked))
    ]
    engine = make_engine(cell, checked, lanes)
    if threads == 1 or len(jobs) == 1:
        return concatenate([engine.run([job])[0] for job in jobs])
    stop = Stop()
    with ThreadPoolExecutor(threads) as pool:
        try:
            return concatenate(list(pool.map(lambda job: engine.run([job], stop.heed)[0], jobs)))
        finally:
            stop.set()


class Engine(Protocol):
    def run(self, jobs: Sequence[Job], pause: Callable[[], None] = ...) -> list[Result]:
        """Each job's result. `pause` is called many times a second, and may raise to give up."""


def make_engine(cell: Cell, options: Options, lanes: int | None = None) -> Engine:
    """What plays jobs whose cells have this one's kernel key."""
    lanes = check_lanes(lanes)
    if options.engine == "kernel":
        return Kernel(cell, options, lanes)
    from learngames.runners.env_loop import EnvLoop  # PettingZoo is slow to import

    return EnvLoop(options)


class Stop(threading.Event):
    """Tells running jobs to give up."""

    def heed(self) -> None:
        if self.is_set():
            raise CancelledError


def _with_runs_of(start: Result | None, options: dict[str, Any]) -> dict[str, Any]:
    if start is None:
        return options
    if not isinstance(start, Result):
        raise InputError(
            "start should be a result of simulate, or one cell of a sweep "
            f"(got {type(start).__name__})"
        )
    own = {"runs": len(start), "seed": start.options.get("seed", 0)}
    for name, value in own.items():
        if options.get(name, value) != value:
            raise InputError(f"{name} comes from start, which has {value} (got {options[name]})")
    if start.columns["run"][-1] - start.columns["run"][0] >= len(start):
        raise InputError("start lacks some of its runs: finish its sweep first")
    return options | own


def _batches(runs: int, threads: int, most: int) -> list[tuple[int, int]]:
    """Equal parts of at most `most` runs, and as many for each thread."""
    count = min(runs, threads * -(-runs // (threads * max(most, 1))))
    return [(runs * k // count, runs * (k + 1) // count) for k in range(count)]
