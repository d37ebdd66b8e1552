"""An experiment as it was asked for, and how to read one from a TOML file."""

import os
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from learngames.errors import InputError, unknown
from learngames.games.core.game import Game
from learngames.results.store.description import Settings
from learngames.runners.options import Options
from learngames.sweeps.axes import flatten
from learngames.sweeps.specification import Specification

MAX_FILE_BYTES = 2**26
OPTIONS = (*Options.model_fields, "workers", "lanes")

_QUOTED = 80
_TABLES = ("game", "agents", "sweep", "variants")


@dataclass(frozen=True)
class Experiment:
    specification: Specification
    over: Any
    variants: Any
    options: Settings


def read_experiment(path: str | os.PathLike[str]) -> Experiment:
    document = _read_toml(Path(path))
    for key in document:
        if key not in (*OPTIONS, *_TABLES):
            raise InputError(f"{path}: {unknown('key', key, (*OPTIONS, *_TABLES))}")
    for name in _TABLES:
        table = document.get(name)
        if isinstance(table, dict) and name != "variants":
            for key in table.keys() & {*OPTIONS}:
                raise InputError(
                    f"{path}: {key} is an option of the whole experiment, so it goes at the top "
                    f"of the file and not under [{name}]"
                )
    over, variants = document.pop("sweep", {}), document.pop("variants", {})
    settings = _section(document, "game") | _section(document, "agents")
    options = {key: value for key, value in document.items() if key in OPTIONS}
    return Experiment(Specification(settings), over, variants, options)


def read_game(path: str | os.PathLike[str]) -> Game:
    """The game in the ``[game]`` table of a TOML file. The other tables are not looked at."""
    return Specification(_section(_read_toml(Path(path)), "game")).game({})


def _section(document: Settings, name: str) -> Settings:
    return flatten(name, document.get(name, {}), f"{name}.")


def _read_toml(path: Path) -> Settings:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it with the encoding UTF-8") from None
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        # Quoting the line shows what an editor hides, such as a no-break space.
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1][:_QUOTED] if place else ""
        quoted = f": {line!r}" if line else ""
        raise InputError(f"{path} is not valid TOML: {error}{quoted}") from None
