"""All that a learner knows of its place in a game."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Player:
    """Games describe their players this way; build one yourself to use an agent elsewhere.

    Attributes
    ----------
    name
        Such as ``"sender_0"``. It also names the player's random stream.
    observations, actions
        The shape of its policy table.
    payoffs
        Its lowest and highest payoff.
    game_payoffs
        The lowest and highest payoff of any player: the range that ``rescale`` maps onto [0, 1].
    initial_range
        The interval in which initial Q-values lie, from a baseline payoff to the highest.
    grid
        The shape of the grid on which its actions are ordered, or None if they have no order.
    random_play_values
        Gives each action's expected payoff when all others play at random.
    published_setting
        The study whose parameter values are the defaults of its rules in this game, if any.
    """

    name: str
    observations: int
    actions: int
    payoffs: tuple[float, float] = (0.0, 1.0)
    game_payoffs: tuple[float, float] = (0.0, 1.0)
    initial_range: tuple[float, float] = (0.0, 1.0)
    grid: tuple[int, ...] | None = None
    random_play_values: Callable[[], NDArray[np.float64]] | None = field(
        default=None, compare=False, repr=False
    )
    published_setting: str | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return self.observations, self.actions
