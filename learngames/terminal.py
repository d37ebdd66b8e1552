"""What the command line prints. Users' text is never read as markup."""

import math
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    import pandas as pd

_WIDEST = 10_000


def console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, force_jupyter=False)


def say(message: str) -> None:
    """Tell the user how things stand, apart from the results."""
    console(stderr=True).print(message, soft_wrap=True)


def print_table(title: str, frame: pd.DataFrame) -> None:
    """Print every row and column in full, however narrow the terminal."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name, kind in frame.dtypes.items():
        table.add_column(Text(str(name)), justify="right" if kind.kind in "iuf" else "left")
    for row in frame.itertuples(index=False):
        table.add_row(*(Text(_show(value)) for value in row))
    out = console()
    out.print(title, style="bold", soft_wrap=True)
    out.width = _WIDEST
    out.print(table)
    out.print()


def _show(value: Any) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else format(value, ".0f" if abs(value) >= 1e5 else ".5g")
    return "" if value is None else str(value)
