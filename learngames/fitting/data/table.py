"""The rows of all the files, as one table whose columns are found by name."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from learngames.errors import InputError
from learngames.fitting.data.column import Column, Origins
from learngames.fitting.data.files import Grid, read_grids
from learngames.fitting.data.otree import OTREE, is_otree, read_otree
from learngames.fitting.data.sheet import PLAIN, Sheet, Wanted, from_frame, from_grid, picked
from learngames.fitting.data.ztree import ZTREE, first_column, read_ztree

type Source = pd.DataFrame | str | os.PathLike[str]


@dataclass(frozen=True)
class Table:
    """`kept` lists the rows in use, among those of all sheets laid end to end."""

    sheets: list[Sheet]
    kept: NDArray[np.intp]

    @classmethod
    def read(cls, data: Any, titles: list[str], choices: list[str], chosen: list[str]) -> Self:
        """Keep the columns of these `titles`, from the `chosen` sheets that have the `choices`."""
        usual = [t for kind in (PLAIN, ZTREE, OTREE) for own in kind.titles.values() for t in own]
        wanted = Wanted([*titles, *choices, *usual])
        sheets = [
            sheet
            for name, source in _named(data).items()
            for sheet in _read(name, source, wanted, choices, chosen)
        ]
        for sheet in sheets:
            if sheet.software != sheets[0].software:
                raise InputError(
                    f"{sheets[0].source} is {sheets[0].software.name} and {sheet.source} is "
                    f"{sheet.software.name}; files that are fitted together should be of one kind"
                )
        return cls(sheets, np.arange(sum(len(sheet.cells) for sheet in sheets)))

    def only(self, rows: NDArray[Any]) -> Self:
        return replace(self, kept=self.kept[rows])

    def has(self, name: str) -> bool:
        return any(sheet.find(name) is not None for sheet in self.sheets)

    def column(self, name: str, option: str) -> Column:
        """The column of this name, which the given option asked for. Cells may be empty."""
        parts = []
        for sheet in self.sheets:
            if (position := sheet.find(name)) is None:
                raise sheet.missing(f"{name!r}; name the column to use with the option {option}")
            parts.append(sheet.cells[position])
        cells = pd.concat(parts).iloc[self.kept]
        column = Column.of(cells, sheet.header[position or 0], self._origins(cells.index))
        column.refuse(
            column.where(lambda text: "\ufffd" in text),
            "has letters that could not be read: save the file in the encoding UTF-8",
        )
        return column

    def usual_title(self, option: str) -> str | None:
        """The column that serves an option for which the user named none."""
        return next(filter(self.has, self.sheets[0].software.titles.get(option, ())), None)

    def hint(self, option: str) -> Column | None:
        """An option's usual column, if every sheet has it and no cell is empty."""
        title = self.usual_title(option)
        if title is None or any(sheet.find(title) is None for sheet in self.sheets):
            return None
        column = self.column(title, option)
        return None if column.empty.any() else column

    def files(self) -> Column | None:
        """Each row's file, if there are several."""
        sources = [sheet.source for sheet in self.sheets]
        return self._by_sheet("file", sources) if len(set(sources)) > 1 else None

    def stages(self) -> Column | None:
        """The place of each row's treatment or app in its session, if a file gave several."""
        several = len({sheet.source for sheet in self.sheets}) < len(self.sheets)
        return self._by_sheet("sheet", [sheet.stage for sheet in self.sheets]) if several else None

    def _by_sheet(self, title: str, values: list[Any]) -> Column:
        first, *others = (sheet.cells.index for sheet in self.sheets)
        origins = self._origins(first.append(others)[self.kept])
        return Column.of(pd.Series(values).iloc[origins.sheets], title, origins)

    def _origins(self, rows: pd.Index) -> Origins:
        ends = np.cumsum([len(sheet.cells) for sheet in self.sheets])
        places = [(sheet.place, sheet.delimiter) for sheet in self.sheets]
        return Origins(places, ends.searchsorted(self.kept, side="right"), rows)


def _named(data: Any) -> dict[str, Source]:
    several = isinstance(data, Sequence) and not isinstance(data, str | bytes)
    sources: dict[str, Source] = {}
    seen = set()
    for number, source in enumerate(data if several else [data], start=1):
        if isinstance(source, pd.DataFrame):
            sources[f"table {number}" if several else "the data"] = source
        elif not isinstance(source, str | os.PathLike):
            kind = type(source).__name__
            raise InputError(f"data should be a DataFrame, a path or a list of them (got a {kind})")
        elif Path(source).resolve() in seen:
            raise InputError(f"{source} is listed twice, so its subjects would count twice")
        else:
            seen.add(Path(source).resolve())
            sources[str(source)] = source
    if not sources:
        raise InputError("data should list at least one file")
    return sources


def _read(
    name: str, source: Source, wanted: Wanted, choices: list[str], chosen: list[str]
) -> list[Sheet]:
    if isinstance(source, pd.DataFrame):
        plain = [from_frame(source, name)]
    else:
        grids = read_grids(Path(source))
        named = [grid for grid in grids if grid.worksheet in chosen]
        chosen = [each for each in chosen if each not in [grid.worksheet for grid in named]]
        if ztree := [grid for grid in named or grids if first_column(grid) is not None]:
            return [sheet for grid in ztree for sheet in read_ztree(grid, wanted, choices, chosen)]
        plain = [
            from_grid(grid, wanted) for grid in named or _likeliest(name, grids, wanted, chosen)
        ]
    if all(map(is_otree, plain)):
        return [long for sheet in plain for long in read_otree(sheet, choices, chosen)]
    if chosen:
        raise InputError(f"{name} has no sheet {chosen[0]!r}, which the option sheet names")
    return plain


def _likeliest(name: str, grids: list[Grid], wanted: Wanted, chosen: list[str]) -> list[Grid]:
    """The delimiter, or the only worksheet, that gives a header."""
    promise = [wanted.header_in(grid)[:2] for grid in grids]
    best = max(promise)
    if grids[0].worksheet is not None:
        enough = min(3, max(best[0], 1))
        rivals = {
            str(g.worksheet): g for g, p in zip(grids, promise, strict=True) if p[0] >= enough
        }
        picked(rivals, chosen if len(rivals) > 1 else [], "sheet", name)
    return [grids[promise.index(best)]]
