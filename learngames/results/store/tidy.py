"""A store's contents as tidy tables, a few rows at a time."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from learngames.results.store import pieces
from learngames.results.store.cells import StoredCell, with_pieces
from learngames.results.store.folder import Segment

type TableName = Literal[
    "table", "curves", "plays", "policies", "history", "values", "value_history"
]
type Spread = tuple[NDArray[np.integer[Any]], pa.Table]
"""Tidy rows, after the stored row that each came from."""

FIELDS = {"table": "columns", "curves": "curve_columns", "plays": "play_columns"} | {
    name: name for name in ("policies", "history", "values", "value_history")
}
"""For each table, the field of a `Result` that it is made from."""

_BATCH_BYTES = 2**21  # as stored; a policy's tidy rows take seven times as much
_OVER_TIME = ("history", "value_history")
_PERIODS = "recorded periods"


def batches(cells: Sequence[StoredCell], swept: Sequence[str], field: str) -> Iterator[pa.Table]:
    """The rows in the order of the cells and runs, in tables that all have the same columns."""

    def read(path: Path, reader: Callable[..., pa.Table]) -> pa.Table:
        table = reader(path, field, swept)
        if field in ("columns", *pieces.LONG_FIELDS):
            return table
        # Only a role with several members has a level for them, so the depth tells types apart.
        table = table.rename_columns([f"{_depth(each.type)}{each.name}" for each in table.schema])
        if field in _OVER_TIME:
            return table.append_column(_PERIODS, reader(path, "curve_columns", swept)["period"])
        return table

    segments = [segment for cell in cells for segment in cell.segments]
    blank = _stack([read(path, pieces.read_empty) for path in {s.path: None for s in segments}])
    keys = {key: pieces.Swept.of([c.swept.get(key) for c in cells]).array() for key in swept}
    owners = np.arange(len(cells)).repeat([len(cell.segments) for cell in cells])
    starts, stops = np.array([segment[:2] for segment in segments]).T
    ends, done = (stops - starts).cumsum(), 0
    for stored in _gather(segments, lambda path: _stack([blank, read(path, pieces.read)])):
        positions = np.arange(done, done := done + len(stored))
        spans = ends.searchsorted(positions, side="right")
        runs = stops[spans] - (ends[spans] - positions)
        rows, table = _spread(stored, field)
        cell_of_row = owners[spans][rows]
        ahead = {key: values.take(cell_of_row) for key, values in keys.items()}
        yield pa.table(ahead | {"run": runs[rows]} | {n: table[n] for n in table.column_names})


def _gather(segments: Sequence[Segment], read: Callable[[Path], pa.Table]) -> Iterator[pa.Table]:
    """The stored rows of the segments, in tables of about `_BATCH_BYTES`."""
    segments = _joined(segments)
    measured = with_pieces(segments, lambda path: (table := read(path), table.nbytes / len(table)))
    slices, size = [], 0.0
    for segment, (table, bytes_a_run) in zip(segments, measured, strict=True):
        step = int(_BATCH_BYTES / bytes_a_run) + 1
        for start in range(segment.row, segment.rows.stop, step):
            slices.append(table[start : min(start + step, segment.rows.stop)])
            size += len(slices[-1]) * bytes_a_run
            if size >= _BATCH_BYTES:
                yield pa.concat_tables(slices).combine_chunks()
                slices, size = [], 0.0
    if slices:
        yield pa.concat_tables(slices).combine_chunks()


def _joined(segments: Sequence[Segment]) -> list[Segment]:
    """Neighbours in a piece as one segment, since a piece may hold hundreds of small cells."""
    joined = [segments[0]]
    for segment in segments[1:]:
        last = joined[-1]
        if segment.row == last.rows.stop and segment.path == last.path:
            joined[-1] = last._replace(stop=last.stop + segment.stop - segment.start)
        else:
            joined.append(segment)
    return joined


def _spread(stored: pa.Table, field: str) -> Spread:
    if field == "columns":
        return np.arange(len(stored)), stored
    if field in pieces.LONG_FIELDS:
        return _spread_lists(stored)
    entry = "probability" if field in ("policies", "history") else "value"
    by_role = [
        _spread_role(stored, name, entry) for name in stored.column_names if name != _PERIODS
    ]
    rows = np.concatenate([rows for rows, _ in by_role])
    order = rows.argsort(kind="stable")
    return rows[order], _stack([table for _, table in by_role]).take(order)


def _spread_lists(stored: pa.Table) -> Spread:
    rows = pc.list_parent_indices(stored["period"]).to_numpy()
    columns = {}
    for name, lists in zip(stored.column_names, stored.columns, strict=True):
        columns[name] = pc.list_flatten(lists)
        if lists.null_count:  # a column that some cells lack
            present = lists.is_valid().to_numpy()[rows]
            columns[name] = columns[name].take(pa.array(present.cumsum() - 1, mask=~present))
    return rows, pa.table(columns)


def _spread_role(stored: pa.Table, name: str, entry: str) -> Spread:
    nested = stored[name].combine_chunks()
    places = [np.arange(len(nested))]  # for each entry: its stored row, then its index on each axis
    while pa.types.is_list(nested.type):
        parents = nested.value_parent_indices().to_numpy()
        offsets = nested.offsets.to_numpy()
        index = np.arange(len(parents)) + offsets[0] - offsets[parents]
        places, nested = [*(each[parents] for each in places), index], nested.flatten()
    rows, *outer, observation, action = places
    columns = {"role": pa.repeat(pa.scalar(name[1:], pa.large_string()), len(rows))}
    if _PERIODS in stored.column_names:
        periods = stored[_PERIODS].combine_chunks()
        columns["period"] = periods.values.take(periods.offsets.to_numpy()[rows] + outer.pop(0))
    columns["member"] = outer[0] if outer else np.zeros_like(rows)
    columns |= {"observation": observation, "action": action, entry: nested.cast(pa.float64())}
    return rows, pa.table(columns)


def _depth(kind: pa.DataType) -> int:
    return 1 + _depth(kind.value_type) if pa.types.is_list(kind) else 0


def _stack(tables: Sequence[pa.Table]) -> pa.Table:
    return pa.concat_tables(tables, promote_options="permissive")
