"""A cell's games and rules as plain data, under keys such as ``agents.sender.decay``."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from pydantic_core import to_jsonable_python

from learngames.agents.outside.fixed_tables import FixedTables
from learngames.agents.rule import Rule
from learngames.errors import InputError
from learngames.games.core.game import Game
from learngames.parameters import Parameters, named_subclasses

PHASES, FROM = "phases", "from"
PHASE_KEYS = (FROM, "newcomers", "rewind")
"""What a phase sets beside parameters, in the order of the last fields of `Phase`."""

type Settings = dict[str, Any]
type Classes = dict[tuple[str, str], type[Parameters]]
"""By the last word of the key that chooses the class ("name" or "rule"), and by label."""


@dataclass(frozen=True)
class Absent:
    """Stands for a stored game or rule whose class this process lacks."""

    name: str
    parameters: Settings


class Phase(NamedTuple):
    """The game and the rules from period `first` on. Most cells have only one phase."""

    game: Any
    agents: Mapping[str, Any]
    prefix: str = ""  # of its keys, such as "phases.shock."
    first: int = 1
    newcomers: Sequence[str] = ()
    rewind: Sequence[str] = ()

    @property
    def parts(self) -> dict[str, Any]:
        """The game and each rule, under the key that chooses its class."""
        rules = {f"{self.prefix}agents.{role}.rule": rule for role, rule in self.agents.items()}
        return {f"{self.prefix}game.name": self.game} | rules


def split_key(key: str) -> tuple[str, str]:
    """The prefix of the key's phase, which is empty in the first phase, and the rest."""
    words = key.split(".", 2)
    if words[0] == PHASES and len(words) == 3:
        return f"{PHASES}.{words[1]}.", words[2]
    return "", key


def chooses_class(key: str) -> bool:
    _, key = split_key(key)
    return key == "game.name" or (key.startswith("agents.") and key.endswith(".rule"))


def label(kind: type[Parameters]) -> str:
    """The name that a class gives itself, or else its name in Python. A built-in's is its alone."""
    name = vars(kind).get("name", kind.__name__)
    if kind.built_in():
        return name
    holder = named_subclasses(Game if issubclass(kind, Game) else Rule).get(name, kind)
    return f"{name} (own)" if holder.built_in() else name


def classes_of(phases: Iterable[Phase]) -> list[type[Parameters]]:
    return list({type(part): None for phase in phases for part in phase.parts.values()})


def by_label(kinds: Iterable[type[Parameters]]) -> Classes:
    return {("name" if issubclass(kind, Game) else "rule", label(kind)): kind for kind in kinds}


def named_classes() -> Classes:
    return by_label(
        [*named_subclasses(Game).values(), *named_subclasses(Rule).values(), FixedTables]
    )


def describe(phases: Iterable[Phase]) -> Settings:
    """Every parameter, defaults included."""
    settings: Settings = {}
    for phase in phases:
        if phase.prefix:
            own = zip(PHASE_KEYS, phase[-len(PHASE_KEYS) :], strict=True)
            settings |= {phase.prefix + key: value for key, value in own}
        for key, part in phase.parts.items():
            settings[key] = label(type(part))
            owner = key.rpartition(".")[0]
            settings |= {f"{owner}.{name}": value for name, value in part.settings().items()}
    return settings


def rebuild(settings: Settings, classes: Classes) -> list[Phase]:
    """The phases that `describe` was given."""
    by_phase: dict[str, Settings] = defaultdict(dict)
    for key, value in settings.items():
        prefix, rest = split_key(key)
        by_phase[prefix][rest] = value
    phases = []
    for prefix, own in by_phase.items():
        entry = [own.pop(key) for key in PHASE_KEYS if prefix]
        parts = dict(_rebuild_parts(own, classes))
        game = parts.pop("game")
        rules = {owner.removeprefix("agents."): rule for owner, rule in parts.items()}
        phases.append(Phase(game, rules, prefix, *entry))
    return sorted(phases, key=lambda phase: phase.first)


def _rebuild_parts(settings: Settings, classes: Classes) -> Iterator[tuple[str, Any]]:
    by_owner: dict[str, Settings] = defaultdict(dict)
    for key, value in settings.items():
        owner, _, name = key.rpartition(".")
        by_owner[owner][name] = value
    for owner, values in by_owner.items():
        word = "name" if owner == "game" else "rule"
        name = values.pop(word)
        try:
            yield owner, classes[word, name](**values)
        except KeyError, InputError:
            yield owner, Absent(name, values)


def plain(value: Any) -> Any:
    """The value as JSON would give it back."""
    return to_jsonable_python(value, fallback=_as_list)


def _as_list(value: Any) -> Any:
    if not isinstance(value, np.ndarray | np.generic):
        raise InputError(f"a sweep stores only numbers, text and lists of them (got {value!r})")
    return value.tolist()


def digest(value: Any) -> str:
    """A short name for plain data."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
