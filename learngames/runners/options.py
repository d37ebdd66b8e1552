"""The options of `simulate` and `sweep`, each declared once."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypedDict

import numpy as np
from pydantic import field_validator, model_validator

from learngames.errors import InputError
from learngames.games.core.game import Game
from learngames.parameters import Parameters
from learngames.signatures import option

MAX_PERIODS = 1_000_000_000
MAX_RUNS = 100_000_000
MAX_WORKERS = 4096
MAX_LANES = 1024
AVERAGED_PERIODS = 2_000
SCORED_BYTES = 2**25
"""About so much memory goes into scoring at a time."""
MAX_LISTED_PERIODS = {"record": 100_000, "log": 10_000_000}


class RunOptions(TypedDict, total=False):
    """The options that shape a result."""

    runs: Annotated[int, option(1, "How many runs, numbered from 0.", ge=1, le=MAX_RUNS)]
    seed: Annotated[
        int, option(0, "A run depends on the seed and its number, and on no other run.", ge=0)
    ]
    periods: Annotated[
        int | None,
        option(
            None,
            "Play exactly this many rounds, with no stopping test. By default a run goes on until "
            "it has converged, which needs rules whose exploration dies out.",
            ge=0,
            le=MAX_PERIODS,
        ),
    ]
    record: Annotated[
        Sequence[int],
        option(
            (),
            "Periods after which to keep policies and values, for `curves`, `history` and "
            "`value_history`. 0 is the start; with `periods`, -1 is the last period.",
        ),
    ]
    log: Annotated[
        Sequence[int],
        option((), "Periods whose moves to keep, in `plays`. They are numbered as in `record`."),
    ]
    average_over: Annotated[
        int | None,
        option(
            None,
            "Add a column ``mean_<metric>`` for each metric: its average over so many final "
            "periods. Beyond 2,000 it is sampled, and ``error_<metric>`` is its standard error.",
            ge=1,
            le=MAX_PERIODS,
        ),
    ]
    stop: Annotated[
        Literal["policy", "greedy"] | None,
        option(
            None,
            'What must stay steady: each "policy", or each "greedy" action, in which case the '
            'greedy policies are reported. By default "greedy" in a game with a state.',
        ),
    ]
    window: Annotated[
        int | None,
        option(
            None,
            'For how many periods it must stay steady. By default 100,000 under "greedy", and '
            "otherwise 10,000 or 0.05 / decay, whichever is larger.",
            ge=1,
            le=MAX_PERIODS,
        ),
    ]
    tolerance: Annotated[
        float, option(1e-3, "How far a steady policy may move, in relative norm.", gt=0, lt=1)
    ]
    check_every: Annotated[
        int, option(100, "Periods between tests of the policies.", ge=1, le=MAX_PERIODS)
    ]
    max_periods: Annotated[
        int | None,
        option(
            None,
            'Where a run that has not converged is ended. By default 1e9 under "greedy", and '
            "otherwise 1e7 or 50 / decay, whichever is larger.",
            ge=1,
            le=MAX_PERIODS,
        ),
    ]
    engine: Annotated[
        Literal["kernel", "env"],
        option(
            "kernel",
            '"kernel" is fast; "env" plays through the PettingZoo API, and takes outside '
            "learners. Their results are identical.",
        ),
    ]


class SimulateOptions(RunOptions, total=False):
    """With those that change no result."""

    workers: Annotated[int | None, option(None, "Threads; by default one a core.")]
    lanes: Annotated[int | None, option(None, "Runs that a thread plays at once.")]


class Options(Parameters):
    """`RunOptions`, validated and with their defaults."""

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    else:
        __annotations__ = RunOptions.__annotations__

    def watched(self, game: Game) -> str | None:
        """What the stopping rule looks at, and so which policies are reported."""
        if self.stop or self.periods is not None:
            return self.stop
        return "greedy" if game.state_count > 1 else "policy"

    @field_validator("record", "log", mode="plain")
    @classmethod
    def _read_periods(cls, given: Any, field: Any) -> tuple[int, ...]:
        limit = MAX_LISTED_PERIODS[field.field_name]
        if isinstance(given, str) or not hasattr(given, "__iter__"):
            raise ValueError("should be a list or a range of periods")
        if len(given := given if isinstance(given, range) else list(given)) > limit:
            raise ValueError(f"should have at most {limit:,} periods")
        periods = np.asarray(given)
        if periods.dtype.kind not in "iuf" or periods.ndim > 1 or (periods % 1).any():
            raise ValueError("should be whole numbers")
        if (np.abs(periods) > 2 * MAX_PERIODS).any():
            raise ValueError(f"should be at most {2 * MAX_PERIODS:,}")
        if periods.size and periods.min() < 0 <= periods.max():
            raise ValueError("should count either from the start, or back from the end")
        return tuple(np.unique(periods.astype(np.int64)).tolist())

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.average_over is not None and self.average_over > (self.periods or 0):
            raise ValueError("average_over needs periods, and at least as many as it averages over")
        for name in MAX_LISTED_PERIODS:
            if self.periods is None and min(getattr(self, name)[:1], default=0) < 0:
                raise ValueError(f"{name} counts back from the end, so it needs periods")
        return self


def count_workers(workers: int | None) -> int:
    """The number asked for, or else the number of cores that this process may use."""
    return (os.process_cpu_count() or 1) if workers is None else _count("workers", workers)


def check_lanes(lanes: int | None) -> int | None:
    return None if lanes is None else _count("lanes", lanes, MAX_LANES)


def _count(name: str, count: int, most: int = MAX_WORKERS) -> int:
    if isinstance(count, bool) or count not in range(1, most + 1):
        raise InputError(f"{name} should be from 1 to {most} (got {count!r})")
    return int(count)
