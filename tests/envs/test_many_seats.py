"""Games of many seats, and games too large to score or to check ahead."""

from functools import cached_property

import numpy as np
import pytest

import learngames as lg

SEATS = 12


class Ring(lg.Game):
    """Each earns its own number less its neighbour's: 10**12 outcomes, and no symmetry to use."""

    @cached_property
    def roles(self):
        return {"player": lg.Role(1, 10, seats=SEATS)}

    def play(self, members):
        numbers = yield from lg.all_choose(SEATS)
        return [(seat + 1) * numbers[seat] - numbers[seat - 1] for seat in range(SEATS)]


class Relay(lg.Game):
    """Each adds to a total that it sees. The table is too short for the highest total."""

    @cached_property
    def roles(self):
        return {"runner": lg.Role(64, 10, seats=7)}

    @lg.table
    def prizes(self):
        return np.arange(63.0) ** 2

    def play(self, members):
        total = 0
        for seat in range(7):
            total = total + (yield lg.Choice(seat, sees=total))
        return [self.prizes[total]] * 7


def test_a_game_too_large_to_score_runs_in_every_environment():
    numbers = np.arange(SEATS) * 7 % 10
    expected = (np.arange(1, SEATS + 1) * numbers - np.roll(numbers, 1)).tolist()
    parallel, aec = lg.ParallelGameEnv(Ring()), lg.GameEnv(Ring())
    parallel.reset()
    assert [
        *parallel.step(dict(zip(parallel.agents, numbers, strict=True)))[1].values()
    ] == expected
    aec.reset()
    for number in numbers:
        aec.step(number)
    assert [*aec.rewards.values()] == expected

    tables = np.eye(10)[numbers, None]
    single = lg.gym_env(Ring(), "player", tables, member=5)
    vector = lg.gym_vector_env(Ring(), "player", tables, 2, member=5)
    single.reset()
    vector.reset()
    assert single.step(numbers[5])[1] == expected[5]
    assert vector.step([numbers[5], 0])[1].tolist() == [expected[5], -numbers[4]]


def test_paused_copies_keep_within_the_games_tables():
    envs = lg.gym_vector_env(Relay(), "runner", np.eye(10)[9], 3, member=3)
    assert envs.reset()[0].tolist() == [27] * 3
    assert envs.step([0, 4, 8])[1].tolist() == [54**2, 58**2, 62**2]
    with pytest.raises(lg.InputError, match=r"(?s)test_many_seats.py.*self.prizes\[total\]"):
        envs.step([0, 9, 0])
