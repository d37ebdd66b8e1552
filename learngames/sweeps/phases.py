"""A cell's phases, played one after another: each continues the runs of the one before."""

import reprlib
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from learngames.errors import InputError
from learngames.results.result import Result
from learngames.results.store.description import FROM, PHASES, Phase, Settings, describe, plain
from learngames.results.store.pieces import LONG_FIELDS
from learngames.runners.cell import Cell, Job
from learngames.runners.options import Options
from learngames.runners.schedule import Schedule
from learngames.runners.simulate import make_engine
from learngames.sweeps.axes import flatten
from learngames.sweeps.specification import within


class CheckedPhase(NamedTuple):
    asked: Phase
    cell: Cell  # with the rules in force
    options: Options

    def job(self, runs: range, start: Result | None) -> Job:
        return Job(self.cell, runs, start, self.asked.newcomers, self.asked.rewind)


type CheckedCell = Sequence[CheckedPhase]


def kernels_of(phases: CheckedCell) -> Hashable:
    """Equal for cells that can share lanes in every phase."""
    return tuple(
        (cell.kernel_key(), asked.first, *map(tuple, (asked.newcomers, asked.rewind)))
        for asked, cell, _ in phases
    )


def read_phases(phases: Any) -> Settings:
    """Named phases as settings under dotted keys."""
    if not isinstance(phases, Mapping):
        raise InputError(
            f"{PHASES} should map names to changes, as [{PHASES}.shock] does in a TOML file "
            f"(got {reprlib.repr(phases)})"
        )
    settings: Settings = {}
    for name, changes in phases.items():
        if "." in str(name):
            raise InputError(f"{PHASES}: a name cannot have a dot (got {name!r})")
        if not isinstance(changes, Mapping):
            raise InputError(f"{PHASES}: {name} should be in a named phase, as in [{PHASES}.shock]")
        prefix = f"{PHASES}.{name}."
        settings |= {prefix + FROM: None} | flatten(f"phase {name!r}", changes, prefix)
    return settings


class Timetable:
    """Checks cells, and shares out the experiment's options among their phases."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self._shared_out: dict[Any, list[Options]] = {}

    def check(self, phases: Sequence[Phase]) -> CheckedCell:
        *earlier, last = phases
        final = _check(last, self.options)
        if self.options.record or self.options.log:
            Schedule.of(Job(final, range(1)), self.options)  # refuses periods past the end
        if not earlier:
            return [CheckedPhase(last, final, self.options)]
        key = tuple(phase.first for phase in phases), self.options.watched(final.game)
        if key not in self._shared_out:
            self._check_order(phases)
            self._shared_out[key] = self._share_out(*key)
        return [
            CheckedPhase(phase, final if phase is last else _check(phase, options), options)
            for phase, options in zip(phases, self._shared_out[key], strict=True)
        ]

    def _check_order(self, phases: Sequence[Phase]) -> None:
        for before, after in pairwise(phases):
            if after.first < before.first:
                raise InputError(
                    f"{after.prefix}{FROM} is {after.first:,}, but the phase listed before it "
                    f"starts later, at {before.first:,}"
                )
        last, options = phases[-1], self.options
        end = options.max_periods if options.periods is None else options.periods
        if end is not None and last.first > end:
            raise InputError(f"{last.prefix}{FROM} is {last.first:,}, but runs end at {end:,}")
        if options.average_over and options.average_over > options.periods - last.first + 1:
            raise InputError(
                f"average_over should lie within the last phase, which starts at {last.first:,}"
            )

    def _share_out(self, firsts: Sequence[int], stop: str | None) -> list[Options]:
        options = self.options
        ends = [first - 1 for first in firsts[1:]]
        listed = {}
        for name in ("record", "log"):
            periods = np.array(getattr(options, name), np.int64)
            periods[periods < 0] += (options.periods or 0) + 1
            listed[name] = np.split(periods, periods.searchsorted(ends, side="right"))
        return [
            options.replace(
                periods=None if end is None else end - first + 1,
                average_over=options.average_over if place == len(ends) else None,
                stop=stop,
                **{name: parts[place] for name, parts in listed.items()},
            )
            for place, (first, end) in enumerate(zip(firsts, [*ends, options.periods], strict=True))
        ]


class PhasedEngine:
    """Plays cells that share their kernels and their timetable with `example`."""

    def __init__(self, example: CheckedCell, lanes: int | None = None) -> None:
        self._engines = [make_engine(phase.cell, phase.options, lanes) for phase in example]

    def run(
        self, jobs: Sequence[tuple[CheckedCell, range]], pause: Callable[[], None] = lambda: None
    ) -> list[Result]:
        """Each job's result in the last phase, with the curves and logs of all."""
        by_phase: list[list[Any]] = [[None] * len(jobs)]
        for place, engine in enumerate(self._engines):
            continued = [
                phases[place].job(runs, start)
                for (phases, runs), start in zip(jobs, by_phase[-1], strict=True)
            ]
            with within(jobs[0][0][place].asked.prefix):
                by_phase.append(engine.run(continued, pause))
        return [_join(results) for results in zip(*by_phase[1:], strict=True)]


def in_force(phases: CheckedCell) -> Settings:
    """The rules' defaults that were filled in for this cell."""
    asked = describe(phase.asked for phase in phases)
    filled = describe(phase.asked._replace(agents=phase.cell.agents) for phase in phases)
    return plain({key: value for key, value in filled.items() if value != asked[key]})


def _check(phase: Phase, options: Options) -> Cell:
    with within(phase.prefix):
        return Cell.of(phase.game, phase.agents, options)


def _join(results: Sequence[Result]) -> Result:
    if len(results) == 1:
        return results[0]
    joined = {}
    for field in (*LONG_FIELDS, "history", "value_history"):
        parts = [part for result in results if (part := getattr(result, field))]
        if parts and field in LONG_FIELDS:
            joined[field] = _join_rows(parts)
        elif parts:
            joined[field] = {key: np.hstack([part[key] for part in parts]) for key in parts[0]}
    return replace(results[-1], **joined)  # type: ignore[arg-type]


def _join_rows(parts: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Rows in the order of the runs. A metric that a phase's game lacks is NaN there."""
    order = np.concatenate([part["run"] for part in parts]).argsort(kind="stable")
    return {
        name: np.concatenate([p.get(name, np.full(len(p["run"]), np.nan)) for p in parts])[order]
        for part in parts
        for name in part
    }
