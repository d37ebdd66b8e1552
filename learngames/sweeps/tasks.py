"""The work on one piece, which may happen in another thread or on another machine."""

import functools
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from learngames.errors import InputError
from learngames.results.result import concatenate
from learngames.results.store import pieces
from learngames.results.store.manifest import Fingerprint
from learngames.runners.cell import Cell, Job
from learngames.runners.options import Options
from learngames.runners.simulate import make_engine
from learngames.sweeps.fingerprint import changes, probe

_ENGINES_KEPT = 8


@dataclass(frozen=True)
class Setup:
    """What a worker needs to make the engine for one form, once in each sweep."""

    example: Cell = field(compare=False)
    options: Options = field(compare=False)
    lanes: int | None = field(compare=False)
    expected: Fingerprint | None = field(compare=False)  # for a worker that may have other code
    token: uuid.UUID = field(default_factory=uuid.uuid4)


class Task(NamedTuple):
    setup: Setup
    jobs: list[Job]
    swept: dict[str, pieces.Swept]
    contents: pieces.Contents


def play_piece(task: Task, pause: Callable[[], None] = lambda: None) -> tuple[bytes, float]:
    """The piece's file, and the seconds that it took."""
    engine = _engine(task.setup)
    start = time.perf_counter()
    data = pieces.encode(concatenate(engine.run(task.jobs, pause)), task.swept, task.contents)
    return data, time.perf_counter() - start


@functools.lru_cache(_ENGINES_KEPT)
def _engine(setup: Setup) -> Any:
    if setup.expected is not None:
        for change in changes(setup.expected, probe(setup.example, setup.options)):
            raise InputError(f"on a worker, {change}; install the same versions everywhere")
    return make_engine(setup.example, setup.options, setup.lanes)
