"""A text file or a workbook as rows of cells, numbered as a spreadsheet shows them."""

import csv
import io
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from learngames.errors import InputError

MAX_FILE_BYTES = 2**28
HEADER_WITHIN = 200  # rows
_DELIMITERS = ",;\t|"
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

type Cells = Sequence[Any]


@dataclass(frozen=True)
class Grid:
    """One way to see a file: a worksheet, or the text cut at one delimiter.

    Attributes
    ----------
    rows
        Gives the rows, in which a quoted cell may span lines.
    lines
        Gives a row for each line, so that a stray quote spoils no other.
    """

    source: str
    rows: Callable[[], Iterable[Cells]]
    lines: Callable[[], Iterable[Cells]]
    worksheet: str | None = None
    delimiter: str | None = None

    @cached_property
    def top(self) -> list[Cells]:
        return list(itertools.islice(self.lines(), HEADER_WITHIN))


def read_grids(path: Path) -> list[Grid]:
    """The content tells a workbook from text, since z-Tree calls its text files .xls."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
        data = path.read_bytes()
        return (_worksheets if data.startswith(_WORKBOOK_SIGNATURES) else _texts)(path, data)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except CalamineError as error:
        raise InputError(f"cannot read {path} as a workbook: {error}") from None


def _worksheets(path: Path, data: bytes) -> list[Grid]:
    grids = []
    with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            rows = partial(sheet.to_python, skip_empty_area=False)
            grids.append(Grid(f"{path}, sheet {name!r}", rows, rows, worksheet=name))
    return grids


def _texts(path: Path, data: bytes) -> list[Grid]:
    from bs4 import UnicodeDammit  # slow to import, and a DataFrame does not need it

    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError(f"{path} is not text: save it as CSV (UTF-8) or as an Excel workbook")
    data = text.encode()  # a StringIO would take four bytes a character
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    return [
        Grid(str(path), partial(_rows, path, data, mark), partial(_lines, data, mark), None, mark)
        for mark in _DELIMITERS
    ]


def _opened(data: bytes) -> Iterable[str]:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")


def _lines(data: bytes, delimiter: str) -> Iterator[Cells]:
    for line in _opened(data):
        line = line.rstrip("\r\n")
        if '"' in line:
            yield next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        else:
            yield line.split(delimiter)


def _rows(path: Path, data: bytes, delimiter: str) -> Iterator[Cells]:
    """Only a strict reader notices a quote that is never closed, and swallows the rows below."""
    number = 1
    try:
        for row in csv.reader(
            _opened(data), delimiter=delimiter, skipinitialspace=True, strict=True
        ):
            yield row
            number += 1
    except csv.Error as error:
        raise InputError(
            f"{path}, row {number}: a quoted cell is not closed at its end ({error})"
        ) from None
