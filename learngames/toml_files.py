"""Settings in a TOML file, and the classes that they name."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any

from learngames.errors import InputError, unknown
from learngames.parameters import Parameters, named_subclasses

MAX_FILE_BYTES = 2**26

_QUOTED = 80


def read_toml(file: str | os.PathLike[str]) -> dict[str, Any]:
    path = Path(file).expanduser()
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


def find_class[Kind: Parameters](base: type[Kind], key: str, name: Any) -> type[Kind]:
    """The subclass of `base` that the value under `key` names, or is."""
    if isinstance(name, type) and issubclass(name, base):
        return name
    named = named_subclasses(base)
    if name is None:
        raise InputError(f"{key} is missing; choose from {', '.join(named)}")
    if not isinstance(name, str) or name not in named:
        raise InputError(f"{key}: {unknown(base.__name__.lower(), name, named)}")
    return named[name]
