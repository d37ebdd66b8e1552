"""What the command line prints. Users' text is never read as markup."""

import math
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from rich.cells import cell_len
from rich.console import Console

if TYPE_CHECKING:
    import pandas as pd


def console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, force_jupyter=False)


def say(message: str) -> None:
    """Tell the user how things stand, apart from the results."""
    console(stderr=True).print(message, soft_wrap=True)


def print_table(title: str, table: pd.DataFrame | str) -> None:
    """Print every row and column in full, however narrow the terminal."""
    console().print(printable(title), style="bold", soft_wrap=True)
    print(table if isinstance(table, str) else table_text(table), end="\n\n")


def table_text(frame: pd.DataFrame, numbers: Collection[Any] = ()) -> str:
    """Aligned columns. Numbers go to the right, as does the text in the columns `numbers`."""
    columns = []
    for name, column in frame.items():
        cells = [printable(as_text(value)) for value in (name, *column)]
        width = max(map(cell_len, cells))
        cells.insert(1, "-" * width)
        align = str.rjust if column.dtype.kind in "iuf" or name in numbers else str.ljust
        columns.append([align(cell, width + len(cell) - cell_len(cell)) for cell in cells])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def printable(text: str) -> str:
    """With control characters spelled out, so that a name cannot steer the terminal."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def as_text(value: Any, digits: int = 5) -> str:
    """A float to so many significant digits, and nothing for a missing value."""
    if not isinstance(value, float):
        return "" if value is None else str(value)
    if math.isnan(value):
        return ""
    return format(value, ".0f" if 10**digits <= abs(value) + 0.5 < 1e15 else f"z.{digits}g")
