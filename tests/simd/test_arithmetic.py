"""Traced arithmetic against NumPy."""

import numpy as np
import pytest
import scipy.special

import learngames as lg
from learngames import ops
from learngames.agents.tracing.calls import trace_row
from learngames.simd.compiler import Executable
from learngames.simd.lanes import F32, F64
from learngames.simd.program import Program
from learngames.simd.streams import advance, first_states, uniforms
from learngames.simd.tables import Table


def traced(function, rows, dtype):
    """Apply a function of a row to each row, in compiled code."""
    rows = np.asarray(rows, dtype)
    program = Program(width=1)
    given, result = (Table(program, name, dtype, 1, rows.shape[1]) for name in ("in", "out"))
    with program.task(0), program.floats(dtype):
        result.store(0, function(given.fetch(0)))
    work = program.layout.blocks(len(rows))
    records = program.layout.named(work)
    records["in"][:, 0] = rows
    Executable(program).run(work)
    return records["out"][:, 0]


@pytest.mark.parametrize(("dtype", "error"), [(F32, 2.5e-7), (F64, 1e-15)])
def test_exp_and_log_are_accurate(dtype, error):
    x = np.linspace(-80, 80, 100_001).astype(dtype)[:, None]
    # Rounding the exponent alone costs |x| times the type's precision.
    allowed = error + abs(x) * np.finfo(dtype).eps
    assert (abs(traced(ops.exp, x, dtype) / np.exp(x.astype(F64)) - 1) <= allowed).all()
    y = np.exp(x)
    np.testing.assert_allclose(traced(ops.log, y, dtype), np.log(y.astype(F64)), rtol=error)


@pytest.mark.parametrize("dtype", [F32, F64])
def test_exp_and_log_at_their_limits(dtype):
    x = [[0, -1e4, -np.inf, 1e4, np.inf, np.nan]]
    np.testing.assert_equal(traced(ops.exp, x, dtype), [[1, 0, 0, np.inf, np.inf, np.nan]])
    x = [[1, 0, np.inf, -1, np.nan]]
    np.testing.assert_equal(traced(ops.log, x, dtype), [[0, -np.inf, np.inf, np.nan, np.nan]])


FORMULAS = {
    "arithmetic": lambda x: (2 - x) * x / (1 + x * x) - abs(-x) + np.float64(3) * x,
    "conditions": lambda x: ops.where((x > 0.3) & ~(x >= 0.9) | (x == 2), x, 0) + (x < 0.5) * 2.0,
    "powers": lambda x: x**2 + x**-1 + ops.pow(x, 0.58) + 2**x + ops.sqrt(x) + x**0,
    "reductions": lambda x: x / ops.total(x) - ops.largest(x) + ops.total(x > 0.5),
    "extremes": lambda x: ops.maximum(x, 0.4) * ops.minimum(0.7, x),
    "softmax": lambda x: ops.softmax(x, 3.0) + ops.log(ops.softmax(x, 3.0)),
    "mixture": lambda x: 0.9 * ops.softmax(x / 0.5) + 0.1,
    "negative bases": lambda x: (x - 0.5) ** (np.floor(x.max()) + 3) + (-2) ** np.floor(4 * x),
    "remainders": lambda x: (x - 0.5) // 0.2 + (x - 0.5) % -0.3 + 2 % x,
    "numpy": lambda x: np.where(x > 0.5, np.exp(x), np.maximum(np.log(x), -1)),
}


@pytest.mark.parametrize("size", [3, 40])
@pytest.mark.parametrize("formula", FORMULAS.values(), ids=FORMULAS)
def test_a_formula_means_the_same_traced_and_on_arrays(formula, size):
    rows = np.random.default_rng(0).uniform(0.01, 1, (50, size))
    np.testing.assert_allclose(traced(formula, rows, F64), formula(rows), rtol=1e-12, atol=1e-13)


@pytest.mark.parametrize("size", [3, 40])
def test_softmax_gives_probabilities(size):
    rows = np.random.default_rng(0).normal(size=(5, size)) + 1000
    expected = scipy.special.softmax(2 * rows, axis=1)
    np.testing.assert_allclose(traced(lambda x: 1 * ops.softmax(x, 2.0), rows, F64), expected)
    np.testing.assert_allclose(ops.softmax(rows, 2.0), expected)


def test_softmax_is_not_normalised_where_it_is_the_weight():
    class Mine(lg.SoftmaxQ):
        def weight(self, values, period):
            return ops.softmax(values)

    program = Program(width=1)
    with program.task(0):
        values = Table(program, "values", F64, 1, 3)
        values.store(0, trace_row(Mine(), "weight", values.fetch(0), 1.0))
    assert "fdiv" not in program.text()


def test_a_rule_may_branch_on_the_sign_of_a_parameter():
    class Mine(lg.Rule):
        bonus: float = 0.0

        def weight(self, values, period):
            return 1.0

        def update(self, values, outcome):
            return 0.0 if self.bonus == 0 else 1.0 if self.bonus > 0 else -1.0

    for bonus in (-0.5, 0.0, 2.0):
        agent = lg.Agent(Mine(bonus=bonus), lg.Player("me", 1, 1, payoffs=(0, 1)))
        agent.act(0)
        agent.learn(1)
        assert agent.values[0, 0] == np.sign(bonus)


def test_the_callers_subnormals_survive():
    traced(ops.exp, [[0.0]], F32)
    assert float.fromhex("0x1p-1022") * np.float64(0.5) > 0


def test_xoshiro_by_hand():
    # From (1, 2, 3, 4): the output is 1 + 4, of which the top 31 bits are kept. Then c = 3 ^ 1 = 2,
    # d = 4 ^ 2 = 6, b = 2 ^ 2, a = 1 ^ 6, c ^= 2 << 9, and d is rotated by 11.
    assert advance((1, 2, 3, 4)) == (2, (7, 0, 1026, 12288))
    assert advance((0, 0, 0, 2**31 + 1))[1][3] == 2**11 + 2**10


def test_streams_depend_on_seed_run_and_name_alone():
    np.testing.assert_equal(first_states(1, range(5, 7), "a"), first_states(1, range(9), "a")[5:7])
    np.testing.assert_equal(uniforms(1, range(5, 7), "a", 6), uniforms(1, range(9), "a", 6)[5:7])
    states = [first_states(seed, range(50), name) for seed in (0, 1) for name in ("a", "b")]
    assert len(np.unique(states)) == 4 * 50 * 4
