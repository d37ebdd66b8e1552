"""The cells of a store, read with few pieces in memory at a time."""

from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import numpy as np

from learngames.errors import InputError
from learngames.results.result import Result
from learngames.results.store.description import Classes, Settings, digest, rebuild
from learngames.results.store.folder import Segment, Store
from learngames.results.store.manifest import Manifest, Request
from learngames.results.store.pieces import LONG_FIELDS, Arrays, Decoded


class StoredCell(NamedTuple):
    swept: Settings
    manifest: Manifest
    segments: list[Segment]
    missing: int

    @property
    def runs(self) -> int:
        return sum(segment.stop - segment.start for segment in self.segments)

    def settings(self) -> Settings:
        """The parameters, and the options, with the values that were in force."""
        asked = self.manifest.settings_of(self.swept) | self.manifest.options
        return asked | self.segments[0].in_force


class _NotKept(dict[str, Any]):
    """An empty field, which says why."""

    def __init__(self, reason: str) -> None:
        self._reason = reason

    def __missing__(self, key: str) -> NoReturn:
        raise InputError(self._reason)


def stored_cells(store: Store, requests: Sequence[Request]) -> list[StoredCell]:
    """The cells of these requests, each with the most runs that any of them asked for."""
    wanted: dict[str, tuple[Settings, int]] = {}
    for request in requests:
        for swept in request.cells():
            key = digest(swept)
            wanted[key] = swept, max(request.runs, wanted.get(key, (swept, 0))[1])
    cells = []
    for key, (swept, runs) in wanted.items():
        segments, gaps = store.find(key, runs)
        cells.append(StoredCell(swept, store.manifest, segments, sum(map(len, gaps))))
    return cells


def with_pieces[Piece](
    segments: Sequence[Segment], read: Callable[[Path], Piece]
) -> Iterator[Piece]:
    """Each segment's piece. A piece is read once, and dropped after the last segment in it."""
    last_use = {segment.path: segment for segment in segments}
    held: dict[Path, Piece] = {}
    for segment in segments:
        if segment.path not in held:
            held[segment.path] = read(segment.path)
        yield held.pop(segment.path) if last_use[segment.path] is segment else held[segment.path]


def read_field(cells: Sequence[StoredCell], field: str, swept: Collection[str]) -> Iterator[Arrays]:
    """One field of each cell's result."""
    segments = [segment for cell in cells for segment in cell.segments]
    pieces = with_pieces(segments, lambda path: Decoded(path, field, swept))
    for cell in cells:
        parts = []
        for segment in cell.segments:
            part = (piece := next(pieces)).take(segment.rows)
            if part and field in LONG_FIELDS:
                runs = np.arange(segment.start, segment.stop)
                part = {"run": runs.repeat(piece.counts(segment.rows))} | part
            parts.append(part)
        yield {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def read_results(
    cells: Sequence[StoredCell], fields: Collection[str], swept: Collection[str], classes: Classes
) -> Iterator[Result]:
    """Each cell's result, with the game and the rules of its last phase."""
    manifests = {id(cell.manifest): cell.manifest for cell in cells}
    known = {key: manifest.recognised(classes) for key, manifest in manifests.items()}
    stored = {field for manifest in manifests.values() for field in manifest.fields}
    readers = {field: read_field(cells, field, swept) for field in fields if field in stored}
    for cell in cells:
        settings, manifest = cell.settings(), cell.manifest
        options = {name: settings.pop(name) for name in manifest.options} | {"runs": cell.runs}
        last = rebuild(settings, known[id(manifest)])[-1]
        arrays: dict[str, Any] = {"policies": {}, "curve_columns": {}, "history": {}}
        arrays |= {field: next(reader) for field, reader in readers.items()}
        if not manifest.keep:
            arrays["values"] = arrays["value_history"] = _NotKept(manifest.why_absent("values"))
        yield Result(last.game, last.agents, options=options, **arrays)
