"""The contract that every learning rule keeps."""

from collections.abc import Callable
from typing import Any, ClassVar, Literal, Self, get_args

import numpy as np
from numpy.typing import NDArray

from learngames.agents.tracing.outcome import Outcome
from learngames.errors import InputError, unknown
from learngames.ops import Value
from learngames.parameters import Matrix, Parameters
from learngames.player import Player

Feedback = Literal["payoff", "forgone", "values"]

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

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if cls.feedback not in get_args(Feedback):
            raise InputError(
                f"{cls.__name__}: {unknown('feedback', cls.feedback, get_args(Feedback))}"
            )
        if cls.float_type not in (np.float32, np.float64, float):
            raise InputError(f"{cls.__name__}: float_type should be np.float32 or np.float64")

    def weight(self, values: Value, period: Value) -> Value:
        """Weights in proportion to which the actions are chosen. The first period is 1."""
        raise NotImplementedError

    def update(self, values: Value, outcome: Outcome) -> Value:
        """The new values of a row at which the player moved."""
        raise NotImplementedError

    def rest(self, values: Value, rounds: Value) -> Value:
        """The values of a row after so many `rounds` (maybe none) without a move at it."""
        return values

    def start(self, player: Player, uniforms: Uniforms) -> NDArray[np.float64] | float:
        """The first values, in any shape that broadcasts to (runs, observations, actions)."""
        return 0.0

    def check(self, player: Player) -> None:
        """Raise `InputError` if the rule cannot work for this player."""

    def for_player(self, player: Player) -> Self:
        """The rule in force: with each default that depends on the game filled in."""
        return self

    @property
    def decay_rate(self) -> float:
        """The share of exploration that is lost in a period, if known: by default, `decay`."""
        return float(getattr(self, "decay", 0.0))

    @property
    def settles(self) -> bool:
        """Whether exploration dies out on a schedule, so that the stopping rule makes sense."""
        return False


def given_table(
    name: str, table: Matrix | tuple[float, ...], player: Player
) -> NDArray[np.float64]:
    """The table that parameter `name` holds, checked against the player. One row serves for all."""
    rows: Any = table if table and isinstance(table[0], tuple) else (table,)
    if len(rows) not in (1, player.observations) or any(len(row) != player.actions for row in rows):
        raise InputError(f"{name} should be a table of shape {player.shape} for {player.name}")
    return np.broadcast_to(rows, player.shape)
