"""Random games mean on every path what plain Python makes of them."""

import math
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from formulas import (
    NAMES,
    OPERATIONS,
    PARAMETERS,
    PYTHONS_ERRORS,
    Formula,
    WithParameters,
    examples,
    formulas,
    reals,
    same,
)
from hypothesis import assume, example, given, reject
from hypothesis import strategies as st

import learngames as lg
from learngames.games.core.moves import play_out
from learngames.simd.compiler import Executable
from learngames.simd.lanes import F32, F64, I32
from learngames.simd.program import Program
from learngames.simd.shared import SharedArrays
from learngames.simd.tables import Table

TABLES = {
    "truths": [True, False, True],
    "wholes": [[-3, 0, 2, 5], [1, 3_000_000_000, -1, 0]],
    "floats": [[0.5, -1.25, 3.0, 0.1], [0.0, 7.0, 0.3, -2.0], [1.5, 2.5, -0.7, 9.0]],
}
LOOKUPS = {
    "bool": [("i", "self.truths[{0} % 5 - 2]"), ("i", "self.truths[{0}]")],
    "int": [
        ("bi", "self.wholes[{0}][{1} % 4]"),
        ("i", "self.wholes[0, {0} % 8 - 4]", "self.wholes[0][{0} % 8 - 4]"),
        ("f", "round({0} % 10)"),
        ("i", "(-2) ** ({0} % 5)"),
    ],
    "float": [
        ("ii", "self.floats[{0} % 3, {1} % -4]", "self.floats[{0} % 3][{1} % -4]"),
        (
            "i",
            "where(abs({0}) < 3, self.floats[{0}, 1], 0.5)",
            "self.floats[{0}][1] if abs({0}) < 3 else 0.5",
        ),
    ],
}
WITH_TABLES = {kind: LOOKUPS[kind] * 2 + OPERATIONS[kind] for kind in OPERATIONS}
CHANCES, OBSERVATIONS, ACTIONS = [0.25, 0.75], 2, 3
ALWAYS, NOTHING = same("True", "0")


class Base(lg.Game, WithParameters):
    truths = lg.table(lambda self: np.array(TABLES["truths"]))
    wholes = lg.table(lambda self: np.array(TABLES["wholes"]))
    floats = lg.table(lambda self: np.array(TABLES["floats"]))

    @property
    def roles(self):
        return {f"p{seat}": lg.Role(OBSERVATIONS, ACTIONS) for seat in range(self.seat_count)}

    @property
    def lotteries(self):
        return {"coin": CHANCES}


class Move(NamedTuple):
    seat: int | None  # None for chance
    sees: Formula = NOTHING
    reached: Formula = ALWAYS
    count: Formula | None = None  # of a Pick


class History(NamedTuple):
    answers: tuple
    chance: float
    choices: tuple  # (seat, observation, action) of each move that is reached
    payoffs: tuple = ()


def variables(moves):
    names = [f"m{number}" for number in range(moves)]
    return {
        "int": same(*names, *(f"({name} - 1)" for name in names)),
        "bool": same(*(f"({name} == 1)" for name in names)),
        "float": same(*(f"({name} * 0.7 - 0.7)" for name in names)),
    }


@st.composite
def games(draw):
    seats = draw(st.integers(2, 4))
    order, moves = draw(st.permutations([*range(seats), *[None] * draw(st.integers(0, 2))])), []

    def part(kind, default, text="{}"):
        if not moves or draw(st.booleans()):
            return default
        formula = draw(formulas(kind, variables(len(moves)), WITH_TABLES, depth=2))
        return Formula(*map(text.format, formula))

    for seat in order:
        if seat is None:
            moves.append(Move(None, count=part("int", None, "1 + {} % 3")))
        else:
            reached = part(draw(st.sampled_from(["bool", "int"])), ALWAYS)
            moves.append(Move(seat, part("int", NOTHING, "{} % 2"), reached))
    return moves, [draw(reals(variables(len(moves)), WITH_TABLES)) for _ in range(seats)]


def build(moves, payoffs):
    lines = ["def play(self, members):"]
    for number, (seat, sees, reached, count) in enumerate(moves):
        chance = f"Pick('lot', {count.written})" if count else "Chance('coin')"
        move = chance if seat is None else f"Choice({seat}, {sees.written}, {reached.written})"
        lines.append(f"m{number} = yield lg.{move}")
    lines.append(f"return [{', '.join(payoff.written for payoff in payoffs)}]")
    source = "\n    ".join(lines)
    exec(compile(source, "generated.py", "exec"), names := NAMES | {"lg": lg})

    class Generated(Base):
        play = names["play"]

        @property
        def seat_count(self):
            return len(payoffs)

    return Generated()


def plain_histories(moves, payoffs):
    """Every history, by plain Python."""

    def value(formula, history):
        answers = {f"m{number}": answer for number, answer in enumerate(history.answers)}
        return eval(
            formula.meant, {"math": math, "self": SimpleNamespace(**PARAMETERS, **TABLES)} | answers
        )

    def following(history, move):
        answers, chance, choices, _ = history
        if move.seat is None:
            count = move.count and value(move.count, history)
            chances = [1 / count] * count if count else CHANCES
            return [History((*answers, n), chance * p, choices) for n, p in enumerate(chances)]
        if not value(move.reached, history):
            return [History((*answers, 0), chance, choices)]
        made = [(move.seat, value(move.sees, history), action) for action in range(ACTIONS)]
        return [History((*answers, each[2]), chance, (*choices, each)) for each in made]

    histories = [History((), 1.0, ())]
    for move in moves:
        histories = [longer for history in histories for longer in following(history, move)]
    return [h._replace(payoffs=tuple(float(value(p, h)) for p in payoffs)) for h in histories]


def prepared(description):
    """The game and its histories; or None if Python and the library agree that it has a mistake."""
    game = build(*description)
    try:
        histories = plain_histories(*description)
    except PYTHONS_ERRORS:
        histories = None
    try:
        game.script  # noqa: B018
    except lg.InputError as error:
        if any(limit in str(error) for limit in ("64 bits", "too large to round", "never 0")):
            reject()
        if histories is not None or "generated.py" not in str(error):
            raise
        return None
    assert histories is not None, "a mistake went unnoticed"
    return game, histories


def payoffs_after(game, answers):
    entries = iter(answers)
    return play_out(game.match([0] * len(game.seats)), lambda move: next(entries)).payoffs


def on_lanes(game, answers, dtype):
    """The payoffs after these histories, from compiled code.

    An answer that is the same in all is given as an int, as an action is for forgone payoffs.
    """
    program = Program(8)
    shared = SharedArrays(program, game)
    traced = game.traced(shared, lambda source: source)
    given = Table(program, "answers", I32, len(answers))
    results = Table(program, "payoffs", dtype, len(game.seats))
    with program.task(0):
        read = [given.get(n) for n in range(len(answers))]
        entries = [
            x if np.ptp(each) else int(each[0]) for x, each in zip(read, answers, strict=True)
        ]
        for seat, payoff in enumerate(payoffs_after(traced, entries)):
            results.set(payoff, seat)
    layout, groups = program.layout, -(-answers.shape[1] // 8)
    records, work = layout.records(8 * groups), layout.blocks(groups)
    layout.fill(records, game)
    records["answers"][: answers.shape[1], :, 0] = answers.T
    for name in layout.fields:
        layout.view(work, name)[:] = records[name].reshape(layout.view(work, name).shape)
    Executable(program).run(work, shared=np.append(shared.contents(game), 0))
    return layout.view(work, "payoffs").reshape(8 * groups, -1)[: answers.shape[1]]


@examples(30)
@given(games(), st.sampled_from([F64, F32]), st.sampled_from([None, 0, -1]))
@example(([Move(0), Move(1)], same("(m0 * 2_000_000_000 - m1) % 7", "m0 * 2**31 > m1")), F64, None)
def test_ints_arrays_and_lanes_give_pythons_payoffs(description, dtype, fixed):
    if case := prepared(description):
        game, histories = case
        of_ints = np.array([payoffs_after(game, history.answers) for history in histories])
        np.testing.assert_allclose(of_ints, [history.payoffs for history in histories], rtol=1e-13)
        answers = np.array([history.answers for history in histories]).T
        of_arrays = np.broadcast_arrays(*payoffs_after(game, answers), answers[0])[:-1]
        np.testing.assert_array_equal(np.transpose(of_arrays), of_ints)
        some = slice(None) if fixed is None else answers[fixed] == answers[fixed].max()
        with np.errstate(over="ignore"):
            expected = of_ints[some].astype(dtype)
        np.testing.assert_array_equal(on_lanes(game, answers[:, some], dtype), expected)
        lows, highs = np.transpose(game.script.payoff_bounds)
        assert ((lows <= of_ints) & (of_ints <= highs)).all()


@pytest.mark.parametrize("kind", WITH_TABLES)
def test_the_bounds_of_each_operation_hold(kind):
    choices = {
        "b": same("(m0 == 1)", "(m1 > 0)", "True"),
        "i": same("(m0 - 2)", "(2 * m1 - 1)", "1"),
        "f": same("(m0 - 0.5)", "(-1.5 * m1 - 1)", "0.5"),
    }
    for operation in LOOKUPS[kind] + OPERATIONS[kind]:
        for picks in [(0, 1, 2), (1, 0, 1), (1, 2, 0)]:
            operands = [
                choices[code][pick].written for code, pick in zip(operation[0], picks, strict=False)
            ]
            formula = Formula(operation[1].format(*operands), operation[-1].format(*operands))
            if case := prepared(([Move(0), Move(1)], [formula, NOTHING])):
                (low, high), _ = case[0].script.payoff_bounds
                for history in case[1]:
                    assert low <= history.payoffs[0] <= high, formula
                    assert payoffs_after(case[0], history.answers)[0] == history.payoffs[0], formula


def is_possible(histories, choices, payoffs):
    """Whether some history has these choices, and these payoffs by seat."""
    return any(
        set(choices) <= set(history.choices)
        and all(math.isclose(history.payoffs[s], p, rel_tol=1e-13) for s, p in payoffs.items())
        for history in histories
    )


@examples(2)
@given(games())
@example(
    (
        [Move(1, reached=same("False")[0]), Move(0), Move(2, reached=same("m1 > 5")[0])],
        same("m0 + m1", "m2", "1"),
    )
)
def test_metrics_engines_and_environments_play_pythons_game(description):
    assume(case := prepared(description))
    game, histories = case
    size = np.abs([history.payoffs for history in histories]).max()
    assume(size < 1e30)
    tables = np.random.default_rng(0).dirichlet([1] * ACTIONS, (len(game.seats), OBSERVATIONS))
    policies = dict(zip(game.seats, tables, strict=True))
    chances = [h.chance * math.prod(tables[choice] for choice in h.choices) for h in histories]
    scores = lg.score(game, policies)
    assert [scores[f"payoff_{role}"] for role in game.seats] == pytest.approx(
        np.dot(chances, [history.payoffs for history in histories]), abs=1e-12 * size
    )

    options = {"runs": 4, "periods": 8, "log": range(1, 9), "workers": 1}
    kernel, env = (lg.simulate(game, lg.SoftmaxQ(), engine=e, **options) for e in ("kernel", "env"))
    pd.testing.assert_frame_equal(kernel.plays, env.plays, check_exact=True)
    pd.testing.assert_frame_equal(kernel.table, env.table, check_exact=True)
    for _, match in kernel.plays.groupby(["run", "period"]):
        seats = [game.seats.index(role) for role in match.role]
        choices = list(zip(seats, match.observation, match.action, strict=True))
        assert is_possible(histories, choices, dict(zip(seats, match.payoff, strict=True)))

    others = {role: table for role, table in policies.items() if role != "p0"}
    envs, actions = lg.gym_vector_env(game, "p0", others, 24), np.arange(24) % ACTIONS
    for seen, action, payoff in zip(
        envs.reset(seed=0)[0], actions, envs.step(actions)[1], strict=True
    ):
        assert is_possible(histories, [(0, seen, action)] * int(seen < OBSERVATIONS), {0: payoff})
