"""From dotted keys such as ``agents.decay`` to a game and a rule for each role, in each phase."""

import reprlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field, TypeAdapter, ValidationError

from learngames.agents.rule import Rule
from learngames.envs.roles import assign_roles
from learngames.errors import InputError, unknown
from learngames.games.core.game import Game
from learngames.parameters import Parameters
from learngames.results.store.description import PHASE_KEYS, PHASES, Phase, Settings, split_key
from learngames.runners.options import MAX_PERIODS, SimulateOptions
from learngames.toml_files import find_class

OPTIONS = (*SimulateOptions.__annotations__, "keep")

_PERIOD: TypeAdapter[int] = TypeAdapter(Annotated[int, Field(ge=1, le=MAX_PERIODS)])


class Part(NamedTuple):
    """How to make a game or a rule."""

    kind: type[Parameters]
    keys: dict[str, str]  # for each parameter that a key sets, the key
    given: Settings  # the parameters of the object that the role was given

    def build(self, settings: Settings) -> Any:
        return self.kind(**self.given | {name: settings[key] for name, key in self.keys.items()})


class Outline(NamedTuple):
    """A phase whose classes are chosen, and whose parameters may still be swept."""

    prefix: str
    game: Part
    rules: dict[str, Part]
    sources: dict[str, str]  # for each stored setting that a key sets, the key

    def build(self, settings: Settings) -> Phase:
        with within(self.prefix):
            game = self.game.build(settings)
            rules = {role: part.build(settings) for role, part in self.rules.items()}
        if game.roles.keys() != self.rules.keys():
            raise InputError(
                f"the game has the roles {', '.join(game.roles)}, and in the first cell "
                f"{', '.join(self.rules)}; make each set of roles a variant"
            )
        if not self.prefix:
            return Phase(game, rules)
        first, *players = (self.prefix + key for key in PHASE_KEYS)
        named = (_names(key, settings.get(key, ())) for key in players)
        return Phase(game, rules, self.prefix, _period(first, settings.get(first)), *named)


@dataclass(frozen=True)
class Specification:
    """Settings under dotted keys.

    A rule takes each parameter that it has from ``agents.<role>.<parameter>``, or else from
    ``agents.<parameter>``, or else from the rule object that the role was given in `rules`.
    A phase has the keys of the one before it, but for those under ``phases.<name>``.
    """

    settings: Settings
    rules: Mapping[str, Rule] = field(default_factory=dict)
    common_rule: Rule | None = None  # it serves the roles of a swept game too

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
        return cls(
            {"game.name": type(game)} | settings,
            rules,
            agents if isinstance(agents, Rule) else None,
        )

    def outlines(self, changes: Settings) -> list[Outline]:
        """Each phase, in the order in which they are listed."""
        settings = self.settings | changes
        by_phase: dict[str, dict[str, str]] = {"": {}}
        for key in settings:
            prefix, rest = split_key(key)
            by_phase.setdefault(prefix, {})[rest] = key
        outlines = []
        keys: dict[str, str] = {}
        for prefix, own in by_phase.items():
            keys |= own
            outlines.append(self._outline(prefix, keys, settings))
        return outlines

    def _outline(self, prefix: str, keys: dict[str, str], settings: Settings) -> Outline:
        sources = {name: key for name, key in keys.items() if name.startswith("game.")}
        taken = {name.removeprefix("game."): key for name, key in sources.items()}
        naming = taken.pop("name", "game.name")
        game = Part(find_class(Game, naming, settings.get(naming)), taken, {})
        for name in taken.keys() - game.kind.model_fields.keys():
            _refuse_option(taken[name])
        with within(prefix):
            roles = game.build(settings).roles
        rules = {}
        for role in roles:
            # The role's own keys come last, and win.
            offered = {
                name.removeprefix(start): key
                for start in ("agents.", f"agents.{role}.")
                for name, key in keys.items()
                if name.startswith(start)
            }
            rules[role] = self._rule(role, offered, settings)
            used = offered.keys() & {"rule", *rules[role].keys}
            sources |= {f"agents.{role}.{name}": offered[name] for name in sorted(used)}
        sources |= {key: prefix + key for key in PHASE_KEYS if prefix}
        return Outline(prefix, game, rules, {prefix + name: key for name, key in sources.items()})

    def _rule(self, role: str, offered: dict[str, str], settings: Settings) -> Part:
        given = self.rules.get(role, self.common_rule)
        key = offered.get("rule", f"agents.rule (for {role})")
        kind = find_class(Rule, key, settings.get(key, None if given is None else type(given)))
        names = kind.model_fields
        changed = {} if given is None else _changed(given)
        return Part(
            kind,
            {name: offered[name] for name in names if name in offered},
            {name: changed[name] for name in names if name in changed},
        )


@contextmanager
def within(prefix: str) -> Iterator[None]:
    """Name the phase in which a mistake lies, unless it is the first."""
    try:
        yield
    except InputError as error:
        if not prefix:
            raise
        raise InputError(f"{prefix[:-1]}: {str(error).removeprefix('start: ')}") from None


def check_keys(where: str, keys: Iterable[str]) -> None:
    """Refuse keys that can name no parameter of any game or rule."""
    for key in keys:
        prefix, rest = split_key(key)
        first, *others = rest.split(".")
        if (first, len(others)) in (("game", 1), ("agents", 1), ("agents", 2)):
            continue
        if prefix and rest in PHASE_KEYS:
            continue
        _refuse_option(key)
        forms = "game.<parameter>, agents.<parameter> or agents.<role>.<parameter>"
        if key.partition(".")[0] == PHASES:
            forms = f"{PHASES}.<name>. followed by {', '.join(PHASE_KEYS)}, {forms}"
        raise InputError(f"{where}: {key!r} should have the form {forms}")


def refuse_unused(key: str, outlines: Iterable[Outline]) -> None:
    """Say why no role in these phases took the value under `key`."""
    prefix, rest = split_key(key)
    _, *chosen, name = rest.split(".")
    rules = [
        (role, part.kind)
        for outline in outlines
        if prefix in ("", outline.prefix)
        for role, part in outline.rules.items()
    ]
    kinds = [kind for role, kind in rules if not chosen or role == chosen[0]]
    if not kinds:
        raise InputError(f"{key}: {unknown('role', chosen[0], dict(rules))}")
    names = dict.fromkeys(["rule", *(each for kind in kinds for each in kind.model_fields)])
    if name in names:
        raise InputError(
            f"{key} has no effect, since every role that could take it has a {name} of its own"
        )
    if name in dict(rules):
        raise InputError(f"{key} should be followed by a parameter, as in {key}.rule")
    _refuse_option(key)
    raise InputError(f"{key}: {unknown('parameter', name, names)}")


def _refuse_option(key: str) -> None:
    if (name := key.rpartition(".")[2]) in OPTIONS:
        raise InputError(
            f"{key}: {name} is an option of the whole experiment, so it cannot be swept or "
            "changed, and in a TOML file it goes at the top of the file"
        )


def _names(key: str, given: Any) -> tuple[str, ...]:
    names = [given] if isinstance(given, str) else given
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise InputError(f"{key} should be a list of roles or players (got {reprlib.repr(given)})")
    return tuple(names)


def _period(key: str, first: Any) -> int:
    with suppress(ValidationError):
        if not isinstance(first, bool):
            return _PERIOD.validate_python(first)
    raise InputError(
        f"{key} should be the phase's first period, a whole number from 1 to {MAX_PERIODS:,} "
        f"({'it is missing' if first is None else f'got {first!r}'})"
    )


def _changed(model: Parameters) -> Settings:
    """The parameters that are not at their defaults, which would not suit another class."""
    fields = type(model).model_fields
    return {
        name: value for name, value in model.settings().items() if value != fields[name].default
    }
