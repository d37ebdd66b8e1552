"""A table as a laboratory saves it: find its header, and number its rows as a spreadsheet does."""

import csv
import io
import itertools
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import charset_normalizer
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from learngames.errors import InputError
from learngames.fitting.data.column import Column, as_text

MAX_FILE_BYTES = 2**28
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 200  # rows

Rows = Sequence[Sequence[Any]]


@dataclass(frozen=True)
class Sheet:
    """The rows below a header. `cells` is indexed by what the user calls each row."""

    source: str
    header: list[str]
    cells: pd.DataFrame
    header_row: int | None = None
    delimiter: str | None = None

    def has(self, name: str) -> bool:
        return simplified(name) in map(simplified, self.header)

    def column(self, name: str, option: str) -> Column:
        """The column of this name, in any letter case, which the given option asked for."""
        alike = [i for i, title in enumerate(self.header) if simplified(title) == simplified(name)]
        found = [i for i in alike if self.header[i].casefold() == name.casefold()] or alike
        if not found:
            raise self.missing(f"{name!r}; name the column to use with the option {option}")
        if len(found) > 1:
            raise InputError(f"{self._header_place}: {len(found)} columns are called {name!r}")
        place = f"{self.source}, {'row' if self.header_row else 'row at index'}"
        return Column.of(self.cells.iloc[:, found[0]], self.header[found[0]], place)

    def missing(self, what: str) -> InputError:
        titles = ", ".join(repr(title[:40]) for title in self.header[:40] if title)
        return InputError(f"{self._header_place}: no column {what}. The columns are {titles}")

    @property
    def _header_place(self) -> str:
        return f"{self.source}, row {self.header_row}" if self.header_row else self.source


def simplified(title: str) -> str:
    """A header without its letter case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", title).casefold()) or title


def read_sheet(data: Any, titles: Iterable[str], sheet: str | None = None) -> Sheet:
    """Read a DataFrame or a file. The header is the row that holds the most of the `titles`."""
    if isinstance(data, pd.DataFrame):
        return _from_frame(data, "the data")
    if not isinstance(data, str | os.PathLike):
        raise InputError(f"data should be a DataFrame or a path (got a {type(data).__name__})")
    path, wanted = Path(data), set(map(simplified, titles))
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
        if path.suffix.lower() in WORKBOOKS:
            return _from_workbook(path, wanted, sheet)
        return _from_text(path, wanted)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except CalamineError as error:
        raise InputError(f"cannot read {path} as a workbook: {error}") from None


def _from_frame(frame: pd.DataFrame, source: str) -> Sheet:
    levels = [n for n in frame.index.names if isinstance(n, str) and n not in frame.columns]
    cells = frame.assign(**{name: frame.index.get_level_values(name) for name in levels})
    return Sheet(source, list(map(as_text, cells.columns)), cells.dropna(how="all"))


def _from_workbook(path: Path, wanted: set[str], chosen: str | None) -> Sheet:
    with CalamineWorkbook.from_path(path) as book:
        if chosen is not None and chosen not in book.sheet_names:
            raise InputError(f"{path} has no sheet {chosen!r}; its sheets are {book.sheet_names}")
        tables = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for name in (book.sheet_names if chosen is None else [chosen])
        }
    matches = {name: _find_header(rows, wanted)[0] for name, rows in tables.items()}
    name = max(matches, key=matches.__getitem__)
    rivals = [other for other in matches if matches[other] >= min(3, max(matches[name], 1))]
    if len(rivals) > 1:
        raise InputError(
            f"{path} has choices on the sheets {rivals}: pick one with the option sheet"
        )
    return _below_header(f"{path}, sheet {name!r}", tables[name], wanted, None)


def _from_text(path: Path, wanted: set[str]) -> Sheet:
    text = charset_normalizer.from_bytes(
        path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1
    ).best()
    if text is None or "\0" in str(text):
        raise InputError(f"{path} is not text: save it as CSV (UTF-8) or with the suffix .xlsx")
    top = list(itertools.islice(io.StringIO(str(text), newline=""), _HEADER_WITHIN))

    def promise(delimiter: str) -> tuple[int, int]:
        rows = list(_records(path, top, delimiter, strict=False))
        return _find_header(rows, wanted)[:2]

    delimiter = max(_DELIMITERS, key=promise)
    rows = list(_records(path, io.StringIO(str(text), newline=""), delimiter, strict=True))
    return _below_header(str(path), rows, wanted, delimiter)


def _records(path: Path, lines: Iterable[str], delimiter: str, strict: bool) -> Iterator[list[str]]:
    """Only a `strict` reader notices a quote that is never closed, and swallows the rows below."""
    number = 1
    try:
        for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict):
            yield row
            number += 1
    except csv.Error as error:
        if strict:
            raise InputError(
                f"{path}, row {number}: a quoted cell is not closed at its end ({error})"
            ) from None


def _find_header(rows: Rows, wanted: set[str]) -> tuple[int, int, int]:
    """The likeliest header: how many wanted titles it has, its filled cells, and its position."""
    candidates = []
    for position, row in enumerate(rows[:_HEADER_WITHIN]):
        titles = [simplified(text) for text in map(as_text, row) if text]
        candidates.append((len(wanted.intersection(titles)), len(titles), position))
    return max(candidates, key=lambda candidate: candidate[:2], default=(0, 0, 0))


def _below_header(source: str, rows: Rows, wanted: set[str], delimiter: str | None) -> Sheet:
    _, filled, position = _find_header(rows, wanted)
    if not filled:
        raise InputError(f"{source} has no header in its first {_HEADER_WITHIN} rows")
    header = list(map(as_text, rows[position]))
    width, kept = len(header), {}
    for number, row in enumerate(rows[position + 1 :], start=position + 2):
        if len(row) > width and any(map(as_text, row[width:])):
            raise InputError(
                f"{source}, row {number}: it has {len(row)} cells, but the header has {width}; "
                f"a cell that contains {delimiter!r} must be in quotes"
            )
        if any(map(as_text, row)):
            kept[number] = row if len(row) == width else [*row, *[""] * width][:width]
    cells = pd.DataFrame(list(kept.values()), list(kept), range(width), dtype=object)
    return Sheet(source, header, cells, position + 1, delimiter)
