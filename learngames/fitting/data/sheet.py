"""A table with a header, of which only the columns that may be needed are kept."""

import functools
import itertools
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from learngames.errors import InputError
from learngames.fitting.data.column import as_text
from learngames.fitting.data.files import HEADER_WITHIN, Cells, Grid

_LONGEST_TITLE = 200


class Software(NamedTuple):
    """What wrote a file.

    Attributes
    ----------
    titles
        By option, the titles that its column may have when the user names none, likeliest first.
    prefixes
        What a user may leave out at the start of a title.
    """

    name: str
    titles: Mapping[str, tuple[str, ...]]
    prefixes: tuple[str, ...] = ()


PLAIN = Software(
    "a plain table",
    {
        "subject": ("subject",),
        "round": ("round", "period"),
        "payoff": ("payoff",),
        # `opponent` may hold the other's identity where a further column holds their choice.
        "opponent": ("other_choice", "opponent_choice", "opponent"),
        "role": ("role",),
        "observation": ("observation",),
        "group": ("group",),
        "matching group": ("matching_group",),
        "session": ("session",),
    },
)


@dataclass(frozen=True)
class Sheet:
    """The rows below a header.

    Attributes
    ----------
    cells
        Its columns are positions in the header, and its index is what the user calls each row.
    stage
        The place of its treatment or app in the course of the session.
    """

    source: str
    header: list[str]
    cells: pd.DataFrame
    header_row: int | None = None
    delimiter: str | None = None
    software: Software = PLAIN
    stage: int = 0

    def find(self, name: str) -> int | None:
        """The position of the column of this name, in any letter case and punctuation."""
        for full in (name, *(prefix + name for prefix in self.software.prefixes)):
            kept: list[int] = self.cells.columns.to_numpy().tolist()
            alike = [i for i in kept if simplified(self.header[i]) == simplified(full)]
            found = [i for i in alike if self.header[i].casefold() == full.casefold()] or alike
            if len(found) > 1:
                raise InputError(f"{self._header_place}: {len(found)} columns are called {name!r}")
            if found:
                return found[0]
        return None

    def missing(self, what: str) -> InputError:
        titles = ", ".join(repr(title[:40]) for title in self.header[:40] if title)
        more = ", ..." * (len(self.header) > 40)
        return InputError(f"{self._header_place}: no column {what}. The columns are {titles}{more}")

    @property
    def place(self) -> str:
        """What comes before a row's number in a message."""
        return f"{self.source}, {'row' if self.header_row else 'row at index'}"

    @property
    def _header_place(self) -> str:
        return f"{self.source}, row {self.header_row}" if self.header_row else self.source


class Wanted:
    """The titles of the columns that may be needed."""

    def __init__(self, titles: Iterable[str]) -> None:
        self._titles = frozenset(map(simplified, titles))
        self._endings = tuple(self._titles)

    def positions(self, header: list[str]) -> list[int]:
        return [i for i, title in enumerate(header) if simplified(title).endswith(self._endings)]

    def header_in(self, grid: Grid) -> tuple[int, int, int]:
        """The likeliest header: how many wanted titles it has, its filled cells, and its row."""
        candidates = []
        for position, row in enumerate(grid.top):
            texts = [cell for cell in set(row) if isinstance(cell, str)]
            titles = {simplified(text) for text in texts if len(text) < _LONGEST_TITLE}
            candidates.append((len(self._titles & titles), len(row) - row.count(""), position))
        return max(candidates, key=lambda candidate: candidate[:2], default=(0, 0, 0))


@functools.lru_cache(maxsize=4096)
def simplified(title: str) -> str:
    """A header without its letter case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", title).casefold()) or title


def from_frame(frame: pd.DataFrame, source: str) -> Sheet:
    levels = [n for n in frame.index.names if isinstance(n, str) and n not in frame.columns]
    cells = frame.assign(**{name: frame.index.get_level_values(name) for name in levels})
    header = list(map(as_text, cells.columns))
    return Sheet(source, header, cells.set_axis(range(len(header)), axis=1).dropna(how="all"))


def from_grid(grid: Grid, wanted: Wanted) -> Sheet:
    _, filled, position = wanted.header_in(grid)
    if not filled:
        raise InputError(f"{grid.source} has no header in its first {HEADER_WITHIN} rows")
    titles = grid.top[position]
    header, rows = list(map(as_text, titles)), enumerate(grid.rows(), start=1)
    # A quoted title above the header may span lines, so the header's row is not always its line.
    above = itertools.islice(rows, position + 1)
    header_row = next((number for number, row in above if row == titles), position + 1)
    positions, numbers, kept = wanted.positions(header), [], list[Any]()
    for number, row in rows:
        if len(row) != len(header):
            row = fitted(row, len(header), f"{grid.source}, row {number}", grid.delimiter)
        if row != titles and any(map(as_text, row)):
            numbers.append(number)
            kept.append([row[i] for i in positions])
    cells = pd.DataFrame(kept, numbers, positions, dtype=object)
    return Sheet(grid.source, header, cells, header_row, grid.delimiter)


def fitted(row: Cells, width: int, place: str, delimiter: str | None) -> Cells:
    """A row with as many cells as its header."""
    if any(map(as_text, row[width:])):
        raise InputError(
            f"{place}: it has {len(row)} cells, but the header has {width}; "
            f"a cell that contains {delimiter!r} must be in quotes"
        )
    return [*row[:width], *[""] * (width - len(row))]


def picked[Part](
    parts: Mapping[str, Part], chosen: list[str], kind: str, source: str
) -> dict[str, Part]:
    """Of the treatments, apps or worksheets with choices: those `chosen`, or else the only one."""
    known = {name.casefold() for name in parts}
    for name in chosen:
        if name.casefold() not in known:
            raise InputError(
                f"{source} has no {kind} {name!r} with choices; the option sheet takes "
                f"{', '.join(parts)}"
            )
    if not chosen and len(parts) > 1:
        raise InputError(
            f"{source} has choices in the {kind}s {', '.join(parts)}: pick one or several with "
            "the option sheet"
        )
    folded = {name.casefold() for name in chosen} or known
    return {name: part for name, part in parts.items() if name.casefold() in folded}
