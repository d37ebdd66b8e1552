"""``learngames fit``."""

import json
from pathlib import Path
from typing import Any, Literal

from learngames.errors import InputError

_FIGURES = (".png", ".pdf", ".svg")


def fit_command(
    file: Path,
    /,
    *,
    game: str | None = None,
    models: list[str] | None = None,
    out: Path | None = None,
    plot: Path | None = None,
    overwrite: bool = False,
    subject: list[str] | None = None,
    round: str = "round",
    choice: str = "choice",
    payoff: str | None = None,
    opponent: str | None = None,
    role: str | None = None,
    pooled: bool = False,
    method: Literal["likelihood", "qdm"] = "likelihood",
    folds: int = 5,
    bootstrap: int = 0,
    confidence: float = 0.95,
    starts: int = 4,
    seed: int = 0,
    fixed: list[str] | None = None,
    bounds: list[str] | None = None,
    strategies: list[str] | None = None,
    numbered_from: int | None = None,
    role_names: list[str] | None = None,
    ordered: bool = False,
    decimal: str | None = None,
    sheet: str | None = None,
    workers: int | None = None,
) -> None:
    """Fit and compare learning models on a file of choices.

    An option that takes a list may be repeated, or hold values separated by commas.

    Parameters
    ----------
    file
        A CSV, TSV or Excel file, with one row for each subject and round.
    game
        A built-in game's name, or a TOML file with a table named game.
    models
        The models to fit; by default all that the data allows.
    out
        Write the table to this CSV, Stata or Parquet file.
    plot
        Draw observed and predicted frequencies in this PNG, PDF or SVG file.
    overwrite
        Replace those files if they exist.
    subject
        The column or columns that identify a subject; by default subject.
    round
        The column of round numbers.
    choice
        The column of choices.
    payoff
        The column of payoffs; by default payoff, if there is one.
    opponent
        The column of the opponent's choices; by default opponent or other_choice, if there is one.
    role
        The column of roles, or the game's role that everyone has; by default role, if there is one.
    pooled
        Give all roles the same parameters.
    method
        Maximise the likelihood, or minimise the quadratic deviation.
    folds
        Parts into which subjects are split for cross-validation; 0 skips it.
    bootstrap
        Samples of subjects to draw for intervals around the parameters.
    confidence
        The coverage of those intervals.
    starts
        Starting points of each search.
    seed
        The seed of the folds and the samples.
    fixed
        Parameters to hold, such as strength=50 or ewa.imagination=1.
    bounds
        Intervals to search, such as rps.forgetting=0:0.5.
    strategies
        What the file calls the strategies, in the game's order.
    numbered_from
        0 or 1, if choices are positions among the game's strategies.
    role_names
        What the file calls the roles, in the game's order.
    ordered
        With no game: the strategies have an order.
    decimal
        The decimal mark, where the file leaves it in doubt.
    sheet
        The workbook's sheet, if several hold choices.
    workers
        Threads; by default one a core.
    """
    options: dict[str, Any] = dict(locals())
    from learngames.fitting.fit import fit
    from learngames.results.export import write_table

    for name in ("file", "out", "plot", "overwrite"):
        del options[name]
    _check_targets(file, out, plot, overwrite)
    for name in ("models", "subject", "strategies", "role_names", "fixed", "bounds"):
        options[name] = [word.strip() for text in options[name] or () for word in text.split(",")]
    options["fixed"] = dict(_assignment("fixed", text) for text in options["fixed"])
    options["bounds"] = dict(_assignment("bounds", text) for text in options["bounds"])
    fits = fit(file, **{name: value for name, value in options.items() if value != []})
    print(fits)
    if out:
        write_table(fits.table, out, overwrite)
    if plot:
        from learngames.plots.choices import choice_figure

        choice_figure(fits).savefig(plot, dpi=200)


def _check_targets(file: Path, out: Path | None, plot: Path | None, overwrite: bool) -> None:
    from learngames.results.export import check_target

    if out and out.exists() and file.exists() and out.samefile(file):
        raise InputError(f"out: {out} is the file of choices itself; choose another name")
    if out:
        check_target(out, overwrite)
    if plot and (plot.suffix.lower() not in _FIGURES or not plot.parent.is_dir()):
        raise InputError(f"plot: {plot} should be a PNG, PDF or SVG file in a folder that exists")
    if plot and plot.exists() and not overwrite:
        raise InputError(f"plot: {plot} already exists; choose another name, or pass --overwrite")


def _assignment(option: str, text: str) -> tuple[str, Any]:
    name, _, value = text.partition("=")
    try:
        if option == "bounds":
            low, high = map(float, value.split(":"))
            return name, (low, high)
        return name, json.loads(value.lower()) if value.isalpha() else float(value)
    except ValueError:
        form = "name=low:high" if option == "bounds" else "name=number"
        raise InputError(f"{option} should have the form {form} (got {text!r})") from None
