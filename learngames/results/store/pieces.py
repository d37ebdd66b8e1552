"""A piece is a Parquet file with one row a run, named by the digest of its bytes."""

import functools
import hashlib
import io
import json
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from learngames.errors import InputError
from learngames.results.result import Result
from learngames.results.store.description import Settings

PATTERN = "[0-9a-f]" * 24 + ".parquet"
PREFIXES = {
    "columns": "",
    "curve_columns": "curve_",
    "play_columns": "play_",
    "policies": "policy_",
    "history": "history_",
    "values": "values_",
    "value_history": "value_history_",
    "checkpoint": "checkpoint_",
}
"""For each field of a `Result`, how its columns' names start. All but the first hold lists."""
LONG_FIELDS = ("curve_columns", "play_columns")
"""Those with several rows a run."""

_KEY = b"learngames"
_TYPES = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.large_string()}

type Arrays = dict[str, NDArray[Any]]
type Span = tuple[str, int, int]
"""A cell's digest, the first of some consecutive runs, and the run after the last."""


class Contents(NamedTuple):
    """What a piece says of itself: whose it is, and which runs its rows hold, in order."""

    store: str
    spans: Sequence[Span]
    in_force: Sequence[Settings] = ()  # for each span: the defaults that were filled in


class Swept(NamedTuple):
    """Values of a swept key, all of one type."""

    values: list[Any]
    type: pa.DataType

    @classmethod
    def of(cls, values: Sequence[Any]) -> Swept:
        """Values that are lists, or of several types, become text."""
        kinds = set(map(type, values)) - {type(None)}
        if len(kinds) == 1 and kinds <= _TYPES.keys():
            return cls(list(values), _TYPES[kinds.pop()])
        as_text = functools.partial(json.dumps, ensure_ascii=False)
        return cls(
            [v if isinstance(v, str | None) else as_text(v) for v in values], pa.large_string()
        )

    def at(self, places: Sequence[int]) -> Swept:
        return Swept([self.values[place] for place in places], self.type)

    def array(self) -> pa.Array:
        return pa.array(self.values, self.type)


def encode(
    results: Sequence[Result],
    fields: Collection[str],
    swept: Mapping[str, Swept],
    contents: Contents,
) -> bytes:
    """The file for these fields of some results. `swept` has a value for each result."""
    owners = np.arange(len(results)).repeat(list(map(len, results)))
    columns = {key: values.array().take(owners) for key, values in swept.items()}
    for field in fields:
        parts = [getattr(result, field) for result in results]
        arrays = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        if arrays and field in LONG_FIELDS:
            del arrays["run"]
            counts = map(_rows_by_run, results, parts, strict=True)
            offsets = np.concatenate([[0], *counts]).cumsum(dtype=np.int32)
            stored = {name: pa.ListArray.from_arrays(offsets, a) for name, a in arrays.items()}
        elif field == "checkpoint":  # some of its arrays have one number a run
            stored = {name: _nest(array[:, None]) for name, array in arrays.items()}
        else:
            stored = {name: _nest(array) for name, array in arrays.items()}
        columns |= {PREFIXES[field] + name: column for name, column in stored.items()}
    table = pa.table(columns, metadata={_KEY: json.dumps(contents._asdict())})
    sink = pa.BufferOutputStream()
    pq.write_table(
        table, sink, use_dictionary=False, write_statistics=False, write_page_checksum=True
    )
    return sink.getvalue().to_pybytes()


def file_name(file: io.BufferedIOBase) -> str:
    return hashlib.file_digest(file, "sha256").hexdigest()[:24] + ".parquet"


def contents_of(path: Path) -> Contents:
    return Contents(**json.loads(pq.read_metadata(path).metadata[_KEY]))


def inspect(path: Path) -> Contents | None:
    """The piece's contents, or None if it is damaged."""
    with path.open("rb") as file:
        return contents_of(path) if file_name(file) == path.name else None


def read(path: Path, field: str, swept: Collection[str]) -> pa.Table:
    """A field's columns, without their prefix."""
    with _open(path) as file:
        names = _names(file.schema_arrow, field, swept)
        return _bare(file.read(names, use_threads=False), field)


def read_empty(path: Path, field: str, swept: Collection[str]) -> pa.Table:
    """The columns that `read` gives, with no rows."""
    with _open(path) as file:
        schema = file.schema_arrow
        return _bare(schema.empty_table().select(_names(schema, field, swept)), field)


class Decoded:
    """A field of one piece, as the arrays that were encoded."""

    def __init__(self, path: Path, field: str, swept: Collection[str]) -> None:
        table = read(path, field, swept)
        columns = {name: table[name].combine_chunks() for name in table.column_names}
        self._offsets = np.empty(0, np.int32)
        if columns and field in LONG_FIELDS:
            self._offsets = columns["period"].offsets.to_numpy()
        if field in (*LONG_FIELDS, "checkpoint"):
            columns = {name: column.flatten() for name, column in columns.items()}
        self._arrays = {name: _unnest(column) for name, column in columns.items()}

    def take(self, rows: slice) -> Arrays:
        if self._offsets.size:
            rows = slice(self._offsets[rows.start], self._offsets[rows.stop])
        return {name: array[rows] for name, array in self._arrays.items()}

    def counts(self, rows: slice) -> NDArray[np.integer[Any]]:
        """How many rows `take` gives for each run."""
        return np.diff(self._offsets[rows.start : rows.stop + 1])


@contextmanager
def _open(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            yield file
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path} cannot be read ({error}); run the sweep again") from None


def _names(schema: pa.Schema, field: str, swept: Collection[str]) -> list[str]:
    return [
        column.name
        for column in schema
        if pa.types.is_list(column.type) == (field != "columns")
        and column.name.startswith(PREFIXES[field])
        and column.name not in swept
    ]


def _bare(table: pa.Table, field: str) -> pa.Table:
    names = [name.removeprefix(PREFIXES[field]) for name in table.column_names]
    return table.replace_schema_metadata().rename_columns(names)


def _rows_by_run(result: Result, columns: Arrays) -> NDArray[np.intp]:
    return np.bincount(columns["run"] - result.columns["run"][0], minlength=len(result))


def _nest(array: NDArray[Any]) -> pa.Array:
    nested = pa.array(array.ravel())
    for axis in range(array.ndim - 1, 0, -1):
        offsets = np.arange(math.prod(array.shape[:axis]) + 1, dtype=np.int32) * array.shape[axis]
        nested = pa.ListArray.from_arrays(offsets, nested)
    return nested


def _unnest(nested: pa.Array) -> NDArray[Any]:
    shape = [len(nested)]
    while pa.types.is_list(nested.type):
        shape.append(len(nested[0]))
        nested = nested.flatten()
    return nested.to_numpy(zero_copy_only=False).reshape(shape)
