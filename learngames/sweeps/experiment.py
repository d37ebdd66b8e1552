"""An experiment as it was asked for, and how to read one from a TOML file."""

import os
from dataclasses import dataclass
from typing import Any

from learngames.errors import InputError, unknown
from learngames.results.store.description import PHASES, Settings
from learngames.sweeps.axes import flatten
from learngames.sweeps.specification import OPTIONS, Specification
from learngames.toml_files import read_toml

_TABLES = ("game", "agents", "sweep", "variants", PHASES)


@dataclass(frozen=True)
class Experiment:
    specification: Specification
    over: Any
    variants: Any
    phases: Any
    options: Settings


def read_experiment(path: str | os.PathLike[str]) -> Experiment:
    document = read_toml(path)
    for key in document:
        if key not in (*OPTIONS, *_TABLES):
            raise InputError(f"{path}: {unknown('key', key, (*OPTIONS, *_TABLES))}")
    game, agents, over, variants, phases = (document.pop(name, {}) for name in _TABLES)
    settings = flatten("game", game, "game.") | flatten("agents", agents, "agents.")
    return Experiment(Specification(settings), over, variants, phases, document)
