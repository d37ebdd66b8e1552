"""The contract that every learning rule keeps."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, ClassVar, Literal, Self, get_args, override

import numpy as np
from numpy.typing import NDArray

from learngames.agents.tracing.outcome import Outcome
from learngames.errors import InputError, unknown
from learngames.ops import Value
from learngames.parameters import Matrix, Parameters
from learngames.player import Player

type Feedback = Literal["payoff", "forgone", "values"]
type TableKind = Literal["per action", "per row", "per pair", "last action"]

_LEAST_IN_FLOAT32 = 1e-15
_TAKEN_NAMES = {
    "values",
    "period",
    "outcome",
    "streams",
    "finished",
    "updated",
    "faults",
    "order",
    "scale",
}

type Uniforms = Callable[[], NDArray[np.float64]]
"""Gives an array (runs, observations, actions) of random numbers in (0, 1)."""


class Rule(Parameters):
    """A learner keeps one value for each observation and action. A rule is two functions of a row.

    A subclass declares its parameters as fields and gives `weight` and `update`, written with
    arithmetic and `learngames.ops`. They are traced once and compiled into every engine. In them,
    `if` may test a parameter that is not a float, or whether a float parameter is zero.
    """

    name: ClassVar[str]
    version: ClassVar[int] = 0  # rises when the same parameters and seed would give other results
    float_type: ClassVar[type[np.floating[Any]]] = np.float64
    feedback: ClassVar[Feedback] = "payoff"
    """What the rule learns from: its own payoff; also the payoffs of the actions it did not take;
    or each action's expected payoff, which the runner puts in place of the values."""
    looks_ahead: ClassVar[bool] = False
    """Whether `update` reads ``outcome.next_values``, which it weights by its `discount`."""
    keeps: ClassVar[Mapping[str, TableKind]] = {}
    """The tables that the rule keeps beside its values: the kind of each, by name."""
    _hooks = ("decay_rate", "foresight", "settles")

    @classmethod
    @override
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if problem := _misdeclared(cls):
            raise InputError(f"{cls.__name__}: {problem}")

    def weight(self, values: Value, period: Value, *args: Any, **tables: Any) -> Value:
        """Weights in proportion to which the actions are chosen. The first period is 1.

        It also gets those of the tables in `keeps` that it names as arguments.
        """
        raise NotImplementedError

    def update(self, values: Value, outcome: Outcome, *args: Any, **tables: Any) -> Value:
        """The new values of a row at which the player moved.

        A rule that `keeps` tables gets those that it names as arguments, and returns a dict of what
        changes, with the values under "values".
        """
        raise NotImplementedError

    def rest(self, values: Value, rounds: Value) -> Value:
        """The values of a row after so many `rounds` (maybe none) without a move at it."""
        return values

    def start(self, player: Player, uniforms: Uniforms) -> Any:
        """The first values, in any shape that broadcasts to (runs, observations, actions).

        A rule that `keeps` tables may return a dict, as `update` does. The rest start at 0.
        """
        return 0.0

    def check(self, player: Player) -> None:
        """Raise `InputError` if the rule in force cannot work for this player."""

    def defaults(self, player: Player) -> dict[str, Any]:
        """The values of parameters that are left at None, such as those in units of payoff."""
        return {}

    def for_player(self, player: Player) -> Self:
        """The rule in force: with each default that depends on the game filled in."""
        unset = [name for name, value in self.settings().items() if value is None]
        defaults = self.defaults(player) if unset else {}
        filled = {name: defaults[name] for name in unset if name in defaults}
        return self.replace(**filled) if filled else self

    def for_runs(self, runs: range) -> Self:
        """The rule that these runs follow, if it holds something for each run."""
        return self

    def dtype(self, player: Player) -> np.dtype[Any]:
        """The type of the numbers that the rule keeps: float64 if payoffs are huge or tiny."""
        sizes = player.payoff_scale(), player.payoff_scale(from_zero=True)
        extreme = min(sizes) < _LEAST_IN_FLOAT32 or max(sizes) > 1 / _LEAST_IN_FLOAT32
        return np.dtype(np.float64 if extreme else self.float_type)

    def key_for(self, player: Player) -> Hashable:
        """Equal for rules in force that can share compiled code, in games that can."""
        return self.kernel_key(), self.dtype(player), self.foresight > 0

    @classmethod
    def replies(cls) -> bool:
        """Whether it replies to the other player's policy, instead of learning from play."""
        return cls.feedback == "values"

    @property
    def foresight(self) -> float:
        """Its discount of the next round's payoff, or 0 if it does not look ahead."""
        return float(self.settings()["discount"]) if self.looks_ahead else 0.0

    @property
    def decay_rate(self) -> float:
        """The share of exploration that is lost in a period, if known: by default, `decay`."""
        decay = getattr(self, "decay", 0.0)
        return float(decay) if isinstance(decay, int | float) else 0.0

    @property
    def settles(self) -> bool:
        """Whether exploration dies out on a schedule, so that the stopping rule makes sense."""
        return False


def in_force(rule: Rule, player: Player) -> Rule:
    """The rule with its defaults filled in, once it is known to work for this player."""
    rule = rule.for_player(player)
    if rule.looks_ahead and rule.foresight and player.stateless:
        raise InputError(
            f"{type(rule).__name__}: discount has no meaning in a game without a state, as "
            f"nothing that {player.name} does bears on the next round; give the game memory=1, or "
            "set discount=0"
        )
    rule.check(player)
    return rule


def given_table(
    name: str, table: Matrix | tuple[float, ...], player: Player
) -> NDArray[np.float64]:
    """The table that parameter `name` holds, checked against the player. One row serves for all."""
    rows: Any = table if table and isinstance(table[0], tuple) else (table,)
    if len(rows) not in (1, player.observations) or any(len(row) != player.actions for row in rows):
        raise InputError(f"{name} should be a table of shape {player.shape} for {player.name}")
    return np.broadcast_to(rows, player.shape)


def _misdeclared(rule: type[Rule]) -> str | None:
    feedbacks, kinds = get_args(Feedback.__value__), get_args(TableKind.__value__)
    if rule.feedback not in feedbacks:
        return unknown("feedback", rule.feedback, feedbacks)
    if rule.float_type not in (np.float32, np.float64, float):
        return "float_type should be np.float32 or np.float64"
    if rule.looks_ahead and {"discount", "foresight"}.isdisjoint(rule.model_fields):
        return "a rule that looks ahead needs a parameter `discount`, by which it is scored"
    if not isinstance(rule.keeps, Mapping):
        return 'keeps should map names to kinds, as in {"counts": "per action"}'
    for name, kind in rule.keeps.items():
        if kind not in kinds:
            return unknown("kind of table", kind, kinds)
        if name in _TAKEN_NAMES or not str(name).isidentifier():
            return f"a table cannot be called {name!r}"
    return None
