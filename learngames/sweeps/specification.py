"""From dotted keys such as ``agents.decay`` to a game and a rule for each role."""

import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

from learngames.agents.rule import Rule
from learngames.envs.roles import assign_roles
from learngames.errors import InputError, unknown
from learngames.games.core.game import Game
from learngames.parameters import Parameters, named_subclasses
from learngames.results.store.description import Settings

Kind = TypeVar("Kind", bound=Parameters)


@dataclass(frozen=True)
class Specification:
    """Settings under dotted keys.

    A rule takes each parameter that it has from ``agents.<role>.<parameter>``, or else from
    ``agents.<parameter>``, or else from the rule object that the role was given in `rules`.
    """

    settings: Settings
    rules: Mapping[str, Rule] = field(default_factory=dict)

    @classmethod
    def of(cls, game: Any, agents: Any) -> Self:
        if not isinstance(game, Game):
            raise InputError(
                "game should be a game such as CheapTalk(bias=0.1), or the path of a TOML file "
                f"(got {reprlib.repr(game)})"
            )
        rules = assign_roles(game, agents)
        for role, rule in rules.items():
            if not isinstance(rule, Rule):
                raise InputError(
                    f"agents: in a sweep {role} needs a rule such as SoftmaxQ(), or a table, "
                    f"since no other learner's settings can be recorded (got {reprlib.repr(rule)})"
                )
        settings = {f"game.{name}": value for name, value in _changed(game).items()}
        return cls({"game.name": type(game)} | settings, rules)

    def game(self, changes: Settings) -> Game:
        values = {
            key.removeprefix("game."): value
            for key, value in (self.settings | changes).items()
            if key.startswith("game.")
        }
        return find_class(Game, "game.name", values.pop("name", None))(**values)

    def rule_class(self, role: str, changes: Settings) -> type[Rule]:
        settings = self.settings | changes
        if key := source(settings, role, "rule"):
            return find_class(Rule, key, settings[key])
        if role in self.rules:
            return type(self.rules[role])
        return find_class(Rule, f"agents.rule (for {role})", None)

    def rule(self, role: str, kind: type[Rule], changes: Settings) -> Rule:
        settings = self.settings | changes
        given = _changed(self.rules[role]) if role in self.rules else {}
        values = {name: value for name, value in given.items() if name in kind.model_fields}
        for name in kind.model_fields:
            if key := source(settings, role, name):
                values[name] = settings[key]
        return kind(**values)


def source(settings: Settings, role: str, name: str) -> str | None:
    """The key from which a role takes a parameter."""
    return next((k for k in (f"agents.{role}.{name}", f"agents.{name}") if k in settings), None)


def find_class[Kind: Parameters](base: type[Kind], key: str, name: Any) -> type[Kind]:
    if isinstance(name, type) and issubclass(name, base):
        return name
    named = named_subclasses(base)
    if name is None:
        raise InputError(f"{key} is missing; choose from {', '.join(named)}")
    if not isinstance(name, str) or name not in named:
        raise InputError(f"{key}: {unknown(base.__name__.lower(), name, named)}")
    return named[name]


def check_keys(where: str, keys: Iterable[str]) -> None:
    """Refuse keys that can name no parameter of any game or rule."""
    for key in keys:
        first, *rest = key.split(".")
        if (first, len(rest)) not in (("game", 1), ("agents", 1), ("agents", 2)):
            raise InputError(
                f"{where}: {key!r} should have the form game.<parameter>, agents.<parameter> or "
                "agents.<role>.<parameter>"
            )


def explain_unused(key: str, rules: Iterable[tuple[str, type[Rule]]]) -> str:
    """Why none of these roles and rules took the value under `key`."""
    _, *chosen, name = key.split(".")
    rules = list(rules)
    kinds = [kind for role, kind in rules if not chosen or role == chosen[0]]
    if not kinds:
        return f"{key}: {unknown('role', chosen[0], dict(rules))}"
    names = dict.fromkeys(["rule", *(each for kind in kinds for each in kind.model_fields)])
    if name in names:
        return f"{key} has no effect, since every role that could take it has a {name} of its own"
    if name in dict(rules):
        return f"{key} should be followed by a parameter, as in {key}.rule"
    return f"{key}: {unknown('parameter', name, names)}"


def _changed(model: Parameters) -> Settings:
    """The parameters that are not at their defaults, which would not suit another class."""
    fields = type(model).model_fields
    return {
        name: value for name, value in model.settings().items() if value != fields[name].default
    }
