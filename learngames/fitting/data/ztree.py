"""z-Tree's output: the tables of every period, one below the other, each under its own header.

Each line starts with the session, the treatment's number and the table's name.
"""

import functools
import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from learngames.errors import InputError
from learngames.fitting.data.column import as_number, as_text, key
from learngames.fitting.data.files import Cells, Grid
from learngames.fitting.data.sheet import PLAIN, Sheet, Software, Wanted, fitted, picked

ZTREE = Software(
    "z-Tree",
    {
        "subject": ("Subject",),
        "round": ("Period",),
        "payoff": ("Profit",),
        "role": ("Role",),
        "group": ("Group",),
        "matching group": PLAIN.titles["matching group"],
        "session": ("line.session",),
    },
    prefixes=("globals.", "line."),
)
_TABLES = {"subjects": "", "globals": "globals."}  # and the prefixes of their columns
_UNDEFINED = "-"
_key = functools.lru_cache(key)


@dataclass
class _Treatment:
    titles: dict[str, None] = field(default_factory=dict)
    records: dict[int, dict[str, Any]] = field(default_factory=dict)
    header_row: int = 0


def first_column(grid: Grid) -> int | None:
    """Where the lines start, if this is z-Tree's output."""
    for row in grid.top:
        words = [as_text(cell).casefold() for cell in row[:8]]
        for start in range(len(words) - 3):
            treatment, table, title = words[start + 1 : start + 4]
            if as_number(treatment) >= 0 and table in _TABLES and title == "period":
                return start
    return None


def read_ztree(grid: Grid, wanted: Wanted, choices: list[str], chosen: list[str]) -> list[Sheet]:
    """The table `subjects` of the chosen treatments, with each period's `globals` beside it."""
    sheets = {
        name: _sheet(grid, name, treatment, wanted)
        for name, treatment in _treatments(grid, wanted).items()
        if treatment.records
    }
    if not sheets:
        raise InputError(f"{grid.source} has no rows of z-Tree's table subjects")
    for name in choices:
        having = {n: sheet for n, sheet in sheets.items() if sheet.find(name) is not None}
        if not having:
            longest = max(sheets.values(), key=lambda sheet: len(sheet.cells))
            raise longest.missing(
                f"{name!r} in the table subjects of any treatment; name the column to use with "
                "the option choice"
            )
        sheets = having
    return list(picked(sheets, chosen, "treatment", grid.source).values())


def _treatments(grid: Grid, wanted: Wanted) -> dict[str, _Treatment]:
    start = first_column(grid) or 0
    treatments: dict[str, _Treatment] = defaultdict(_Treatment)
    headers: dict[tuple[str, ...], tuple[int, dict[str, int]]] = {}
    others: set[str] = set()
    latest_globals: dict[tuple[str, str], dict[str, Any]] = {}
    for number, row in enumerate(grid.lines(), start=1):
        if len(row) < start + 4:
            continue
        session, name, table, period = map(as_text, row[start : start + 4])
        name, table, place = _key(name), table.casefold(), f"{grid.source}, row {number}"
        # A row of numbers in a table that has had no header may be a subject's, misspelt.
        if table not in _TABLES and (table in others or not _are_numbers(name, period)):
            others.add(table)
            continue
        treatment = treatments[name]
        if period.casefold() == "period":
            titles = [_TABLES[table] + as_text(cell) for cell in _trimmed(row[start + 3 :])]
            positions = {titles[i]: start + 3 + i for i in wanted.positions(titles)}
            headers[session, name, table] = start + 3 + len(titles), positions
            treatment.titles |= dict.fromkeys(titles)
            if table == "subjects":
                treatment.header_row = treatment.header_row or number
            continue
        if (session, name, table) not in headers:
            raise InputError(
                f"{place}: this row of the table {table} comes before its header; z-Tree's rows "
                "must stay in the order in which it wrote them"
            )
        width, positions = headers[session, name, table]
        row = fitted(row, width, place, grid.delimiter)
        record = {
            title: "" if as_text(row[i]) == _UNDEFINED else row[i] for title, i in positions.items()
        }
        if table == "globals":
            latest_globals[session, name] = record
        else:
            line = {"line.session": session, "line.treatment": name}
            treatment.records[number] = record | latest_globals.get((session, name), {}) | line
    return treatments


def _sheet(grid: Grid, name: str, treatment: _Treatment, wanted: Wanted) -> Sheet:
    header = sorted(treatment.titles, key=lambda title: title.startswith("globals."))
    header += ["line.session", "line.treatment"]
    positions, records = wanted.positions(header), treatment.records
    columns = {i: [record.get(header[i], "") for record in records.values()] for i in positions}
    cells = pd.DataFrame(columns, list(records), dtype=object)
    stage = int(name) if name.isdecimal() else 0
    return Sheet(grid.source, header, cells, treatment.header_row, grid.delimiter, ZTREE, stage)


def _are_numbers(*texts: str) -> bool:
    return not any(math.isnan(as_number(text)) for text in texts)


def _trimmed(row: Cells) -> Cells:
    """z-Tree ends each line with a tab, and a spreadsheet pads it to the longest."""
    return row[: max(i for i, cell in enumerate(row) if as_text(cell)) + 1]
