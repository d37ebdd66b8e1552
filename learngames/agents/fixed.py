"""A policy that does not learn."""

import numpy as np
from numpy.typing import NDArray

from learngames.agents.rule import Rule, Uniforms, given_table
from learngames.agents.tracing.outcome import Outcome
from learngames.errors import InputError
from learngames.ops import Value
from learngames.parameters import Matrix
from learngames.player import Player


class FixedPolicy(Rule):
    """Play by a `table` of probabilities, with a row for each observation."""

    name = "fixed"

    table: Matrix | tuple[float, ...]

    def weight(self, values: Value, period: Value) -> Value:
        return values

    def update(self, values: Value, outcome: Outcome) -> Value:
        return values

    def start(self, player: Player, uniforms: Uniforms) -> NDArray[np.float64]:
        return given_table("table", self.table, player)

    def check(self, player: Player) -> None:
        table = given_table("table", self.table, player)
        if table.min() < 0 or not np.allclose(table.sum(axis=1), 1, rtol=0, atol=1e-5):
            raise InputError(
                f"each row of {player.name}'s table should be probabilities that sum to 1"
            )

    @property
    def settles(self) -> bool:
        return True
