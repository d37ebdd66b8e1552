"""A folder that holds one experiment: its record, and the pieces computed so far."""

import io
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from learngames.errors import InputError
from learngames.results.store import pieces
from learngames.results.store.description import Settings
from learngames.results.store.files import DRAFTS, write_atomically
from learngames.results.store.manifest import MANIFEST, STUDY, Manifest

PIECES = "runs"

_HARMLESS_NEIGHBOURS = (".toml", ".log")
_READERS = 4


class Segment(NamedTuple):
    """The runs from `start` up to `stop` of a cell lie in a piece, from `row` on."""

    start: int
    stop: int
    path: Path
    row: int
    in_force: Settings

    @property
    def rows(self) -> slice:
        return slice(self.row, self.row + self.stop - self.start)


class Store:
    """Checks every piece in the folder, and knows where each cell's runs lie."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder, self.manifest = folder, manifest
        self.damaged: list[Path] = []
        self._segments: dict[str, list[Segment]] = defaultdict(list)
        paths = sorted((folder / PIECES).glob(pieces.PATTERN))
        with ThreadPoolExecutor(_READERS) as pool:
            for path, contents in zip(paths, pool.map(pieces.inspect, paths), strict=True):
                if contents is None:
                    self.damaged.append(path)
                elif contents.store == manifest.id:
                    self._index(path, contents)

    def find(self, cell: str, runs: int) -> tuple[list[Segment], list[range]]:
        """Where a cell's first `runs` runs lie, each once and in order, and those that lack."""
        found, missing, reached = [], [], 0
        for start, stop, path, row, in_force in sorted(self._segments.get(cell, ())):
            first, last = max(start, reached), min(stop, runs)
            if first < last:
                missing.append(range(reached, first))
                found.append(Segment(first, last, path, row + first - start, in_force))
                reached = last
        return found, [gap for gap in (*missing, range(reached, runs)) if gap]

    def prepare(self) -> None:
        """Record the experiment, and clear away what an earlier process left broken."""
        folder = self.folder
        for path in (*self.damaged, *folder.glob(DRAFTS), *(folder / PIECES).glob(DRAFTS)):
            path.unlink(missing_ok=True)
        self.manifest.write(folder)
        (folder / PIECES).mkdir(exist_ok=True)

    def add(self, data: bytes) -> None:
        path = self.folder / PIECES / pieces.file_name(io.BytesIO(data))
        write_atomically(path, data)
        self._index(path, pieces.contents_of(path))

    def _index(self, path: Path, contents: pieces.Contents) -> None:
        row = 0
        for (cell, start, stop), filled in zip_longest(contents.spans, contents.in_force):
            self._segments[cell].append(Segment(start, stop, path, row, filled or {}))
            row += stop - start


@contextmanager
def claim(folder: Path, record: str, say: Callable[[str], None]) -> Iterator[None]:
    """Be the only writer in a folder that is new, or that has the file `record`."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"out: {folder} is a file; it should be a folder")
    names = sorted(path.name for path in folder.glob("[!.]*"))
    strangers = [name for name in names if not name.endswith(_HARMLESS_NEIGHBOURS)]
    if strangers and not (folder / record).exists():
        held = "a different experiment" if {MANIFEST, STUDY} & {*names} else "other files"
        raise InputError(f"out: {folder} holds {held} ({strangers[0]}); use a new or empty folder")
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        say(f"Waiting for another process that is writing to {folder}")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
