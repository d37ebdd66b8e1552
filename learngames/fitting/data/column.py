"""One column of a sheet, whose mistakes are reported by row."""

import math
import re
import reprlib
import unicodedata
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from learngames.errors import InputError

_MISSING = {"na", "n/a", "#n/a", "nan", "null", ".", "-", "?"}
_SIGNS = str.maketrans("−–", "--", "$€£¥")
_NUMBERS = {
    mark: re.compile(
        rf"[-+]?(\d*|[1-9]\d{{0,2}}([{other} '’]\d{{3}})+)([{mark}]\d*)?(e[-+]?\d+)?", re.I | re.A
    )
    for mark, other in (".,", ",.")
}


@dataclass(frozen=True)
class Column:
    """Cell `i` holds `texts[codes[i]]`, so that each distinct text is examined only once."""

    title: str
    codes: NDArray[np.intp]
    texts: list[str]
    typed: NDArray[np.bool]  # the cells that did not come as text, so have no mark in doubt
    place: str
    rows: pd.Index

    @classmethod
    def of(cls, cells: pd.Series, title: str, place: str) -> Self:
        """Empty cells are refused."""
        codes, values = pd.factorize(cells, use_na_sentinel=False)
        typed = np.array([not isinstance(value, str) for value in values], bool)[codes]
        column = cls(title, codes, list(map(as_text, values)), typed, place, cells.index)
        column.refuse(column.where(lambda text: not text), "is empty")
        return column

    def where(self, test: Callable[[str], bool]) -> NDArray[np.bool]:
        return np.array(list(map(test, self.texts)), bool)[self.codes]

    def text(self, cell: int) -> str:
        return self.texts[self.codes[cell]]

    def refuse(self, bad: NDArray[np.bool], cause: str | Callable[[int], str]) -> None:
        """Raise an error that names the first bad cell, if there is one."""
        if not bad.any():
            return
        first, count = int(bad.argmax()), int(bad.sum())
        shown = f"{reprlib.repr(self.text(first))} " if self.text(first) else ""
        raise InputError(
            f"{self.place} {self.rows[first]}: {self.title} {shown}"
            + (cause if isinstance(cause, str) else cause(first))
            + (f" (the first of {count:,} such rows)" if count > 1 else "")
        )

    def refuse_missing(self, known: Collection[str] = ()) -> None:
        """Refuse the usual marks of a missing value, unless they are `known` names."""
        missing = self.where(lambda text: text.casefold() in _MISSING and key(text) not in known)
        self.refuse(missing, "stands for an empty cell")

    def numbers(self, delimiter: str | None, decimal: str | None = None) -> NDArray[np.float64]:
        """The cells as numbers, with one decimal mark for the whole column."""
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
            self.refuse(
                self.where(lambda text: math.isnan(_either_number(text))), "is not a number"
            )
            self.refuse(unread, f"does not have this column's decimal mark {mark!r}")
        if rival is not None and not np.isnan(rival).any():
            doubtful = (rival != numbers) & self.where(lambda text: usual not in text)
            self.refuse(doubtful, "may have a decimal or a thousands mark: give the option decimal")
        return numbers

    def unified(self, spell: Callable[[str], str]) -> Self:
        """With one code for texts that `spell` makes equal, under the commonest of them.

        Codes then follow the texts' natural order, and not that of the rows.
        """
        by_use = sorted(zip(np.bincount(self.codes).tolist(), self.texts, strict=True))
        commonest = {spell(text): text for _, text in by_use}
        spelt = [commonest[spell(text)] for text in self.texts]
        texts = sorted(set(spelt), key=natural_order)
        code_of = {text: code for code, text in enumerate(texts)}
        return replace(self, codes=np.array([code_of[t] for t in spelt])[self.codes], texts=texts)

    def positions(self, names: Sequence[Any]) -> NDArray[np.intp]:
        """Each cell's position among the names, or -1."""
        found = {key(as_text(name)): position for position, name in enumerate(names)}
        return np.array([found.get(key(text), -1) for text in self.texts])[self.codes]

    def _numbers(self, mark: str) -> NDArray[np.float64]:
        return np.array([_number(text, mark) for text in self.texts])[self.codes]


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
    number = _either_number(text)
    return text.casefold() if math.isnan(number) else f"{number + 0:.12g}"


def natural_order(text: str) -> tuple[float, str, str]:
    """Numbers by value, and then words."""
    number = _either_number(text)
    return math.inf if math.isnan(number) else number, text.casefold(), text


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip("\ufeff\u200b")


def _either_number(text: str) -> float:
    number = _number(text, ",") if "," in text else math.nan
    return _number(text, ".") if math.isnan(number) else number


def _number(text: str, mark: str) -> float:
    text = text.translate(_SIGNS).strip()
    if not _NUMBERS[mark].fullmatch(text):
        return math.nan
    try:
        number = float(re.sub(rf"[^-+\deE{mark}]", "", text).replace(",", "."))
    except ValueError:  # no digits
        return math.nan
    return number if math.isfinite(number) else math.nan
