"""When things happen in each run: its first and last period, its records and its log."""

import math
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from learngames.errors import InputError
from learngames.runners.cell import Cell, Job
from learngames.runners.options import AVERAGED_PERIODS, MAX_PERIODS, Options
from learngames.simd.streams import uniforms

BLOCK = 4
"""A sampled average takes so many periods in a row, over which the shortest cycles cancel."""

_LAST_PERIOD = 2 * MAX_PERIODS  # clocks have 32 bits

type Periods = NDArray[np.int64]


@dataclass(frozen=True)
class Stopping:
    """A cell's stopping rule, with the defaults that follow its rules' schedules."""

    watches: Literal["policy", "greedy"]
    window: int
    default_cap: int

    @classmethod
    def of(cls, cell: Cell, options: Options) -> Self | None:
        if options.periods is not None:
            return None
        if options.watched(cell.game) == "greedy":
            return cls("greedy", options.window or 100_000, MAX_PERIODS)
        slowest = min((r.decay_rate for r in cell.rules.values() if r.decay_rate > 0), default=1)

        def periods(least: int, decayed: float) -> int:
            return round(min(max(least, decayed / slowest), MAX_PERIODS))

        # Over any window exploration falls by 5% at least, so a policy that it still moves shows.
        return cls("policy", options.window or periods(10_000, 0.05), periods(10_000_000, 50))

    def needed(self, check_every: int) -> int:
        """The count of steady periods, or of steady checks, at which a run may stop."""
        return self.window if self.watches == "greedy" else math.ceil(self.window / check_every)


@dataclass(frozen=True)
class Schedule:
    """Each array has a first axis of runs. Periods count from the very start of a run."""

    first: Periods
    last: Periods
    recorded: Periods
    averaged: Periods
    logged: Periods
    stopping: Stopping | None

    @classmethod
    def of(cls, job: Job, options: Options) -> Self:
        first = np.zeros(len(job.runs), np.int64)
        if job.start is not None:
            first += job.start.columns["periods"]
        stopping = Stopping.of(job.cell, options)
        last = _last_periods(first, options, stopping)
        recorded = _listed("record", options.record, first, last)
        logged = _listed("log", options.log, first + 1, last)
        averaged = last[:, None] - _averaged(job.runs, options)
        return cls(first, last, recorded, averaged, logged, stopping)

    @property
    def snapshots(self) -> Periods:
        """The periods after which an engine keeps the learners' tables. They have no order."""
        return np.concatenate([self.recorded, self.averaged], axis=1)


def _last_periods(first: Periods, options: Options, stopping: Stopping | None) -> Periods:
    if stopping is None:
        if first.max() + options.periods > _LAST_PERIOD:
            raise InputError(f"periods: a run can have at most {_LAST_PERIOD:,} in all")
        return first + options.periods
    if options.max_periods is None:
        return np.minimum(first + stopping.default_cap, _LAST_PERIOD)
    if options.max_periods < first.max():
        raise InputError(
            f"max_periods counts from the very start, and a run in `start` has already played "
            f"{first.max():,} periods (got {options.max_periods:,})"
        )
    return np.full_like(first, options.max_periods)


def _listed(name: str, given: tuple[int, ...], earliest: Periods, last: Periods) -> Periods:
    periods = np.array(given, np.int64)
    periods = np.where(periods < 0, last[:, None] + 1 + periods, periods)
    if given and (periods[:, -1] > last).any():
        raise InputError(f"{name} has period {given[-1]:,}, but runs end at {last.min():,}")
    if given and (periods[:, 0] < earliest).any():
        raise InputError(
            f"{name} has period {given[0]:,}, but the first that it can have is {earliest.max():,}."
            " Periods count from the very start of a run, or with -1 as the last"
        )
    return periods


def _averaged(runs: range, options: Options) -> NDArray[Any]:
    """The periods of each run's time average, counted back from its last."""
    length = options.average_over or 0
    if length <= AVERAGED_PERIODS:
        return np.broadcast_to(np.arange(length), (len(runs), length))
    # One block starts at random in each equal part, so all periods are equally likely to count.
    parts = AVERAGED_PERIODS // BLOCK
    shares = (np.arange(parts) + uniforms(options.seed, runs, "average", parts)) / parts
    starts = (shares * length).astype(np.int64)
    return (starts[..., None] + np.arange(BLOCK)).reshape(len(runs), -1) % length
