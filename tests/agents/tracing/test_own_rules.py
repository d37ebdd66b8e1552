"""Rules written in a user's own script."""

import os
import random
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import learngames as lg

SCRIPT = """\
import math
import numpy as np
import learngames as lg
from learngames.ops import exp, where

BONUS = 0.0

def sharpen(values):
    return 5 * values

class Mine(lg.Rule):
    rate: float = 0.5

    def weight(self, values, period):
        return exp(sharpen(values))

    def update(self, values, outcome):
        return where(outcome.played, values + self.rate * (outcome.payoff + BONUS - values), values)

if __name__ == "__main__":
    game = lg.MatrixGame([[1], [1]], [[0], [0]])
    print(lg.simulate(game, Mine(), periods=1, lanes=1).policies["row"].max())
"""
GAME = lg.MatrixGame([[1], [1]], [[0], [0]])
WEIGHT = "return exp(sharpen(values))"
UPDATE = SCRIPT.splitlines()[17].strip()


def load(folder, old="", new=""):
    assert old in SCRIPT
    (path := folder / "mine.py").write_text(SCRIPT.replace(old, new))
    return runpy.run_path(str(path))


def logistic(x):
    """The played row's probability after one round, if its exponent leads by `x`."""
    return pytest.approx(1 / (1 + np.exp(-x)))


def after_one_round(rule, engine="kernel"):
    return lg.simulate(GAME, rule, periods=1, lanes=1, engine=engine).policies["row"].max()


def test_it_runs_on_both_engines_and_in_sweeps(tmp_path):
    rule, game, options = load(tmp_path)["Mine"], lg.CheapTalk(n_states=2), {"periods": 50}
    kernel = lg.simulate(game, rule(rate=0.2), runs=2, **options)
    env = lg.simulate(game, rule(rate=0.2), runs=2, engine="env", **options)
    pd.testing.assert_frame_equal(kernel.table, env.table, check_exact=True)
    over = {"agents.rate": [0.2, 0.4]}
    swept = lg.sweep(game, rule(), over=over, out=tmp_path / "out", runs=2, **options).table
    assert swept.payoff_sender[:2].tolist() == kernel.table.payoff_sender.tolist()
    assert swept.payoff_sender[2:].tolist() != kernel.table.payoff_sender.tolist()

    edited = load(tmp_path, "BONUS = 0.0", "BONUS = 0.1")["Mine"]
    with pytest.raises(lg.InputError, match="Mine has changed"):
        lg.sweep(game, edited(), over=over, out=tmp_path / "out", runs=2, **options)


def test_an_edited_script_never_runs_stale_code(tmp_path):
    path, printed = tmp_path / "mine.py", []
    for text in (SCRIPT, SCRIPT.replace("5 * values", "3 * values")):
        path.write_text(text)
        os.utime(path, (0, 0))  # the same size and time, which fools a cache that trusts them
        printed.append(float(subprocess.check_output([sys.executable, path])))
    assert printed == [logistic(5 * 0.5), logistic(3 * 0.5)]


@pytest.mark.parametrize("engine", ["kernel", "env"])
def test_changed_globals_and_helpers_count_at_once(engine, tmp_path):
    rule = load(tmp_path)["Mine"]()
    assert after_one_round(rule, engine) == logistic(5 * 0.5)
    rule.weight.__globals__["BONUS"] = 0.2
    assert after_one_round(rule, engine) == logistic(5 * 0.6)
    rule.weight.__globals__["sharpen"] = lambda values: values
    assert after_one_round(rule, engine) == logistic(0.6)


def test_another_threads_random_numbers_are_not_blamed_on_the_rule(tmp_path):
    draws = []

    class Disturbed(lg.SoftmaxQ):
        def weight(self, values, period):
            if draws:
                with ThreadPoolExecutor(1) as other:
                    other.submit(draws.pop()).result()
            return super().weight(values, period)

    def run(runs):
        game = lg.CheapTalk(n_messages=40)
        return lg.sweep(game, Disturbed(), periods=5, out=tmp_path, progress=False, runs=runs)

    calm = run(1).table
    # The folder would be refused if the disturbance changed the traced code.
    draws += [random.random] * 3
    pd.testing.assert_frame_equal(run(2).table[:1], calm)
    assert not draws


def test_numpy_functions_work(tmp_path):
    softmax = "return np.exp(5 * (values - np.max(values))) / np.sum(np.exp(values))"
    assert after_one_round(load(tmp_path, WEIGHT, softmax)["Mine"]()) == logistic(5 * 0.5)


@pytest.mark.parametrize("engine", ["kernel", "env"])
@pytest.mark.parametrize(
    ("old", "new", "line", "hint"),
    [
        (UPDATE, "return values if outcome.payoff > 0 else -values", 18, "use where"),
        (UPDATE, "return values + max(outcome.payoff, 0)", 18, "maximum"),
        (UPDATE, "return values + self.rat", 18, "'rat'"),
        (UPDATE, "return values + outcome.reward", 18, "'reward'"),
        (UPDATE, "return values + outcome.forgone", 18, 'feedback = "forgone"'),
        (UPDATE, "return values[0]", 18, "cannot be indexed"),
        (UPDATE, "values + outcome.payoff", 17, "should return"),
        (WEIGHT, "return math.exp(values)", 15, "learngames.ops"),
        (WEIGHT, "return np.argmax(values)", 15, "numpy.argmax"),
        (WEIGHT, "return exp(values) / sum(values)", 15, "total"),
        (WEIGHT, "return exp(values + np.random.rand())", 15, "cannot draw random numbers"),
        (WEIGHT, "return (period - 1.5) * exp(values)", 14, "in every period"),
        ("5 * values", "5 * valeus", 9, "valeus"),
    ],
)
def test_a_mistake_is_pointed_at(old, new, line, hint, engine, tmp_path):
    with pytest.raises(lg.InputError, match=rf'mine\.py", line {line}: .*{hint}'):
        after_one_round(load(tmp_path, old, new)["Mine"](), engine)


def test_weights_that_are_negative_for_a_while_are_refused(tmp_path):
    rule = load(tmp_path, WEIGHT, "return where(period == 2, -1.0, 1.0) + 0 * values")["Mine"]()

    def step_thrice(env, action):
        for _ in range(3):
            env.reset()
            env.step(action)

    for play in (
        lambda: lg.simulate(GAME, rule, periods=3, lanes=1),
        lambda: lg.simulate(GAME, rule, periods=3, engine="env"),
        lambda: step_thrice(lg.gym_env(GAME, "column", rule), 0),
        lambda: step_thrice(lg.gym_vector_env(GAME, "column", rule, 2), [0, 0]),
    ):
        with pytest.raises(lg.InputError, match=r"Mine\.weight.*none negative"):
            play()
