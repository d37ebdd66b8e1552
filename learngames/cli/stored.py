"""The commands that read a stored sweep."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter, validators

from learngames.errors import InputError

_ONE_TABLE = Group("Tables other than that of the runs", validator=validators.mutually_exclusive)

Names = Annotated[list[str] | None, Parameter(consume_multiple=True)]
Table = Annotated[bool, Parameter(group=_ONE_TABLE, show_default=False)]


def summary(
    folder: Path,
    /,
    *,
    metrics: Names = None,
    by: Names = None,
    confidence: float = 0.95,
    curves: bool = False,
    latex: bool = False,
    out: Path | None = None,
    overwrite: bool = False,
) -> None:
    """Print a stored sweep's means over runs, with their confidence intervals.

    Parameters
    ----------
    folder
        The folder of the runs.
    metrics
        The columns to average; by default all.
    by
        The swept keys that get a row for each value; by default all. The others are pooled.
    confidence
        The coverage of the intervals.
    curves
        Summarise the learning curves, with a row for each recorded period.
    latex
        Print the table as LaTeX.
    out
        Also write it to this file, ending in .tex, .csv, .dta or .parquet.
    overwrite
        Replace the file if it exists.
    """
    from learngames.results.export import ENDINGS, check_target, write_table
    from learngames.results.store.files import write_atomically
    from learngames.results.summary import summarise
    from learngames.results.sweep import load

    if out:
        check_target(out, overwrite, (".tex", *ENDINGS))
    stored = load(folder)
    table = stored.curves if curves else stored.table
    if table.empty:
        raise InputError(f"{folder} has no curves, since its experiment does not set record")
    means = summarise(table, _split(metrics), by=_split(by), confidence=confidence)
    if out and out.suffix.lower() == ".tex":
        write_atomically(out, means.to_latex().encode())
    elif out:
        write_table(means.table, out, overwrite)
    print(means.to_latex() if latex else means)


def plot(
    folder: Path, /, *, heatmap: str | None = None, x: str | None = None, y: str | None = None
) -> None:
    """Draw a stored study's figures again, or an overview or a heat map of a stored sweep.

    Parameters
    ----------
    folder
        The folder of the runs. The figures are saved in it.
    heatmap
        Draw this metric's mean over two swept keys.
    x
        The heat map's swept key from left to right.
    y
        The heat map's swept key from bottom to top.
    """
    if heatmap is None and (x or y):
        raise InputError("--x and --y are the axes of a heat map, so they need --heatmap METRIC")
    from learngames.results.sweep import load
    from learngames.studies.publish import heatmap_report, publish, redraw

    publish(heatmap_report(load(folder), heatmap, x, y) if heatmap else redraw(folder), folder)


def export(
    folder: Path,
    file: Path,
    /,
    *,
    curves: Table = False,
    plays: Annotated[Table, Parameter(alias="--log")] = False,
    policies: Table = False,
    history: Table = False,
    values: Table = False,
    value_history: Table = False,
    overwrite: bool = False,
) -> None:
    """Write a stored sweep's runs, or another of its tables, as CSV, Stata or Parquet.

    Parameters
    ----------
    folder
        The folder of the runs.
    file
        The file to write, ending in .csv, .dta or .parquet.
    curves
        The learning curves, with a row for each run and recorded period.
    plays
        The log, with a row for each move.
    policies
        The final policies, with a row for each run, role, member, observation and action.
    history
        The policies at each recorded period.
    values
        The final values, laid out like the policies.
    value_history
        The values at each recorded period.
    overwrite
        Replace the file if it exists.
    """
    from learngames.results.export import check_target
    from learngames.results.sweep import load

    flags = {"curves": curves, "plays": plays, "policies": policies, "history": history}
    flags |= {"values": values, "value_history": value_history}
    table: Any = next(filter(flags.get, flags), "table")
    check_target(file, overwrite)  # before the store is read, which may take a while
    print(f"{load(folder).export(file, table, overwrite=overwrite):,} rows are in {file}")


def _split(names: list[str] | None) -> list[str] | None:
    """Names may also be separated by commas."""
    return names and [name.strip() for each in names for name in each.split(",") if name.strip()]
