"""Rules as a user would write them, beside the built-in ones.

Times are for one period of a run. They include tracing the user's rule, which each call does anew.
"""

from functools import partial

from timing import compare

import learngames as lg
from learngames.ops import exp, where


class MyQ(lg.Rule):
    """Softmax Q in the plainest words, with a bare exponential and the default float64."""

    rate: float = 0.1
    temperature: float = 0.1
    decay: float = 5e-6

    def weight(self, values, period):
        return exp(values / (self.temperature * exp(-self.decay * (period - 1))))

    def update(self, values, outcome):
        return where(outcome.played, values + self.rate * (outcome.payoff - values), values)


class MyNarrowQ(MyQ):
    float_type = lg.SoftmaxQ.float_type


class MyReinforcement(lg.Rule):
    def start(self, player, uniforms):
        return 1.0

    def weight(self, values, period):
        return values

    def update(self, values, outcome):
        return values + outcome.played * outcome.payoff


def simulate(game: lg.Game, rule: lg.Rule, runs: int = 256, periods: int = 500_000) -> float:
    lg.simulate(game, rule, runs=runs, periods=periods, workers=1)
    return runs * periods


if __name__ == "__main__":
    talk, ultimatum = partial(simulate, lg.CheapTalk()), partial(simulate, lg.Ultimatum())
    for label, play, own, built_in in [
        ("Own Q-learning in float32, against SoftmaxQ", talk, MyNarrowQ(), lg.SoftmaxQ()),
        ("Own Q-learning in float64, against SoftmaxQ", talk, MyQ(), lg.SoftmaxQ()),
        ("Own reinforcement, against ErevRoth", ultimatum, MyReinforcement(), lg.ErevRoth()),
    ]:
        compare(label, partial(play, own), partial(play, built_in))
