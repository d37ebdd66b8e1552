"""A stored sweep, read as it is needed."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from learngames.errors import InputError, unknown
from learngames.results.result import Result
from learngames.results.store import pieces
from learngames.results.store.description import Classes, Settings, digest, known_classes, rebuild
from learngames.results.store.folder import Segment, Store
from learngames.results.store.manifest import MANIFEST, STUDY, Manifest, Request, StudyRecord

if TYPE_CHECKING:
    import pandas as pd

EXPERIMENT = "experiment"

type Arrays = dict[str, NDArray[Any]]


class StoredCell(NamedTuple):
    values: Settings
    manifest: Manifest
    segments: list[Segment]
    missing: int

    @property
    def runs(self) -> int:
        return sum(segment.stop - segment.start for segment in self.segments)


class Sweep:
    """What `sweep` and `load` return. Rows are in the order of the cells, and then of the runs.

    Attributes
    ----------
    folder
        Where it is stored.
    parameters
        The swept keys, which are also columns of `table` and `curves`.
    options
        The options of `simulate` that all runs share, such as ``seed`` and ``record``.
    versions
        The versions of the software in each session that asked for runs.
    finished
        False only for a sweep that was loaded with ``partial=True`` and lacks runs.
    """

    def __init__(
        self, folder: Path, cells: Sequence[StoredCell], classes: Classes | None = None
    ) -> None:
        self.folder, self._classes = folder.absolute(), classes
        self._cells = [cell for cell in cells if cell.segments]
        self.finished = not any(cell.missing for cell in cells)
        self.parameters = list({key: None for cell in cells for key in cell.values})
        first, *others = {id(cell.manifest): cell.manifest for cell in cells}.values()
        self.versions = first.versions
        self.options = {
            name: value
            for name, value in first.options.items()
            if all(other.options[name] == value for other in others)
        }

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row a run."""
        return self.arrow().to_pandas()

    @cached_property
    def curves(self) -> pd.DataFrame:
        """The metrics at the periods in `record`: one row for each run and period."""
        return self.arrow(curves=True).to_pandas()

    @cached_property
    def policies(self) -> dict[str, Any]:
        """For each role, the final policies of the rows of `table`: one array, or a list of arrays
        if cells differ in shape."""
        return self._by_role(pieces.POLICY)

    @cached_property
    def history(self) -> dict[str, Any]:
        """Like `policies`, with an axis for the recorded periods after that of the runs."""
        return self._by_role(pieces.HISTORY)

    def cells(self, policies: bool = True) -> Iterator[tuple[Settings, Result]]:
        """Each cell's swept values and its result, with few cells in memory at a time.

        It is quicker without `policies`, which leaves a result's policies and history empty.
        """
        return self._results(self._cells, policies)

    def cell(self, values: Mapping[str, Any]) -> Result:
        """The result of the one cell that has these swept values, such as {"game.bias": 0.1}."""
        for key in values:
            if key not in self.parameters:
                raise InputError(unknown("swept parameter", key, self.parameters))
        wanted = {key: _tuples(value) for key, value in values.items()}
        found = [
            cell
            for cell in self._cells
            if all(_tuples(cell.values.get(key)) == value for key, value in wanted.items())
        ]
        if len(found) != 1:
            raise InputError(f"{len(found)} cells have {wanted}; give the values of exactly one")
        return next(self._results(found))[1]

    def arrow(self, curves: bool = False) -> pa.Table:
        """The contents of `table`, or of `curves`, as an Arrow table."""
        by_piece: dict[Path, list[NDArray[np.int_]]] = defaultdict(list)
        position = 0
        for index, cell in enumerate(self._cells):
            for segment in cell.segments:
                steps = np.arange(segment.stop - segment.start)
                places = [segment.row + steps, position + steps, np.full_like(steps, index)]
                by_piece[segment.path].append(np.array([*places, segment.start + steps]))
                position += len(steps)
        tables, keys = [], []
        for path, parts in by_piece.items():
            rows, positions, cells, runs = np.concatenate(parts, axis=1)
            arrays = pieces.read(path, pieces.CURVE if curves else None, self.parameters)
            if arrays:
                periods = arrays["period"].shape[1] if curves else 1
                columns = {name: array[rows].ravel() for name, array in arrays.items()}
                tables.append(pa.table({"run": runs.repeat(periods)} | columns))
                keys.append(np.array([positions, cells]).repeat(periods, axis=1))
        if not tables:
            return pa.table({})
        positions, cells = np.concatenate(keys, axis=1)
        table = pa.concat_tables(tables, promote_options="permissive")
        if (positions[1:] < positions[:-1]).any():  # seldom, and it doubles the memory needed
            order = positions.argsort(kind="stable")
            table, cells = table.take(order), cells[order]
        for place, key in enumerate(self.parameters):
            swept = pieces.Swept.of([cell.values.get(key) for cell in self._cells])
            table = table.add_column(place, key, swept.column(cells))
        return table

    def __len__(self) -> int:
        return sum(cell.runs for cell in self._cells)

    def __repr__(self) -> str:
        state = "" if self.finished else ", unfinished"
        return f"<Sweep: {len(self):,} runs in {len(self._cells):,} cells{state}, in {self.folder}>"

    def _read(self, prefix: str | None, cells: Sequence[StoredCell]) -> Iterator[Arrays]:
        """Each cell's arrays. A piece is read once, and dropped after the last cell in it."""
        last_use = {segment.path: cell for cell in cells for segment in cell.segments}
        held: dict[Path, Arrays] = {}
        for cell in cells:
            paths = {segment.path for segment in cell.segments}
            held |= {p: pieces.read(p, prefix, self.parameters) for p in paths - held.keys()}
            yield {
                name: np.concatenate([held[each.path][name][each.rows] for each in cell.segments])
                for name in held[cell.segments[0].path]
            }
            held = {path: arrays for path, arrays in held.items() if last_use[path] is not cell}

    def _results(
        self, cells: Sequence[StoredCell], with_policies: bool = True
    ) -> Iterator[tuple[Settings, Result]]:
        recorded = any(cell.manifest.options["record"] for cell in cells)
        wanted = {
            None: True,
            pieces.POLICY: with_policies,
            pieces.CURVE: recorded,
            pieces.HISTORY: recorded and with_policies,
        }
        readers = [
            self._read(p, cells) if read else ({} for _ in cells) for p, read in wanted.items()
        ]
        classes = self._classes or known_classes()
        for cell in cells:
            columns, policies, curves, history = map(next, readers)
            if curves:
                runs = columns["run"].repeat(curves["period"].shape[1])
                curves = {"run": runs} | {name: array.ravel() for name, array in curves.items()}
            game, agents = rebuild(cell.manifest.model_of(cell.values).at(cell.values), classes)
            values = {key: _tuples(value) for key, value in cell.values.items()}
            yield values, Result(game, agents, columns, policies, curves, history)

    def _by_role(self, prefix: str) -> dict[str, Any]:
        by_cell = list(self._read(prefix, self._cells))
        joined: dict[str, Any] = {}
        for role in {role: None for arrays in by_cell for role in arrays}:
            parts = [
                arrays.get(role, np.full(cell.runs, None))
                for arrays, cell in zip(by_cell, self._cells, strict=True)
            ]
            alike = len({part.shape[1:] for part in parts}) == 1
            joined[role] = np.concatenate(parts) if alike else [run for p in parts for run in p]
        return joined


def load(folder: str | os.PathLike[str], *, partial: bool = False) -> Sweep:
    """Open the sweep or study in a folder, and check that no run is missing or damaged.

    Parameters
    ----------
    partial
        Open an unfinished sweep too, with the runs that it has so far.

    Examples
    --------
    >>> import tempfile, learngames as lg
    >>> with tempfile.TemporaryDirectory() as out:
    ...     _ = lg.sweep(lg.CheapTalk(), lg.SoftmaxQ(), runs=3, periods=100, out=out)
    ...     lg.load(out).table["run"].tolist()
    [0, 1, 2]
    """
    folder = Path(folder)
    if (folder / MANIFEST).exists() or not (folder / STUDY).exists():
        return Sweep(folder, _open(folder, partial))
    record = StudyRecord.read(folder)
    if not partial:
        check_finished(record, folder)
    cells = [
        cell._replace(values={EXPERIMENT: stem} | cell.values)
        for stem in record.experiments
        if (folder / stem / MANIFEST).exists()
        for cell in _open(folder / stem, partial)
    ]
    stored = Sweep(folder, cells or _open(folder, partial))
    stored.finished &= record.finished
    return stored


def check_finished(record: StudyRecord, folder: Path) -> None:
    stored = all((each / MANIFEST).exists() for each in record.folders(folder).values())
    if not (record.finished and stored):
        raise InputError(
            f"the study in {folder} is unfinished. Run the same command again to finish it"
        )


def stored_cells(store: Store, requests: Sequence[Request]) -> list[StoredCell]:
    """The cells of these requests, each with the most runs that any of them asked for."""
    wanted: dict[str, tuple[Settings, int]] = {}
    for request in requests:
        for values in request.cells():
            key = digest(values)
            wanted[key] = values, max(request.runs, wanted.get(key, (values, 0))[1])
    cells = []
    for key, (values, runs) in wanted.items():
        segments, gaps = store.find(key, runs)
        cells.append(StoredCell(values, store.manifest, segments, sum(map(len, gaps))))
    return cells


def _open(folder: Path, partial: bool) -> list[StoredCell]:
    if not (folder / MANIFEST).exists():
        raise InputError(f"{folder} holds no sweep (it has no {MANIFEST})")
    store = Store(folder.absolute(), Manifest.read(folder))
    cells = stored_cells(store, store.manifest.requests)
    missing = sum(cell.missing for cell in cells)
    if missing and not partial:
        total = missing + sum(cell.runs for cell in cells)
        first = next(cell.values for cell in cells if cell.missing)
        where = f", the first in the cell {first}" if first else ""
        cause = f"; the piece {store.damaged[0].name} is damaged" if store.damaged else ""
        raise InputError(
            f"the sweep in {folder} is unfinished: {missing:,} of {total:,} runs are missing"
            f"{where}{cause}. Run the same command again to finish it"
        )
    return cells


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list | tuple) else value
