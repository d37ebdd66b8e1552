"""A policy that does not learn."""

from typing import override

import numpy as np
from numpy.typing import NDArray

from learngames.agents.core.unchanging import Unchanging
from learngames.agents.outside.policy_table import one_policy_table
from learngames.agents.rule import Uniforms, given_table
from learngames.parameters import Matrix
from learngames.player import Player


class FixedPolicy(Unchanging):
    """Play by a `table` of probabilities, with a row for each observation.

    Parameters
    ----------
    table
        The probabilities. One row serves for all observations.
    """

    name = "fixed"

    table: Matrix | tuple[float, ...]

    @override
    def start(self, player: Player, uniforms: Uniforms) -> NDArray[np.float64]:
        return given_table("table", self.table, player)

    @override
    def check(self, player: Player) -> None:
        one_policy_table(self.table, player.shape, player.name)
