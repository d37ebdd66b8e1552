"""Random rules mean on every path what plain Python makes of them."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from formulas import (
    NAMES,
    PARAMETERS,
    PYTHONS_ERRORS,
    Formula,
    WithParameters,
    examples,
    reals,
    same,
)
from hypothesis import assume, example, given, note
from hypothesis import strategies as st

import learngames as lg

VARIABLES = {
    "bool": same("played", "(values > 0)", "(payoff < 1)"),
    "int": [
        *same("(played - (values < 1))", "(3 * played - 1)"),
        Formula("where(values > payoff, 4, -3)", "(4 if values > payoff else -3)"),
    ],
    "float": [
        *same("values", "payoff", "period"),
        Formula("(values / values.max())", "(values / 2.3)"),
    ],
}
FIRST, PAYOFFS = [-1.5, 0.0, 0.5, 2.3], [1.5, 0.0, -2.0, 0.25]
GAME = lg.MatrixGame([[payoff] for payoff in PAYOFFS], [[0]] * 4)


class Base(lg.Rule, WithParameters):
    def start(self, player, uniforms):
        return np.array(FIRST)

    def weight(self, values, period):
        return 1.0

    def update(self, values, outcome):
        return self.formula(values, outcome.played, outcome.payoff, outcome.period)


def prepared(formula):
    """The rule, and by plain Python its values after one round, for each action that is played."""
    note(written := formula.written)
    names = {"math": math, "self": SimpleNamespace(**PARAMETERS), "period": 1.0}
    try:
        expected = [
            [
                eval(
                    formula.meant,
                    names | {"values": value, "played": n == action, "payoff": payoff},
                )
                for n, value in enumerate(FIRST)
            ]
            for action, payoff in enumerate(PAYOFFS)
        ]
    except PYTHONS_ERRORS:
        assume(False)

    class Generated(Base):
        formula = eval(f"lambda self, values, played, payoff, period: {written}", dict(NAMES))

    try:
        lg.Agent(Generated(), GAME.player("row"))
    except lg.InputError as error:
        assume(
            not any(limit in str(error) for limit in ("64 bits", "so large", "needs whole numbers"))
        )
        raise
    return Generated(), np.array(expected, float)


@examples(20)
@given(reals(VARIABLES))
@example(same("((3 * played - 1) * 2_000_000_000 + (values > 0)) % 7")[0])
@example(Formula("where(payoff * 0 != 0, 1 // (payoff * 0), 0.5)", "0.5"))
def test_an_agent_learns_what_python_says(formula):
    rule, expected = prepared(formula)
    for seed in range(6):
        agent = lg.Agent(rule, GAME.player("row"), seed=seed)
        action = agent.act(0)
        agent.learn(PAYOFFS[action])
        assert agent.values[0] == pytest.approx(expected[action], rel=1e-13, abs=0)


@examples(2)
@given(reals(VARIABLES), st.sampled_from([1, 16]))
def test_both_engines_learn_what_python_says(formula, lanes):
    rule, expected = prepared(formula)
    agents, options = (
        {"row": rule, "column": [1]},
        {"runs": 16, "periods": 1, "log": [1], "workers": 1},
    )
    kernel = lg.simulate(GAME, agents, lanes=lanes, **options)
    env = lg.simulate(GAME, agents, engine="env", **options)
    np.testing.assert_array_equal(kernel.values["row"], env.values["row"])
    actions = kernel.plays.query("role == 'row'").action
    np.testing.assert_allclose(kernel.values["row"].reshape(16, -1), expected[actions], rtol=1e-13)
