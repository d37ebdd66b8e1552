"""Cut the missing runs into pieces that keep a kernel's lanes full and take a second or two."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from learngames.results.store import pieces
from learngames.results.store.folder import Store
from learngames.results.store.manifest import Fingerprint
from learngames.runners.simulate import BATCH_BYTES
from learngames.sweeps.plan import KernelGroup, Plan, Point
from learngames.sweeps.tasks import Setup, Task

PIECE_SECONDS = 2.0

_FULL_LANES = 64
_MOST_CELLS = 512
_FASTEST_GROWTH = 16


@dataclass
class _Backlog:
    """The runs of one group that are still to be handed out."""

    group: KernelGroup
    expected: Fingerprint | None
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
    """Hands out tasks, group after group. `missing` is the number of runs that the store lacked."""

    def __init__(
        self, plan: Plan, store: Store, lanes: int | None, expected: Sequence[Fingerprint | None]
    ) -> None:
        self._plan, self._manifest, self._lanes = plan, store.manifest, lanes
        self._columns = {key: pieces.Swept.of(v) for key, v in plan.request.sweep.items()}
        self._backlogs: deque[_Backlog] = deque()
        for group, fingerprint in zip(plan.groups, expected, strict=True):
            keys = ((point, plan.key(point)) for point in group.points)
            runs = plan.options.runs
            gaps = deque((p, key, gap) for p, key in keys for gap in store.find(key, runs)[1])
            if gaps:
                self._backlogs.append(_Backlog(group, fingerprint, gaps))
        self.missing = sum(len(gap) for each in self._backlogs for *_, gap in each.gaps)
        self._left = self.missing
        self._unit = 1 if plan.options.engine == "env" else _FULL_LANES
        self._setup: Setup | None = None
        self._size = self._unit

    def __bool__(self) -> bool:
        return bool(self._backlogs)

    def observe(self, setup: Setup, runs: int, seconds: float) -> None:
        """Size later pieces of the same group by the time that this one took."""
        if setup is self._setup:
            self._size = int(min(runs * PIECE_SECONDS / seconds, _FASTEST_GROWTH * self._size)) or 1

    def next_task(self, workers: int) -> Task:
        backlog, plan = self._backlogs[0], self._plan
        points, keys, runs = zip(*backlog.take(self._piece_size(workers)), strict=True)
        setup = self._setup or Setup(
            example=plan.cell(backlog.group.points[0]),
            lanes=self._lanes,
            expected=backlog.expected,
            store=self._manifest.id,
            fields=self._manifest.fields,
            open_options=[name for name, value in self._manifest.options.items() if value is None],
        )
        jobs = [(plan.take(point), each) for point, each in zip(points, runs, strict=True)]
        swept = {
            key: column.at([point[axis] for point in points])
            for axis, (key, column) in enumerate(self._columns.items())
        }
        self._left -= sum(map(len, runs))
        self._setup = setup
        if not backlog.gaps:
            self._backlogs.popleft()
            self._setup, self._size = None, self._unit
        return Task(setup, jobs, keys, swept)

    def _piece_size(self, workers: int) -> int:
        # Pieces shrink towards the end, so that the workers finish together.
        wanted = min(self._size, self._left // (2 * workers - 1) + 1)
        full_lanes = -(-wanted // self._unit) * self._unit
        fits = BATCH_BYTES // self._backlogs[0].group.bytes_a_run
        return max(1, min(full_lanes, fits, -(-self.missing // workers)))
