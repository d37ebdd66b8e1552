"""Choices by each model lead back to it."""

import numpy as np
import pandas as pd
import pytest

import learngames as lg

PAYOFFS = np.array([[1, 0, 4], [3, 1, 0], [0, 2, 1]])
GAME = lg.MatrixGame(PAYOFFS, PAYOFFS.T)
LOPSIDED = lg.MatrixGame([[4, 3, 1], [3, 2, 1], [0, 2, 0]], [[4, 3, 0], [3, 2, 2], [1, 1, 0]])

QUICK = {"folds": 2, "starts": 1, "workers": 1, "fixed": {"spread": 0}}

# Each model's rule, its true parameters, and the models that nest it.
CASES = {
    "rps": (
        lg.ErevRoth.rps(0.1, 10),
        {"forgetting": 0.1, "strength": 10},
        ["power-rps", "erev-roth"],
    ),
    "power-rps": (lg.PowerRPS, {"exponent": 0.5, "forgetting": 0.3, "strength": 10}, []),
    "exp-rps": (lg.ExponentialRPS, {"precision": 0.25, "forgetting": 0.2}, ["ewa"]),
    "erev-roth": (lg.ErevRoth, {"experimentation": 0.2, "forgetting": 0.2, "strength": 10}, []),
    "cross": (lg.Cross(step=0.2, rescale=True), {"step": 0.2}, []),
    "softmax-q": (
        lg.SoftmaxQ(learning_rate=0.3, temperature=1, decay=0.01, initial=[2, 2, 2]),
        {"learning_rate": 0.3, "temperature": 1, "decay": 0.01, "initial": 2},
        [],
    ),
    "fictitious-play": (lg.FictitiousPlay, {"discount": 0.8, "tremble": 0.25}, []),
    "ewa": (lg.EWA, {"retention": 0.8, "imagination": 0.5, "cumulation": 0.4, "precision": 1}, []),
}


def simulated(agents, game=GAME, subjects=100, rounds=80):
    return lg.simulate_choices(game, agents, subjects=subjects, rounds=rounds).drop(columns="role")


@pytest.mark.parametrize("model", CASES)
def test_a_learning_model_is_recovered_and_wins_on_held_out_subjects(model):
    rule, truth, nesting = CASES[model]
    choices = simulated(rule(**truth) if isinstance(rule, type) else rule)
    fits = lg.fit(choices, GAME, **QUICK)
    assert len(fits.table) == 12
    assert fits.best() in [model, *nesting]
    row = lg.fit(choices, GAME, models=model, folds=0, bootstrap=20).table.iloc[0]
    assert row.at_bound == ("spread" if model == "softmax-q" else "")
    for name, value in truth.items():
        width = row[f"{name}_high"] - row[f"{name}_low"]  # about four standard errors
        assert abs(row[name] - value) <= width + 1e-12 < 1.5 * value, name


def test_quantal_response_is_recovered():
    fits = lg.fit(simulated(lg.logit_qre(LOPSIDED, 0.8), LOPSIDED), LOPSIDED, **QUICK)
    assert fits.best() == "quantal-response"
    assert fits.table.set_index("model").precision["quantal-response"] == pytest.approx(0.8, 0.05)


def test_equilibrium_with_a_tremble_is_recovered():
    fits = lg.fit(simulated([0.8, 0.1, 0.1], LOPSIDED), LOPSIDED, **QUICK)
    assert fits.best() == "equilibrium"
    assert fits.table.set_index("model").tremble["equilibrium"] == pytest.approx(0.3, abs=0.02)


def test_nothing_predicts_random_play():
    table = lg.fit(simulated([1 / 3] * 3), GAME, **QUICK).table.set_index("model")
    assert table.bic.idxmin() == "random"
    assert table.cv_log_likelihood.max() < table.cv_log_likelihood["random"] + 3


def test_the_mean_is_best_for_subjects_with_habits_of_their_own():
    generator = np.random.default_rng(0)
    habits = generator.dirichlet(np.ones(3), 20)
    choices = simulated([1 / 3] * 3, subjects=20, rounds=200)[["subject", "round", "opponent"]]
    choices["choice"] = np.concatenate([generator.choice(3, 200, p=habit) for habit in habits])
    fits = lg.fit(choices, GAME, models=["random", "mean", "rps", "cross"], folds=0)
    assert fits.table.set_index("model").qdm.idxmin() == "mean"
    found = fits.predictions("mean").filter(like="p_")[::200]
    np.testing.assert_allclose(found, habits, atol=0.12)


def test_quadratic_deviation_recovers_too_and_each_method_wins_by_its_own_measure():
    choices = simulated(lg.ExponentialRPS(precision=0.25, forgetting=0.2))
    by_likelihood, by_qdm = (
        lg.fit(choices, models="exp-rps", method=method, folds=0).table.iloc[0]
        for method in ("likelihood", "qdm")
    )
    assert [by_qdm.precision, by_qdm.forgetting] == pytest.approx([0.25, 0.2], rel=0.15)
    assert by_qdm.qdm < by_likelihood.qdm
    assert by_qdm.log_likelihood < by_likelihood.log_likelihood


@pytest.mark.parametrize("unit", [1e-4, 1e5])
def test_the_unit_of_payoffs_does_not_matter(unit):
    choices = simulated(lg.ErevRoth(forgetting=0.1), subjects=20, rounds=40)
    models = ["rps", "power-rps", "exp-rps", "cross", "softmax-q", "ewa", "quantal-response"]
    plain, scaled = (
        lg.fit(
            choices.assign(payoff=choices.payoff * k),
            lg.MatrixGame(PAYOFFS * k, PAYOFFS.T * k),
            models=models,
            folds=0,
            starts=2,
        ).table
        for k in (1, unit)
    )
    pd.testing.assert_series_equal(plain.log_likelihood, scaled.log_likelihood, rtol=1e-6)
