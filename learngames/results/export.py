"""Tables as CSV, Stata or Parquet files."""

import codecs
import io
import itertools
import os
import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from learngames.errors import InputError, unknown
from learngames.results.store.files import atomic

if TYPE_CHECKING:
    import pandas as pd

type Batches = Callable[[], Iterator[pa.Table]]
"""Gives a table's parts from the start: at least one, and all with the same columns."""

ENDINGS = (".csv", ".dta", ".parquet")

_STATA_NAME_LENGTH = 32
_STATA_LABEL_LENGTH = 80
# What a spreadsheet would take for a formula, or for a number, a date or a time.
_NOT_TAKEN_AS_TEXT = r"^(\s*[=+\-@]|[\t\r]|\d[\d.,:/%eE+\-]*$)"


def check_target(path: Path, overwrite: bool, endings: Collection[str] = ENDINGS) -> None:
    """Refuse a file that cannot or should not be written."""
    if path.suffix.lower() not in endings:
        kind = unknown("file type", path.suffix, endings)
        raise InputError(f"{path}: {kind}")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}")
    if path.exists() and not overwrite:
        raise InputError(f"{path} already exists; choose another name, or pass --overwrite")


def write_table(
    table: pa.Table | pd.DataFrame, path: str | os.PathLike[str], overwrite: bool = False
) -> None:
    """Write a table in the format that the file's ending names. It appears whole or not at all."""
    check_target(Path(path), overwrite)
    if not isinstance(table, pa.Table):
        # A column of objects may mix numbers and text, which Arrow refuses.
        mixed = {name: "string" for name, kind in table.dtypes.items() if kind == "object"}
        table = pa.Table.from_pandas(table.astype(mixed), preserve_index=False)
    write_batches(lambda: iter([table]), Path(path))


def write_batches(batches: Batches, path: Path) -> int:
    """Write a table that comes in parts, and return its number of rows."""
    with atomic(path) as draft:
        return _WRITERS[path.suffix.lower()](batches, draft)


def _is_text(column: pa.ChunkedArray) -> bool:
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


def _keep_as_text(texts: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    return pc.replace_substring_regex(texts, _NOT_TAKEN_AS_TEXT, r"'\1", max_replacements=1)


def _write_csv(batches: Batches, path: Path, mark: bytes = b"") -> int:
    rows = 0
    with path.open("wb") as file:
        file.write(mark)
        for place, table in enumerate(batches()):
            text = _as_csv(table, header=place == 0)
            if not (mark or text.isascii()):
                break
            file.write(text)
            rows += len(table)
        else:
            return rows
    return _write_csv(batches, path, codecs.BOM_UTF8)  # without which Excel garbles accents


def _as_csv(table: pa.Table, header: bool) -> bytes:
    names = _keep_as_text(pa.array(table.column_names, pa.string())).to_pylist()
    columns = [c.cast(pa.string()) if pa.types.is_dictionary(c.type) else c for c in table.columns]
    columns = [_keep_as_text(column) if _is_text(column) else column for column in columns]
    sink = io.BytesIO()
    options = pyarrow.csv.WriteOptions(include_header=header)
    pyarrow.csv.write_csv(pa.table(columns, names), sink, options)
    return sink.getvalue()


def _write_parquet(batches: Batches, path: Path) -> int:
    first = next(tables := batches())
    rows = 0
    with pyarrow.parquet.ParquetWriter(path, first.schema) as writer:
        for table in itertools.chain([first], tables):
            writer.write_table(table)
            rows += len(table)
    return rows


def _write_stata(batches: Batches, path: Path) -> int:
    table = pa.concat_tables(batches())
    labels: dict[str, str] = {}
    for original in table.column_names:
        stem = name = re.sub(r"\W", "_", original)[:_STATA_NAME_LENGTH]
        copies = 1
        while name in labels:
            copies += 1
            name = f"{stem[: _STATA_NAME_LENGTH - len(str(copies)) - 1]}_{copies}"
        labels[name] = original[:_STATA_LABEL_LENGTH]
    frame = pa.table(list(map(_for_stata, table.columns)), list(labels)).to_pandas()
    frame.to_stata(path, write_index=False, version=118, variable_labels=labels)
    return len(frame)


def _for_stata(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if _is_text(column):
        return column.fill_null("")
    if column.null_count:
        column = column.cast(pa.float64())
    if pa.types.is_floating(column.type):
        return pc.if_else(pc.is_finite(column), column, None)  # Stata has no infinity
    return column


_WRITERS = dict(zip(ENDINGS, (_write_csv, _write_stata, _write_parquet), strict=True))
