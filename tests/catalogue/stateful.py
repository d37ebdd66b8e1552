"""A user's game with a state of its own, and chance before and after the moves."""

from functools import cached_property

import numpy as np

import learngames as lg
from learngames.ops import maximum, minimum


class Pond(lg.Game):
    """Fishers take one fish or none. The price is drawn first, and the pond may regrow by two."""

    @property
    def own_states(self):
        return 4

    @cached_property
    def roles(self):
        return {"fisher": lg.Role(observations=4, actions=2, seats=2)}

    @cached_property
    def lotteries(self):
        return {"regrowth": np.array([0.4, 0.6])}

    def play(self, members, state):
        price = 100 + 50 * (yield lg.Pick("price", 3))
        second = yield lg.Choice(1, sees=state)
        first = yield lg.Choice(0, sees=state)
        grows = yield lg.Chance("regrowth")
        left = maximum(state - first - second, 0)
        return (first * state * price, second * state * price), minimum(left + 2 * grows, 3)
