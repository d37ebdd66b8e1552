"""A game's `play` means what its Python says, or its mistake is named with the line."""

import itertools
import math
import random

import numpy as np
import pytest

import learngames as lg
from learngames.games.core.moves import play_out
from learngames.ops import exp, largest, log, maximum, sqrt, total, where

GENERATOR = np.random.default_rng(0)
BONUS = 0


class Pair(lg.Game):
    power: float = 2.0
    zero: float = 0.0
    flag: bool = True
    costs: tuple[float, ...] = (0.5, 1.5, 4.0)

    @property
    def roles(self):
        return {"row": lg.Role(1, 3), "column": lg.Role(2, 3)}

    @lg.table
    def pairs(self):
        return np.arange(18).reshape(3, 3, 2)

    @lg.table
    def allowed(self):
        return [True, False, True]

    def play(self, members):
        a = yield lg.Choice(0)
        b = yield lg.Choice(1)
        return self.pay(a, b), 0


def paying(formula, **parameters):
    class Mine(Pair):
        pay = formula

    return Mine(**parameters)


def payoffs(game, *answers, members=(0, 0)):
    entries = iter(answers)
    return play_out(game.match(members), lambda move: next(entries)).payoffs


MEANINGS = {
    "a parameter in any Python": (
        lambda g, a, b: a * math.gamma(g.power + 2) if g.power > 1.5 else b,
        lambda a, b: 6 * a,
    ),
    "identity of a parameter": (lambda g, a, b: a if g.flag is True else b, lambda a, b: a),
    "not of a parameter": (lambda g, a, b: where(~g.flag | ~(g.power > 1), a, b), lambda a, b: b),
    "a guarded parameter": (lambda g, a, b: where(a > 2, 1 / g.zero, b), lambda a, b: b),
    "a tuple": (lambda g, a, b: g.costs[a - b], lambda a, b: (0.5, 1.5, 4)[a - b]),
    "a table's last axis": (lambda g, a, b: sum(g.pairs[a, b]), lambda a, b: 12 * a + 4 * b + 1),
    "slices": (
        lambda g, a, b: g.pairs[1:, a][1][1] - sum(g.pairs[:, b, 0]),
        lambda a, b: 2 * a - 6 * b - 5,
    ),
    "a derived table": (
        lambda g, a, b: (g.pairs.T / g.pairs.max())[1][a][b],
        lambda a, b: (6 * b + 2 * a + 1) / 17,
    ),
    "fixed entries": (
        lambda g, a, b: g.allowed[0] + g.allowed[2] + ~g.allowed[1] + a,
        lambda a, b: 3 + a,
    ),
    "a guarded index": (
        lambda g, a, b: where(a + b < 3, g.costs[a + b], -1),
        lambda a, b: (0.5, 1.5, 4, -1, -1)[a + b],
    ),
    "a guard by &": (lambda g, a, b: (b > 0) & (a // b > 1), lambda a, b: (a, b) == (2, 1)),
    "exact powers": (
        lambda g, a, b: 3.0**a + 2 ** (20 * b) + a**0.5,
        lambda a, b: 3.0**a + 2 ** (20 * b) + math.sqrt(a),
    ),
    "lists": (
        lambda g, a, b: largest([a, b, 1]) * total([a, b]),
        lambda a, b: max(a, b, 1) * (a + b),
    ),
    "numpy": (
        lambda g, a, b: np.sign(a - b) * np.floor(np.float32(2.5) * a) + np.int8(100) * 1 * b,
        lambda a, b: ((a > b) - (a < b)) * math.floor(2.5 * a) + 100 * b,
    ),
}


@pytest.mark.parametrize(("written", "meant"), MEANINGS.values(), ids=MEANINGS)
def test_meanings(written, meant):
    game = paying(written)
    for a, b in itertools.product(range(3), repeat=2):
        assert payoffs(game, a, b)[0] == meant(a, b)


MISTAKES = [
    (lambda g, a, b: g.pairs[a * 100_000_000, b, 0], "out of range for an axis of length 3"),
    (lambda g, a, b: g.costs[-2 - a], "out of range"),
    (lambda g, a, b: g.costs[a / 1], "whole number"),
    (lambda g, a, b: [1, 2, 3][a], "@lg.table"),
    (lambda g, a, b: np.ones(3)[a], "@lg.table"),
    (lambda g, a, b: {0: 1, 1: 2, 2: 3}[a], "key of a dict"),
    (lambda g, a, b: np.ones(3) * a, "combined with ndarray"),
    (lambda g, a, b: a if b else 0, "use where"),
    (lambda g, a, b: where(~a, 1, 2), "write x == 0"),
    (lambda g, a, b: where(~(len(g.costs) == 3), a, b), "plain True or False"),
    (lambda g, a, b: a // b, "division by zero"),
    (lambda g, a, b: 0 * (a % b), "division by zero"),
    (lambda g, a, b: where(a / g.zero > 1, 1, 0), "division by zero"),
    (lambda g, a, b: where(1 / g.zero > a, 1, 0), "division by zero"),
    (lambda g, a, b: where(a > 0, a / b, 0), "division by zero"),
    (lambda g, a, b: (a - 1) ** -1, "division by zero"),
    (lambda g, a, b: (a - 1) ** 0.3 > 0, "not whole"),
    (lambda g, a, b: sqrt(a - 1), "square root of a negative"),
    (lambda g, a, b: maximum(log(a - 1), 0), "logarithm of a negative"),
    (lambda g, a, b: log(a) + b, "not finite"),
    (lambda g, a, b: exp(400 * a), "not finite"),
    (lambda g, a, b: (a + 9) ** 20, "64 bits"),
    (lambda g, a, b: a + (random.random() > 0.99999), "random numbers"),
    (lambda g, a, b: a + (np.random.rand() > 0.99999), "random numbers"),  # noqa: NPY002
    (lambda g, a, b: a + (GENERATOR.random() > 0.99999), "random numbers"),
]


@pytest.mark.parametrize(("formula", "problem"), MISTAKES)
def test_a_mistake_is_named_with_its_line(formula, problem):
    line = formula.__code__.co_firstlineno
    with pytest.raises(lg.InputError, match=rf'test_script\.py", line {line}: .*{problem}'):
        lg.GameEnv(paying(formula)).reset()


def test_a_fresh_generator_is_noticed():
    with pytest.raises(lg.InputError, match="Mine.play.*random numbers"):
        lg.GameEnv(paying(lambda g, a, b: a + np.random.default_rng().random())).reset()


@pytest.mark.parametrize(
    ("second", "problem"),
    [
        (lambda a: lg.Choice(1, sees=a), "what column sees should be from 0 to 1"),
        (lambda a: lg.Choice(1, sees=a - 1, reached=a < 2), "what column sees"),
        (lambda a: lg.Choice(1, sees=a / 2), "should be a whole number"),
        (lambda a: lg.Choice(2), "seat should be a fixed number from 0 to 1"),
        (lambda a: lg.Choice(a % 2), "seat should be a fixed number"),
        (lambda a: lg.Pick("lot", a), "count of a Pick should be from 1"),
        (lambda a: a, "should yield Choice"),
    ],
)
def test_a_bad_move_is_named_with_its_line(second, problem):
    class Mine(Pair):
        def play(self, members):
            a = yield lg.Choice(0)
            return a, (yield second(a))

    line = Mine.play.__code__.co_firstlineno + 2
    with pytest.raises(lg.InputError, match=f"line {line}: .*{problem}"):
        lg.GameEnv(Mine()).reset()


def test_what_is_not_seen_may_be_out_of_range():
    class Mine(Pair):
        def play(self, members):
            a = yield lg.Choice(0)
            return a, (yield lg.Choice(1, sees=a - 1, reached=a))

    scores = lg.score(Mine(), {"row": [0.5, 0, 0.5], "column": [[1, 0, 0], [0, 0, 1]]})
    assert scores.payoff_column == 1


@pytest.mark.parametrize(
    ("result", "problem"),
    [
        (lambda a, state: ([a, a], state + a), "the next state should be from 0 to 1"),
        (lambda a, state: (a, a), r"should return \(payoffs, next_state\)"),
        (lambda a, state: ([a], state), "a payoff for each of its 2 seats"),
    ],
)
def test_a_bad_end_with_a_state(result, problem):
    class Mine(lg.Game):
        own_states = property(lambda self: 2)
        roles = property(lambda self: {"firm": lg.Role(2, 2, seats=2)})

        def play(self, members, state):
            a = yield lg.Choice(0, state)
            yield lg.Choice(1, state)
            return result(a, state)

    with pytest.raises(lg.InputError, match=f"test_script.py.*{problem}"):
        lg.GameEnv(Mine()).reset()


def crowd(formula, seats=10):
    class Crowd(lg.Game):
        roles = property(lambda self: {"player": lg.Role(1, 10, seats=seats)})
        prizes = lg.table(lambda self: np.arange(90.0) ** 2)

        def play(self, members):
            actions = yield from lg.all_choose(seats)
            return [formula(self, actions, seat) for seat in range(seats)]

    return Crowd()


def test_a_game_too_large_to_search_reports_its_mistake_when_it_happens():
    game = crowd(
        lambda g, x, seat: g.prizes[sum(x) + (x[0] > x[1] + 8) * x[2] // 10 ** x[3]] if seat else 0
    )
    env = lg.GameEnv(game)
    env.reset(seed=0)
    for action in [8] * 10:
        env.step(action)
    assert env.rewards["player_1"] == 80**2
    env.reset()
    for action in [9] * 9:
        env.step(action)
    with pytest.raises(lg.InputError, match="test_script.py.*out of range"):
        env.step(9)
    envs = lg.gym_vector_env(game, "player", np.eye(10)[9], 3)
    envs.reset(seed=0)
    with pytest.raises(lg.InputError, match="test_script.py.*out of range"):
        envs.step([0, 9, 0])


@pytest.mark.parametrize(
    ("formula", "anonymous", "symmetric"),
    [
        (lambda g, x, k: 9 - x[k] + 0.3 * sum(x), True, True),
        (lambda g, x, k: g.prizes[sum(x[:k] + x[k + 1 :])] * x[k], True, True),
        (lambda g, x, k: where(sum(x) > 0, x[k] / sum(x), 0.25), True, True),
        (lambda g, x, k: (x[k] == largest(x)) / sum(y == largest(x) for y in x[::-1]), True, True),
        (lambda g, x, k: math.prod(y + 0.5 for y in x) - sum(abs(y - x[k]) for y in x), True, True),
        (lambda g, x, k: x[k] * (k + 1) - sum(x), True, False),
        (lambda g, x, k: x[k] * x[k - 1], False, False),
        (lambda g, x, k: sum(x[:k]), False, False),
        (lambda g, x, k: x[0] + x[1] + 1.0000001 * x[2] + x[3], False, False),
        (lambda g, x, k: largest(x[:2]) + largest(x[2:]), False, False),
        (
            lambda g, x, k: g.prizes[x[0]] + g.prizes[::-1][x[1]] + g.prizes[x[2]] + g.prizes[x[3]],
            False,
            False,
        ),
    ],
)
def test_symmetry_is_proved_only_where_it_holds(formula, anonymous, symmetric):
    script = crowd(formula, seats=4).script
    assert (script.anonymous, script.symmetric) == (anonymous, symmetric)


def test_members_matter_only_in_a_population():
    class Mine(Pair):
        def play(self, members):
            return self.costs[members[1]] * (yield lg.Choice(0)), (yield lg.Choice(1))

    assert Mine().script.member_seats == set()
    assert Mine(population=3).script.member_seats == {1}
    assert payoffs(Mine(population=3), 2, 0, members=(0, 2))[0] == 8
    with pytest.raises(lg.InputError, match="out of range"):
        payoffs(Mine(population=4), 2, 0, members=(0, 3))


def test_the_key_holds_the_types_and_shapes_of_tables_but_no_floats():
    class Mine(Pair):
        @lg.table
        def prizes(self):
            return (
                np.arange(3 + self.flag)
                if self.power == 2
                else np.arange(3 + self.flag) / self.power
            )

        def pay(self, a, b):
            return self.prizes[a] + self.power

    key = Mine(power=3).script.key
    assert key == Mine(power=-7.5).script.key
    assert key != Mine(power=2).script.key
    assert key != Mine(power=3, flag=False).script.key


def test_a_changed_global_counts_at_once(monkeypatch):
    game, policies = paying(lambda g, a, b: a + BONUS), {"row": [0, 1, 0], "column": [1, 0, 0]}
    assert lg.score(game, policies).payoff_row == 1
    monkeypatch.setitem(globals(), "BONUS", 2)
    assert lg.score(game, policies).payoff_row == 3
