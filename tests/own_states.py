"""Games with a state of their own, as a user would write them."""

import numpy as np

import learngames as lg
from learngames.ops import minimum, where

DILEMMA = np.array([[3.0, 0.0], [5.0, 1.0]])
TIT_FOR_TAT = np.eye(2)[[0, 1, 0, 1]]
GRIM = np.eye(2)[[0, 1, 1, 1]]


def dilemma(unit=1.0, memory=1):
    return lg.MatrixGame(unit * DILEMMA, unit * DILEMMA.T, memory=memory)


class Fishery(lg.Game):
    """Two unlike boats share a stock that grows by chance, unless it is gone."""

    capacity: int = 4
    growth: float = 0.6

    @property
    def own_states(self):
        return self.capacity + 1

    @property
    def roles(self):
        return {"trawler": lg.Role(self.own_states, 3), "skiff": lg.Role(self.own_states, 2)}

    @property
    def lotteries(self):
        return {"growth": [1 - self.growth, self.growth]}

    def play(self, members, state):
        first = minimum((yield lg.Choice(0, sees=state)), state)
        second = minimum((yield lg.Choice(1, sees=state)), state - first)
        left = state - first - second
        growth = yield lg.Chance("growth")
        return (first, 1.5 * second), where(left > 0, minimum(left + growth, self.capacity), 0)

    def state_measures(self, states):
        return {"stock": states}
