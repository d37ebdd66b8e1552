"""The work on one piece, which may happen in another thread or on another machine."""

import functools
import itertools
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from learngames.errors import InputError
from learngames.results.result import Result
from learngames.results.store import pieces
from learngames.results.store.manifest import Fingerprint
from learngames.sweeps.fingerprint import changes, take_fingerprint
from learngames.sweeps.phases import CheckedCell, PhasedEngine, in_force

_ENGINES_KEPT = 8


@dataclass(frozen=True)
class Setup:
    """What all tasks of one group share. A worker makes the engine for it once."""

    example: CheckedCell = field(compare=False)
    lanes: int | None
    expected: Fingerprint | None = field(compare=False)  # for a worker that may have other code
    store: str
    fields: Sequence[str] = field(compare=False)
    open_options: Sequence[str] = field(compare=False)  # those whose value may follow the cell
    token: uuid.UUID = field(default_factory=uuid.uuid4)


class Task(NamedTuple):
    """Runs of some cells, with each cell's name in the store and its swept values."""

    setup: Setup
    jobs: list[tuple[CheckedCell, range]]
    keys: Sequence[str]
    swept: dict[str, pieces.Swept]


def play_piece(task: Task, pause: Callable[[], None] = lambda: None) -> tuple[list[bytes], float]:
    """The task's files, and the seconds that it took."""
    engine = _engine(task.setup)
    start = time.perf_counter()
    files = list(_encode(task, engine.run(task.jobs, pause)))
    return files, time.perf_counter() - start


def _encode(task: Task, results: Sequence[Result]) -> Iterator[bytes]:
    """One file, unless a game's own columns come and go with its parameters."""
    setup = task.setup
    names = [(*result.columns, *result.curve_columns) for result in results]
    for _, alike in itertools.groupby(range(len(results)), names.__getitem__):
        places = list(alike)
        spans, filled = [], []
        for place in places:
            (cell, runs), options = task.jobs[place], results[place].options
            spans.append((task.keys[place], runs.start, runs.stop))
            chosen = {n: options[n] for n in setup.open_options if options.get(n) is not None}
            filled.append(in_force(cell) | chosen)
        swept = {key: column.at(places) for key, column in task.swept.items()}
        contents = pieces.Contents(setup.store, spans, filled)
        yield pieces.encode([results[place] for place in places], setup.fields, swept, contents)


@functools.lru_cache(_ENGINES_KEPT)
def _engine(setup: Setup) -> PhasedEngine:
    if setup.expected is not None:
        for change in changes(setup.expected, take_fingerprint(setup.example)):
            raise InputError(f"on a worker, {change}; install the same versions everywhere")
    return PhasedEngine(setup.example, setup.lanes)
