"""A game and its rules as plain data, under keys such as ``agents.sender.decay``."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic_core import PydanticSerializationError, to_jsonable_python

from learngames.agents.rule import Rule
from learngames.errors import InputError
from learngames.games.core.game import Game
from learngames.parameters import Parameters, named_subclasses

type Settings = dict[str, Any]
type Classes = dict[tuple[str, str], type[Parameters]]
"""By the last word of the key that chooses the class ("name" or "rule"), and by label."""


@dataclass(frozen=True)
class Absent:
    """Stands for a stored game or rule whose class this process lacks."""

    name: str
    parameters: Settings


def label(kind: type[Parameters]) -> str:
    """The name that a class gives itself, or else its name in Python."""
    return vars(kind).get("name", kind.__name__)


def chooses_class(key: str) -> bool:
    return key == "game.name" or (key.startswith("agents.") and key.endswith(".rule"))


def parts(game: Game, agents: Mapping[str, Rule]) -> dict[str, Parameters]:
    """The game and each rule, under the key that chooses its class."""
    return {"game.name": game} | {f"agents.{role}.rule": rule for role, rule in agents.items()}


def describe(game: Game, agents: Mapping[str, Rule]) -> Settings:
    """Every parameter, defaults included."""
    settings: Settings = {}
    for key, part in parts(game, agents).items():
        settings[key] = label(type(part))
        prefix = key.rpartition(".")[0]
        settings |= {f"{prefix}.{name}": value for name, value in part.settings().items()}
    return settings


def known_classes(own: Iterable[type[Parameters]] = ()) -> Classes:
    """The classes that have names, and one's `own`."""
    kinds = *named_subclasses(Game).values(), *named_subclasses(Rule).values(), *own
    return {("name" if issubclass(kind, Game) else "rule", label(kind)): kind for kind in kinds}


def rebuild(settings: Settings, classes: Classes) -> tuple[Any, dict[str, Any]]:
    """The game and the rules that `describe` was given."""
    built = dict(_rebuild_parts(settings, classes))
    return built.pop("game"), {key.removeprefix("agents."): rule for key, rule in built.items()}


def _rebuild_parts(settings: Settings, classes: Classes) -> Iterator[tuple[str, Any]]:
    grouped: dict[str, Settings] = {}
    for key, value in settings.items():
        prefix, _, name = key.rpartition(".")
        grouped.setdefault(prefix, {})[name] = value
    for prefix, values in grouped.items():
        word = "name" if prefix == "game" else "rule"
        name = values.pop(word)
        try:
            yield prefix, classes[word, name](**values)
        except KeyError, InputError:
            yield prefix, Absent(name, values)


def plain(value: Any) -> Any:
    """The value as JSON would give it back."""
    try:
        return to_jsonable_python(value)
    except PydanticSerializationError as error:
        raise InputError(f"a sweep stores only numbers, text and lists of them: {error}") from None


def digest(value: Any) -> str:
    """A short name for plain data."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
