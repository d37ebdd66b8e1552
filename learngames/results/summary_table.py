"""Estimates with their intervals, as a table to read."""

import html
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, override

import pandas as pd
from pylatexenc.latexencode import unicode_to_latex

from learngames.terminal import as_text, printable, table_text

_LINE_WIDTH = 100
# Pairs of characters that TeX would join into another.
_LIGATURE = re.compile(r"(?<=-)(?=-)|(?<=[!?`])(?=`)|(?<=,)(?=,)")


@dataclass(frozen=True, eq=False, repr=False)
class Summary:
    """Estimates with their intervals. It prints as a table, and `to_latex` gives one for a paper.

    Attributes
    ----------
    values
        A column for each quantity. The named levels of its index say what each row is of.
    low, high
        The ends of the intervals, in the same rows, for the columns that have them.
    notes
        Sentences to go below the table.
    decimals
        How many decimals to show, by column. Other numbers get four significant digits.
    """

    values: pd.DataFrame
    low: pd.DataFrame = field(default_factory=pd.DataFrame)
    high: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: Sequence[str] = ()
    decimals: Mapping[str, int] = field(default_factory=dict)

    @property
    def table(self) -> pd.DataFrame:
        """The numbers in one flat table, with intervals in ``<name>_low`` and ``<name>_high``."""
        columns = []
        for name, column in self.values.items():
            columns.append(column)
            if name in self.low:
                columns += [
                    self.low[name].rename(f"{name}_low"),
                    self.high[name].rename(f"{name}_high"),
                ]
        return pd.concat(columns, axis=1).reset_index(drop=not self._keys)

    def to_latex(self, caption: str | None = None, label: str | None = None) -> str:
        """A ``tabular`` for the booktabs package, with each interval below its estimate.

        Names and notes are escaped, so that they stay text.

        Parameters
        ----------
        caption, label
            LaTeX, taken as it is. With either, the result is a ``table`` that holds the notes too.
        """
        cells, numbers = self._cells(), self._numbers
        lines = [
            rf"\begin{{tabular}}{{{''.join('c' if name in numbers else 'l' for name in cells)}}}",
            r"\toprule",
            _latex_row([_latex(str(name)) for name in cells]),
            r"\midrule",
        ]
        is_number = [name in numbers for name in cells]
        for row in cells.itertuples(index=False):
            parts = [_latex_cell(*each) for each in zip(row, is_number, strict=True)]
            estimates, intervals = zip(*parts, strict=True)
            lines += [_latex_row(each) for each in (estimates, intervals) if any(each)]
        lines += [r"\bottomrule", r"\end{tabular}"]
        if caption is not None or label is not None:
            head = [r"\begin{table}", r"\centering", rf"\caption{{{caption or ''}}}"]
            head += [rf"\label{{{label}}}"] if label else []
            notes = rf"\par\smallskip{{\footnotesize {_latex(' '.join(self.notes))}\par}}"
            lines = [*head, r"\smallskip", *lines, notes, r"\end{table}"]
        return "\n".join(lines) + "\n"

    @override
    def __repr__(self) -> str:
        cells = self._cells()
        keys, blocks = list(cells)[: max(len(self._keys), 1)], list[list[str]]([[]])
        widths = {name: max(map(len, [str(name), *cells[name]])) + 2 for name in cells}
        for name in list(cells)[len(keys) :]:
            if (
                blocks[-1]
                and sum(widths[each] for each in [*keys, *blocks[-1], name]) > _LINE_WIDTH
            ):
                blocks.append([])
            blocks[-1].append(str(name))
        tables = [table_text(cells[[*keys, *block]], self._numbers) for block in blocks]
        return "\n\n".join([*tables, "\n".join(map(printable, self.notes))]).rstrip()

    def _repr_html_(self) -> str:
        return f"{self._cells().to_html(index=False)}<p>{html.escape(' '.join(self.notes))}</p>"

    @property
    def _keys(self) -> list[str]:
        return [str(name) for name in self.values.index.names if name is not None]

    @property
    def _on_its_side(self) -> bool:
        """A single row of numbers reads better as a column."""
        all_numbers = self.values.select_dtypes(exclude="number").empty
        return all_numbers and len(self.values) == 1 and not self._keys

    @property
    def _numbers(self) -> list[str]:
        return ["mean"] if self._on_its_side else list(self.values.select_dtypes("number").columns)

    def _cells(self) -> pd.DataFrame:
        """The table as text, with each interval after its estimate."""
        columns = {str(name): self._column(str(name)) for name in self.values}
        if self._on_its_side:
            return pd.DataFrame({"metric": list(columns), "mean": [c[0] for c in columns.values()]})
        levels = {key: self.values.index.get_level_values(key) for key in self._keys}
        return pd.DataFrame(
            {key: list(map(setting_text, level)) for key, level in levels.items()} | columns
        )

    def _column(self, name: str) -> list[str]:
        def text(value: Any) -> str:
            if name in self.decimals and pd.notna(value):
                return f"{value:z.{self.decimals[name]}f}"
            return as_text(value, digits=4)

        cells = list(map(text, self.values[name]))
        if name not in self.low:
            return cells
        ends = zip(cells, map(text, self.low[name]), map(text, self.high[name]), strict=True)
        return [f"{cell} [{low}, {high}]" if low else cell for cell, low, high in ends]


def setting_text(value: Any) -> str:
    """With all its digits, so that different settings look different."""
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return "default"
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _latex(text: str) -> str:
    escaped = unicode_to_latex(printable(text), unknown_char_warning=False)
    return _LIGATURE.sub("{}", escaped).replace("|", r"\textbar{}")


def _latex_cell(text: str, is_number: bool) -> tuple[str, str]:
    """What goes in a row, and what goes below it."""
    if not is_number:
        return _latex(text), ""
    maths = re.sub(r"e([+-]\d+)", lambda power: rf"\times10^{{{int(power[1])}}}", text)
    estimate, _, interval = maths.replace("inf", r"\infty").partition(" ")
    return estimate and f"${estimate}$", interval and rf"{{\footnotesize ${interval}$}}"


def _latex_row(cells: Sequence[str]) -> str:
    # The end of the row before would take a leading [ or * for its own argument.
    return "{}" * cells[0].lstrip().startswith(("[", "*")) + " & ".join(cells) + r" \\"
