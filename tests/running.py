"""Models and comparisons that the tests of the runners share."""

import numpy as np
import pandas as pd

import learngames as lg
from learngames.ops import exp, minimum, softmax, where

PAYOFFS = np.array([[3.0, 0.0], [5.0, 1.0]])
DILEMMA = lg.MatrixGame(PAYOFFS, PAYOFFS.T)
PENNIES = lg.MatrixGame([[1, -1], [-1, 1]], [[-1, 1], [1, -1]])
QUICK = lg.SoftmaxQ(decay=5e-3)


class Pond(lg.Game):
    """Three fishers share a stock that regrows by chance."""

    price: float = 2.0

    @property
    def own_states(self):
        return 4

    @property
    def roles(self):
        return {"fisher": lg.Role(observations=4, actions=2, seats=3)}

    def play(self, members, state):
        nets = []
        for seat in range(3):
            nets.append((yield lg.Choice(seat, sees=state)))
        growth = yield lg.Pick("growth", 3)
        left = where(sum(nets) > state, 0, state - sum(nets))
        payoffs = [net * (self.price * state / (1 + sum(nets)) - 1) for net in nets]
        return payoffs, minimum(left + growth, 3)


class Counting(lg.Rule):
    """Sample means, with a table of its own."""

    decay: float = 5e-3

    keeps = {"counts": "per action"}

    def weight(self, values, period):
        return softmax(values, precision=exp(self.decay * period))

    def update(self, values, outcome, counts):
        counts = counts + outcome.played
        step = where(outcome.played, (outcome.payoff - values) / counts, 0.0)
        return {"values": values + step, "counts": counts}

    @property
    def settles(self):
        return True


def assert_same_end(first, second):
    pd.testing.assert_frame_equal(first.table, second.table, check_exact=True)
    np.testing.assert_equal(first.policies, second.policies)
    np.testing.assert_equal(first.values, second.values)


def assert_identical(first, second):
    assert_same_end(first, second)
    pd.testing.assert_frame_equal(first.curves, second.curves, check_exact=True)
    pd.testing.assert_frame_equal(first.plays, second.plays, check_exact=True)
    np.testing.assert_equal(first.history, second.history)
    np.testing.assert_equal(first.value_history, second.value_history)


def on_both_engines(game, agents, **options):
    kernel = lg.simulate(game, agents, **options)
    assert_identical(kernel, lg.simulate(game, agents, engine="env", **options))
    return kernel
