"""Cut the missing runs into pieces that keep a kernel's lanes full and take a second or two."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from learngames.results.store import pieces
from learngames.results.store.description import digest
from learngames.results.store.folder import Store
from learngames.results.store.manifest import Fingerprint
from learngames.runners.cell import Job
from learngames.runners.simulate import BATCH_BYTES
from learngames.sweeps.plan import Form, Plan, Point
from learngames.sweeps.tasks import Setup, Task

PIECE_SECONDS = 2.0

_FULL_LANES = 64
_MOST_CELLS = 512
_FASTEST_GROWTH = 16


@dataclass
class _Backlog:
    """The runs of one form that are still to be handed out."""

    form: Form
    probe: Fingerprint | None
    gaps: deque[tuple[Point, str, range]]

    def take(self, runs: int) -> Iterator[tuple[Point, str, range]]:
        for _ in range(_MOST_CELLS):
            if not (runs and self.gaps):
                return
            point, key, gap = self.gaps.popleft()
            if gap[runs:]:
                self.gaps.appendleft((point, key, gap[runs:]))
            yield point, key, gap[:runs]
            runs -= len(gap[:runs])


class Packer:
    """Hands out tasks, form after form. `missing` is the number of runs that the store lacked."""

    def __init__(
        self, plan: Plan, store: Store, lanes: int | None, probes: Sequence[Fingerprint | None]
    ) -> None:
        self._plan, self._store, self._lanes = plan, store.manifest.id, lanes
        self._columns = {key: pieces.Swept.of(v) for key, v in plan.request.sweep.items()}
        self._backlogs: deque[_Backlog] = deque()
        for form, probe in zip(plan.forms, probes, strict=True):
            keys = ((point, digest(plan.values(point))) for point in form.points)
            runs = plan.options.runs
            gaps = deque((p, key, gap) for p, key in keys for gap in store.find(key, runs)[1])
            if gaps:
                self._backlogs.append(_Backlog(form, probe, gaps))
        self.missing = sum(len(gap) for each in self._backlogs for *_, gap in each.gaps)
        self._left = self.missing
        self._unit = 1 if plan.options.engine == "env" else _FULL_LANES
        self._setup: Setup | None = None
        self._size = self._unit

    def __bool__(self) -> bool:
        return bool(self._backlogs)

    def observe(self, setup: Setup, runs: int, seconds: float) -> None:
        """Size later pieces of the same form by the time that this one took."""
        if setup is self._setup:
            self._size = int(min(runs * PIECE_SECONDS / seconds, _FASTEST_GROWTH * self._size)) or 1

    def next_task(self, workers: int) -> Task:
        backlog, plan = self._backlogs[0], self._plan
        points, keys, runs = zip(*backlog.take(self._piece_size(workers)), strict=True)
        jobs = [Job(plan.take(point), each) for point, each in zip(points, runs, strict=True)]
        setup = self._setup or Setup(
            plan.cell(backlog.form.points[0]), plan.options, self._lanes, backlog.probe
        )
        swept = {
            key: column._replace(values=[column.values[point[axis]] for point in points])
            for axis, (key, column) in enumerate(self._columns.items())
        }
        spans = [(key, each.start, each.stop) for key, each in zip(keys, runs, strict=True)]
        self._left -= sum(map(len, runs))
        self._setup = setup
        if not backlog.gaps:
            self._backlogs.popleft()
            self._setup, self._size = None, self._unit
        return Task(setup, jobs, swept, pieces.Contents(self._store, spans))

    def _piece_size(self, workers: int) -> int:
        # Pieces shrink towards the end, so that the workers finish together.
        wanted = min(self._size, self._left // (2 * workers - 1) + 1)
        full_lanes = -(-wanted // self._unit) * self._unit
        fits = BATCH_BYTES // self._backlogs[0].form.bytes_a_run
        return max(1, min(full_lanes, fits, -(-self.missing // workers)))
