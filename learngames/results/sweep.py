"""A stored sweep, read as it is needed."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, override

import numpy as np
import pyarrow as pa

from learngames.errors import InputError, unknown
from learngames.results.export import check_target, write_batches
from learngames.results.result import Result
from learngames.results.store import tidy
from learngames.results.store.cells import StoredCell, read_field, read_results, stored_cells
from learngames.results.store.description import Classes, Settings, named_classes
from learngames.results.store.folder import Store
from learngames.results.store.manifest import MANIFEST, STUDY, Manifest, StudyRecord
from learngames.results.store.pieces import PREFIXES

if TYPE_CHECKING:
    import pandas as pd

    from learngames.results.summary_table import Summary

EXPERIMENT = "experiment"


class Sweep:
    """What `sweep` and `load` return. Rows are in the order of the cells, and then of the runs.

    Attributes
    ----------
    folder
        Where it is stored.
    parameters
        The swept keys, which are also columns of `table`, `curves` and `plays`.
    options
        The options of `simulate` that all runs share, such as ``seed`` and ``record``. One that
        follows the cell, as ``window`` does by default, is None here.
    versions
        Each set of versions of the software that asked for runs.
    finished
        False only for a sweep that was loaded with ``partial=True`` and lacks runs.
    """

    def __init__(
        self, folder: Path, cells: Sequence[StoredCell], own_classes: Classes | None = None
    ) -> None:
        self.folder, self._own_classes = folder.absolute(), own_classes or {}
        self._cells = [cell for cell in cells if cell.segments]
        self.finished = not any(cell.missing for cell in cells)
        self.parameters = list({key: None for cell in cells for key in cell.swept})
        self._manifests = list({id(cell.manifest): cell.manifest for cell in cells}.values())
        first, *others = self._manifests
        self.versions = first.versions
        self.options = {
            name: value
            for name, value in first.options.items()
            if all(other.options[name] == value for other in others)
        }

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row a run."""
        return self.arrow("table").to_pandas()

    @cached_property
    def curves(self) -> pd.DataFrame:
        """The metrics at the periods in `record`: one row for each run and period."""
        return self.arrow("curves").to_pandas()

    @cached_property
    def plays(self) -> pd.DataFrame:
        """What happened in the periods in `log`: one row a move."""
        return self.arrow("plays").to_pandas()

    @cached_property
    def policies(self) -> dict[str, Any]:
        """For each role, the final policies of the rows of `table`.

        They are one array, or a list of arrays if cells differ in shape.
        """
        return self._by_role("policies")

    @cached_property
    def history(self) -> dict[str, Any]:
        """Like `policies`, with an axis for the recorded periods after that of the runs."""
        return self._by_role("history")

    @cached_property
    def values(self) -> dict[str, Any]:
        """The final values, shaped like `policies`. The sweep needs ``keep="values"``."""
        return self._by_role(self._require("values"))

    @cached_property
    def value_history(self) -> dict[str, Any]:
        """The values at the recorded periods, shaped like `history`."""
        return self._by_role(self._require("value_history"))

    def cells(self, policies: bool = True) -> Iterator[tuple[Settings, Result]]:
        """Each cell's swept values and its result, with few cells in memory at a time.

        Parameters
        ----------
        policies
            If false, a result has only its `table` and `curves`, which is quicker.
        """
        swept = ({key: _tuples(value) for key, value in c.swept.items()} for c in self._cells)
        fields = list(PREFIXES) if policies else ["columns", "curve_columns"]
        return zip(swept, self._results(self._cells, fields), strict=True)

    def cell(self, values: Mapping[str, Any] | None = None) -> Result:
        """The result of one cell. With ``keep="checkpoint"`` it can be the `start` of `simulate`.

        Its game and rules are those in force at the end of the runs.

        Parameters
        ----------
        values
            Enough swept values to single the cell out, such as ``{"game.bias": 0.1}``.
        """
        return next(self._results([self._find(values)], list(PREFIXES)))

    def settings(self, values: Mapping[str, Any] | None = None) -> Settings:
        """Every parameter of one cell in every phase, and every option, with the values in force.

        Parameters
        ----------
        values
            As for `cell`.
        """
        return self._find(values).settings()

    def summary(
        self,
        metrics: str | Sequence[str] | None = None,
        *,
        by: str | Sequence[str] | None = None,
        confidence: float = 0.95,
    ) -> Summary:
        """Means over runs with their intervals, as a table that prints well and exports to LaTeX.

        Parameters
        ----------
        metrics
            Columns of `table`; by default all.
        by
            The swept keys that get a row for each value; by default all. The others are pooled.
        confidence
            The level of the intervals.
        """
        from learngames.results.summary import summarise  # pandas and SciPy are slow to import

        return summarise(self.table, metrics, by=by, confidence=confidence)

    def arrow(self, table: tidy.TableName = "table") -> pa.Table:
        """One of the tables that `export` writes, in memory as an Arrow table."""
        return pa.concat_tables(list(self._batches(_field(table))) or [pa.table({})])

    def export(
        self,
        file: str | os.PathLike[str],
        table: tidy.TableName = "table",
        *,
        overwrite: bool = False,
    ) -> int:
        """Write a tidy table, and return its number of rows.

        Parameters
        ----------
        file
            Its ending chooses the format: .csv, .parquet or .dta. Only the last needs all rows in
            memory.
        table
            The name of an attribute. "policies" and "values" have a row for each run, role,
            member, observation and action; "history" and "value_history" for each period too.
        overwrite
            Replace the file if it exists.
        """
        path = Path(file).expanduser()
        check_target(path, overwrite)
        field = self._require(_field(table))
        if not self._cells:
            raise InputError(f"the sweep in {self.folder} has no runs yet")
        return write_batches(lambda: self._batches(field), path)

    def __len__(self) -> int:
        return sum(cell.runs for cell in self._cells)

    @override
    def __repr__(self) -> str:
        state = "" if self.finished else ", unfinished"
        return f"<Sweep: {len(self):,} runs in {len(self._cells):,} cells{state}, in {self.folder}>"

    def _require(self, field: str) -> str:
        if not any(field in manifest.fields for manifest in self._manifests):
            raise InputError(self._manifests[0].why_absent(field))
        return field

    def _find(self, values: Mapping[str, Any] | None) -> StoredCell:
        wanted = {key: _tuples(value) for key, value in (values or {}).items()}
        for key in wanted:
            if key not in self.parameters:
                raise InputError(unknown("swept parameter", key, self.parameters))
        found = [
            cell
            for cell in self._cells
            if all(_tuples(cell.swept.get(key)) == value for key, value in wanted.items())
        ]
        if len(found) != 1:
            raise InputError(f"{len(found)} cells have {wanted}; give the values of exactly one")
        return found[0]

    def _batches(self, field: str) -> Iterator[pa.Table]:
        holders = {id(manifest) for manifest in self._manifests if field in manifest.fields}
        if cells := [cell for cell in self._cells if id(cell.manifest) in holders]:
            yield from tidy.batches(cells, self.parameters, field)

    def _results(self, cells: Sequence[StoredCell], fields: Sequence[str]) -> Iterator[Result]:
        return read_results(cells, fields, self.parameters, named_classes() | self._own_classes)

    def _by_role(self, field: str) -> dict[str, Any]:
        by_cell = list(read_field(self._cells, field, self.parameters))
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
    folder
        What was given to `sweep` as `out`.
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
    folder = Path(folder).expanduser()
    if (folder / MANIFEST).exists() or not (folder / STUDY).exists():
        return Sweep(folder, _open(folder, partial))
    record = StudyRecord.read(folder)
    if not partial:
        check_finished(record, folder)
    cells = [
        cell._replace(swept={EXPERIMENT: stem} | cell.swept)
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


def _open(folder: Path, partial: bool) -> list[StoredCell]:
    if not (folder / MANIFEST).exists():
        raise InputError(f"{folder} holds no sweep (it has no {MANIFEST})")
    store = Store(folder.absolute(), Manifest.read(folder))
    cells = stored_cells(store, store.manifest.requests)
    missing = sum(cell.missing for cell in cells)
    if missing and not partial:
        total = missing + sum(cell.runs for cell in cells)
        first = next(cell.swept for cell in cells if cell.missing)
        where = f", the first in the cell {first}" if first else ""
        cause = f"; the piece {store.damaged[0].name} is damaged" if store.damaged else ""
        raise InputError(
            f"the sweep in {folder} is unfinished: {missing:,} of {total:,} runs are missing"
            f"{where}{cause}. Run the same command again to finish it"
        )
    return cells


def _field(table: str) -> str:
    if table not in tidy.FIELDS:
        raise InputError(unknown("table", table, tidy.FIELDS))
    return tidy.FIELDS[table]


def _tuples(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    return tuple(map(_tuples, value)) if isinstance(value, list | tuple) else value
