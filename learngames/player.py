"""All that a learner knows of its place in a game."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

_AS_PAYOFFS = (math.nan, math.nan)
_FAR_SMALLER = 0.25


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
        By default, `payoffs`.
    initial_range
        The interval in which initial Q-values lie, from a baseline payoff to the highest.
        By default, `payoffs`.
    grid
        The shape of the grid on which its actions are ordered, or None if they have no order.
    random_play_values
        Gives each action's expected payoff when all others play at random.
    published_setting
        The study whose parameter values are the defaults of its rules in this game, if any.
    stateless
        Whether each round stands alone, so that its actions have no bearing on later payoffs.
    """

    name: str
    observations: int
    actions: int
    payoffs: tuple[float, float] = (0.0, 1.0)
    game_payoffs: tuple[float, float] = _AS_PAYOFFS
    initial_range: tuple[float, float] = _AS_PAYOFFS
    grid: tuple[int, ...] | None = None
    random_play_values: Callable[[], NDArray[np.float64]] | None = field(
        default=None, compare=False, repr=False
    )
    published_setting: str | None = None
    stateless: bool = False

    def __post_init__(self) -> None:
        for name in ("game_payoffs", "initial_range"):
            if getattr(self, name) is _AS_PAYOFFS:
                object.__setattr__(self, name, self.payoffs)

    @property
    def shape(self) -> tuple[int, int]:
        return self.observations, self.actions

    def payoff_scale(self, from_zero: bool = False) -> float:
        """The width of the payoff range, which defaults in units of payoff follow.

        It is the whole game's, unless the player's own is under a quarter of that. With
        `from_zero`, for rules to which the level of payoffs matters, a range is widened to hold 0.
        """
        own, game = (
            float(np.ptp((*payoffs, 0) if from_zero else payoffs))
            for payoffs in (self.payoffs, self.game_payoffs)
        )
        if 0 < own < _FAR_SMALLER * game:
            return own
        return max(own, game) or abs(self.payoffs[1]) or 1.0
