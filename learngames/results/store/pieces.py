"""A piece is a Parquet file with one row a run, named by the digest of its bytes."""

import functools
import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from learngames.errors import InputError
from learngames.results.result import Result

PATTERN = "[0-9a-f]" * 24 + ".parquet"
POLICY, HISTORY, CURVE = "policy_", "history_", "curve_"

_KEY = b"learngames"
_TYPES = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.large_string()}

type Span = tuple[str, int, int]
"""A cell's digest, the first of some consecutive runs, and the run after the last."""


class Contents(NamedTuple):
    """What a piece says of itself: whose it is, and which runs its rows hold, in order."""

    store: str
    spans: list[Span]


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

    def column(self, rows: NDArray[np.int_]) -> pa.Array:
        return pa.array(self.values, self.type).take(rows)


def encode(result: Result, swept: Mapping[str, Swept], contents: Contents) -> bytes:
    """The file for these runs. `swept` has a value for each of the spans."""
    lengths = [stop - start for _, start, stop in contents.spans]
    spans = np.arange(len(lengths)).repeat(lengths)
    columns = {key: values.column(spans) for key, values in swept.items()}
    columns |= {name: _nest(array) for name, array in result.columns.items()}
    columns |= {POLICY + role: _nest(array) for role, array in result.policies.items()}
    for name, array in result.curve_columns.items():
        if name != "run":
            columns[CURVE + name] = _nest(array.reshape(len(result), -1))
    columns |= {HISTORY + role: _nest(array) for role, array in result.history.items()}
    table = pa.table(columns, metadata={_KEY: json.dumps(contents._asdict())})
    sink = pa.BufferOutputStream()
    pq.write_table(
        table, sink, use_dictionary=False, write_statistics=False, write_page_checksum=True
    )
    return sink.getvalue().to_pybytes()


def file_name(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24] + ".parquet"


def inspect(path: Path) -> Contents | None:
    """The piece's contents, or None if it is damaged."""
    data = path.read_bytes()
    if file_name(data) != path.name:
        return None
    return Contents(**json.loads(pq.read_metadata(pa.BufferReader(data)).metadata[_KEY]))


def read(path: Path, prefix: str | None, without: Sequence[str]) -> dict[str, NDArray[Any]]:
    """The list columns that start with `prefix`, which is dropped, or else the other columns."""
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            names = [
                field.name
                for field in file.schema_arrow
                if pa.types.is_list(field.type) == (prefix is not None)
                and field.name.startswith(prefix or "")
                and field.name not in without
            ]
            table = file.read(names, use_threads=False)
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path} cannot be read ({error}); run the sweep again") from None
    return {name.removeprefix(prefix or ""): _unnest(table[name]) for name in names}


def _nest(array: NDArray[Any]) -> pa.Array:
    nested = pa.array(array.ravel())
    for axis in range(array.ndim - 1, 0, -1):
        offsets = np.arange(math.prod(array.shape[:axis]) + 1, dtype=np.int32) * array.shape[axis]
        nested = pa.ListArray.from_arrays(offsets, nested)
    return nested


def _unnest(column: pa.ChunkedArray) -> NDArray[Any]:
    nested, shape = column.combine_chunks(), [len(column)]
    while pa.types.is_list(nested.type):
        shape.append(len(nested[0]))
        nested = nested.flatten()
    return nested.to_numpy(zero_copy_only=False).reshape(shape)
