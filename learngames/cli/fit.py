"""``learngames fit``. Its options are those of `fit`, as words on a command line."""

import inspect
import json
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack, get_args, get_origin

from learngames.errors import InputError
from learngames.fitting.options import FitOptions, listed
from learngames.signatures import spell_out_options

_FIGURES = (".png", ".pdf", ".svg")
_BY_ROLE = ("choice", "observation", "strategies", "observations")


def _typed_as_words[Command: Callable[..., None]](command: Command) -> Command:
    """Give each option of `fit` the type that the command line reads: a list holds words."""
    signature, parameters = inspect.signature(command), []
    for name, parameter in signature.parameters.items():
        if name in FitOptions.__annotations__:
            kind = get_args(FitOptions.__annotations__[name])[0]
            forms = get_args(kind)
            if name in _BY_ROLE or {Sequence, Mapping} & set(map(get_origin, forms)):
                kind = list[str] | None
                parameter = parameter.replace(default=listed(parameter.default) or None)
            elif Any in forms:
                kind = forms[0] | None
            parameter = parameter.replace(annotation=kind)
        parameters.append(parameter)
    command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command


@_typed_as_words
@spell_out_options
def fit_command(
    files: list[Path],
    /,
    *,
    game: list[str] | None = None,
    out: Path | None = None,
    posteriors: Path | None = None,
    plot: Path | None = None,
    overwrite: bool = False,
    summary: bool = False,
    latex: bool = False,
    **options: Unpack[FitOptions],
) -> None:
    """Fit and compare learning models on files of choices.

    An option that takes a list may be repeated, or hold values separated by commas.

    Parameters
    ----------
    files
        Files of z-Tree or oTree; or CSV, TSV or Excel files with a row for each choice.
    game
        A built-in game's name, or a TOML file with a table named game; or TREATMENT=GAME for each.
    out
        Write the table to this CSV, Stata or Parquet file.
    posteriors
        Write each subject's probability of each type of a mixture to such a file.
    plot
        Draw observed and predicted frequencies in this PNG, PDF or SVG file.
    overwrite
        Replace those files if they exist.
    summary
        Print parameters and mean scores with their intervals, with a column for each model.
    latex
        Print that summary as a LaTeX table.
    """
    import pandas as pd

    from learngames.fitting.fit import fit
    from learngames.results.export import write_table
    from learngames.terminal import printable, say

    given: dict[str, Any] = {name: _parsed(name, words) for name, words in options.items()}
    mixtures = [name for name in given.get("models") or () if "+" in name]
    if posteriors and not mixtures:
        raise InputError("posteriors needs a mixture among the models, such as --models rps+ewa")
    _check_targets(files, {"out": out, "posteriors": posteriors}, plot, overwrite)
    fits = fit(files, _games(game), **given)
    if latex or summary:
        print(fits.summary().to_latex() if latex else f"{fits.summary()}\n", end="")
        say("\n".join(map(printable, fits.notes)))
    else:
        print(fits)
    if out:
        write_table(fits.table, out, overwrite)
    if posteriors:
        names = [name for name in fits.table["model"].unique() if "+" in name]
        parts = [fits.posteriors(name).assign(model=name) for name in names]
        write_table(pd.concat(parts), posteriors, overwrite)
    if plot:
        from learngames.plots.choices import choice_figure

        choice_figure(fits).savefig(plot, dpi=200)


def _check_targets(
    files: list[Path], tables: dict[str, Path | None], plot: Path | None, overwrite: bool
) -> None:
    from learngames.results.export import check_target

    for option, path in tables.items():
        if path and path.exists() and any(f.exists() and path.samefile(f) for f in files):
            raise InputError(f"{option}: {path} is the file of choices itself; choose another name")
        if path:
            check_target(path, overwrite)
    if all(tables.values()) and len({path.resolve() for path in tables.values() if path}) == 1:
        raise InputError("out and posteriors should name different files")
    if plot and (plot.suffix.lower() not in _FIGURES or not plot.parent.is_dir()):
        raise InputError(f"plot: {plot} should be a PNG, PDF or SVG file in a folder that exists")
    if plot and plot.exists() and not overwrite:
        raise InputError(f"plot: {plot} already exists; choose another name, or pass --overwrite")


def _games(words: list[str] | None) -> Any:
    if not words or len(words) == 1 and ("=" not in words[0] or Path(words[0]).exists()):
        return words[0] if words else None
    if not all("=" in word for word in words):
        raise InputError("game should be given once, or as TREATMENT=GAME for each treatment")
    return dict(word.split("=", 1) for word in words)


def _parsed(option: str, texts: Any) -> Any:
    if not isinstance(texts, list):
        return texts
    words = [word.strip() for text in texts for word in text.split(",")]
    if option in ("fixed", "bounds"):
        return dict(_assignment(option, word) for word in words)
    if option not in _BY_ROLE:
        return words
    if not re.match(r"[\w -]+=.", words[0]):
        return ",".join(texts) if option in ("choice", "observation") else words
    by_role: dict[str, list[str]] = {}
    for word in words:
        if "=" in word:
            role, word = word.split("=", 1)
        by_role.setdefault(role, []).append(word)
    if option in ("choice", "observation"):
        return {role: ",".join(title) for role, title in by_role.items()}
    return by_role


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
