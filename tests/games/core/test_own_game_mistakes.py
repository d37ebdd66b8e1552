from functools import cached_property

import pytest

import learngames as lg


class Toss(lg.Game):
    @cached_property
    def roles(self):
        return {"caller": lg.Role(2, 2), "other": lg.Role(1, 2)}

    @cached_property
    def lotteries(self):
        return {"coin": [0.25, 0.75]}

    def play(self, members):
        coin = yield lg.Chance("coin")
        call = yield lg.Choice(0)
        yield lg.Choice(1)
        return 1.0 * (call == coin), 0.0


class Unfair(Toss):
    @cached_property
    def lotteries(self):
        return {"coin": [0.5, 0.6]}


class Misnamed(Toss):
    def play(self, members):
        return (yield lg.Chance("coins")), 0.0


class OnePayoff(Toss):
    def play(self, members):
        return (yield lg.Choice(0))


class SameObservation(Toss):
    def play(self, members):
        return (yield lg.Choice(0)), (yield lg.Choice(0))


class Forgetful(Toss):
    def play(self, members):
        return (yield lg.Choice(0)), (yield lg.Choice(0, sees=1))


def test_a_lottery_may_be_a_list():
    result = lg.simulate(Toss(), {"caller": [0, 1], "other": [1, 0]}, periods=1)
    assert result.table.payoff_caller.tolist() == [0.75]


@pytest.mark.parametrize(
    ("game", "message"),
    [
        (Unfair, "'coin' should have probabilities that sum to 1"),
        (Misnamed, "did you mean 'coin'"),
        (OnePayoff, "a payoff for each of its 2 seats"),
        (SameObservation, "caller forgets its own moves"),
        (Forgetful, "caller forgets its own moves"),
    ],
)
def test_a_mistake_is_named(game, message):
    with pytest.raises(ValueError, match=message):
        lg.simulate(game(), lg.SoftmaxQ(), periods=1)
