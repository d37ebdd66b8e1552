"""An equilibrium, and what comes of it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from learngames.games.core.game import Game
from learngames.games.core.prospects import Policies


@dataclass(frozen=True, eq=False)
class Solution:
    """An equilibrium.

    Attributes
    ----------
    outcome
        The game's measures, named as in a result table.
    payoffs
        Each role's expected payoff.
    policies
        Each role's table (observations, actions), which `simulate` accepts in place of a rule.
    """

    outcome: dict[str, float]
    payoffs: dict[str, float]
    policies: dict[str, NDArray[np.float64]]


def solutions(game: Game, played: Policies) -> list[Solution]:
    """One for each of these profiles. A role with several members keeps its axis for them."""
    measures = game.measures(played)
    payoffs = {role: own.payoff.mean(axis=1) for role, own in game.prospects(played).items()}
    tables = {role: own[:, 0] if own.shape[1] == 1 else own for role, own in played.items()}
    return [
        Solution(
            {name: float(column[index]) for name, column in measures.items()},
            {role: float(column[index]) for role, column in payoffs.items()},
            {role: own[index] for role, own in tables.items()},
        )
        for index in range(len(played[game.seats[0]]))
    ]
