"""One column of a sheet, whose mistakes are reported by row."""

import math
import re
import reprlib
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from learngames.errors import InputError

_TRUTH = {"false": "0", "true": "1"}
_SIGNS = str.maketrans("−–", "--", "$€£¥")
_NUMBERS = {
    mark: re.compile(
        rf"[-+]?(\d*|[1-9]\d{{0,2}}([{other} '’]\d{{3}})+)([{mark}]\d*)?(e[-+]?\d+)?", re.I | re.A
    )
    for mark, other in (".,", ",.")
}


class Origins(NamedTuple):
    """Where each cell came from. `places` has each sheet's name and delimiter."""

    places: list[tuple[str, str | None]]
    sheets: NDArray[np.intp]
    rows: pd.Index

    def of(self, cell: int, after: int | None = None) -> str:
        """A cell's place, without the sheet if the cell that was named before is on it too."""
        place = self.places[self.sheets[cell]][0]
        known = after is not None and self.sheets[after] == self.sheets[cell]
        row = self.rows[cell]
        label = ", ".join(map(str, row)) if isinstance(row, tuple) else row
        return f"{place.rpartition(', ')[2] if known else place} {label}"


@dataclass(frozen=True)
class Column:
    """Cell `i` holds `texts[codes[i]]`, so that each distinct text is examined only once."""

    title: str
    codes: NDArray[np.intp]
    texts: list[str]
    typed: NDArray[np.bool]  # the cells that did not come as text, so have no mark in doubt
    origins: Origins

    @classmethod
    def of(cls, cells: pd.Series, title: str, origins: Origins) -> Self:
        codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        values = distinct.tolist()
        typed = np.array([not isinstance(value, str) for value in values], bool)[codes]
        return cls(title, codes, list(map(as_text, values)), typed, origins)

    @property
    def empty(self) -> NDArray[np.bool]:
        return self.where(lambda text: not text)

    def filled(self) -> Self:
        """Itself, unless a cell is empty."""
        self.refuse(self.empty, "is empty")
        return self

    def take(self, cells: NDArray[Any]) -> Self:
        codes, used = pd.factorize(self.codes[cells])
        origins = Origins(self.origins.places, self.origins.sheets[cells], self.origins.rows[cells])
        texts = [self.texts[code] for code in used]
        return replace(self, codes=codes, texts=texts, typed=self.typed[cells], origins=origins)

    def renamed(self, rename: Callable[[str], str]) -> Self:
        return replace(self, texts=list(map(rename, self.texts)))

    def where(self, test: Callable[[str], bool]) -> NDArray[np.bool]:
        return np.array(list(map(test, self.texts)), bool)[self.codes]

    def text(self, cell: int) -> str:
        return self.texts[self.codes[cell]]

    def values(self) -> NDArray[Any]:
        """The cells, with whole numbers as numbers."""
        distinct = restored(self.texts)
        return np.array(distinct, object if isinstance(distinct[0], str) else int)[self.codes]

    def refuse(self, bad: NDArray[np.bool], cause: str | Callable[[int], str]) -> None:
        """Raise an error that names the first bad cell, if there is one."""
        if not bad.any():
            return
        first, count = int(bad.argmax()), int(bad.sum())
        shown = f"{reprlib.repr(self.text(first))} " if self.text(first) else ""
        raise InputError(
            f"{self.origins.of(first)}: {self.title} {shown}"
            + (cause if isinstance(cause, str) else cause(first))
            + (f" (the first of {count:,} such rows)" if count > 1 else "")
        )

    def numbers(self, decimal: str | None = None) -> NDArray[np.float64]:
        """The cells as numbers, with one decimal mark for each sheet. Empty ones are NaN."""
        numbers, sheets = np.full(len(self.codes), np.nan), self.origins.sheets
        filled = np.flatnonzero(~self.empty)
        for cells in np.split(filled, np.flatnonzero(np.diff(sheets[filled])) + 1):
            if len(cells):
                delimiter = self.origins.places[sheets[cells[0]]][1]
                numbers[cells] = self.take(cells)._marked_numbers(delimiter, decimal)
        return numbers

    def unified(self, spell: Callable[[str], str]) -> Self:
        """With one code for texts that `spell` makes equal, under the commonest of them.

        Codes then follow the texts' natural order, and not that of the rows.
        """
        uses = np.bincount(self.codes, minlength=len(self.texts)).tolist()
        commonest = {spell(text): text for _, text in sorted(zip(uses, self.texts, strict=True))}
        spelt = [commonest[spell(text)] for text in self.texts]
        texts = sorted(set(spelt), key=natural_order)
        code_of = {text: code for code, text in enumerate(texts)}
        return replace(self, codes=np.array([code_of[t] for t in spelt])[self.codes], texts=texts)

    def positions(self, names: Sequence[Any]) -> NDArray[np.intp]:
        """Each cell's position among the names, or -1. A fraction such as 1/3 may be rounded."""
        found = {key(as_text(name)): position for position, name in enumerate(names)}
        fractions = {
            name: i for i, name in enumerate(names) if isinstance(name, float) and name % 1
        }

        def position(text: str) -> int:
            digits = len(re.split("[.,]", text + ".")[1])
            if key(text) in found or digits < 2:
                return found.get(key(text), -1)
            number = as_number(text)
            near = [i for name, i in fractions.items() if abs(name - number) < 0.501 / 10**digits]
            return near[0] if len(near) == 1 else -1

        return np.array(list(map(position, self.texts)), int)[self.codes]

    def _marked_numbers(self, delimiter: str | None, decimal: str | None) -> NDArray[np.float64]:
        with_point = self._numbers(".")
        readings = {
            mark: with_point
            if mark == "."
            else np.where(self.typed, with_point, self._numbers(","))
            for mark in ("." if self.typed.all() else decimal or ".,")
        }
        usual = "," if delimiter == ";" else "."
        mark = min(readings, key=lambda mark: (np.isnan(readings[mark]).sum(), mark != usual))
        numbers, rival = readings[mark], readings.get("," if mark == "." else ".")
        if (unread := np.isnan(numbers)).any():
            self.refuse(self.where(lambda text: math.isnan(as_number(text))), "is not a number")
            self.refuse(unread, f"does not have this column's decimal mark {mark!r}")
        if rival is not None and not np.isnan(rival).any():
            doubtful = (rival != numbers) & self.where(lambda text: usual not in text)
            self.refuse(doubtful, "may have a decimal or a thousands mark: give the option decimal")
        return numbers

    def _numbers(self, mark: str) -> NDArray[np.float64]:
        return np.array([_number(text, mark) for text in self.texts])[self.codes]


def numbered(*keys: NDArray[Any]) -> NDArray[np.intp]:
    """A number from 0 for each distinct combination of the keys, in their sorted order."""
    numbers = np.zeros(len(keys[0]), np.intp)
    for each in keys:
        codes, distinct = pd.factorize(each, sort=True)
        numbers = pd.factorize(numbers * len(distinct) + codes, sort=True)[0]
    return numbers


def as_text(cell: Any) -> str:
    """The same text for a value, whether it came from a CSV file, a workbook or a DataFrame."""
    if isinstance(cell, str):
        return cell.strip() if cell.isascii() else " ".join(_composed(cell).split())
    if pd.isna(cell) is True:
        return ""
    return str(cell).removesuffix(".0")


def restored(texts: Sequence[str]) -> list[int] | list[str]:
    """Plain whole numbers as numbers again, so that results can be joined to the user's data."""
    whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", text) for text in texts)
    return list(map(int, texts)) if whole else list(texts)


def key(text: str) -> str:
    """One spelling for the name of a strategy or a role: "R" is "r", and "2,50" is "2.5"."""
    number = as_number(text)
    word = text.casefold()
    return _TRUTH.get(word, word) if math.isnan(number) else f"{number + 0:.12g}"


def natural_order(text: str) -> tuple[float, str, str]:
    """Numbers by value, and then words."""
    number = as_number(text)
    return math.inf if math.isnan(number) else number, text.casefold(), text


def as_number(text: str) -> float:
    """With either decimal mark; NaN for a word."""
    number = _number(text, ",") if "," in text else math.nan
    return _number(text, ".") if math.isnan(number) else number


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip("\ufeff\u200b")


def _number(text: str, mark: str) -> float:
    text = text.translate(_SIGNS).strip()
    if not _NUMBERS[mark].fullmatch(text):
        return math.nan
    try:
        number = float(re.sub(rf"[^-+\deE{mark}]", "", text).replace(",", "."))
    except ValueError:  # no digits
        return math.nan
    return number if math.isfinite(number) else math.nan
