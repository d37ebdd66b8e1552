"""Scores against numbers worked by hand, and against agents that live through the same history."""

import math

import numpy as np
import pandas as pd
import pytest

import learngames as lg

TINY = pd.DataFrame(
    [(1, 1, "a", 2), (1, 2, "a", 0), (1, 3, "b", 4), (2, 1, "b", 1), (2, 2, "b", 1)],
    columns=["subject", "round", "choice", "payoff"],
)
PAYOFFS = np.array([[1, 0, 4], [3, 1, 0], [0, 2, 1]])
GAME = lg.MatrixGame(PAYOFFS, PAYOFFS.T)


def test_a_tiny_case_by_hand():
    fits = lg.fit(TINY, models=["random", "mean", "rps"], fixed={"forgetting": 0.5, "strength": 4})
    table = fits.table.set_index("model")
    # Propensities of subject 1: (2, 2), (3, 1), (1.5, 0.5). Of subject 2: (2, 2), (1, 2).
    chosen = {
        "rps": [1 / 2, 3 / 4, 1 / 4, 1 / 2, 2 / 3],
        "random": [1 / 2] * 5,
        "mean": [2 / 3, 2 / 3, 1 / 3, 1, 1],
    }
    for model, chances in chosen.items():
        assert table.log_likelihood[model] == pytest.approx(math.log(math.prod(chances)))
        assert table.qdm[model] == pytest.approx(sum(2 * (1 - p) ** 2 for p in chances) / 5)
    assert table.bic["mean"] == pytest.approx(2 * math.log(5) - 2 * math.log(4 / 27))
    assert table.cv_qdm.isna().to_dict() == {"random": False, "mean": True, "rps": False}
    assert fits.predictions("rps").p_a.tolist() == pytest.approx(
        [1 / 2, 3 / 4, 3 / 4, 1 / 2, 1 / 3]
    )
    own = fits.by_subject.query("model == 'rps'").log_likelihood
    assert own.tolist() == pytest.approx([math.log(3 / 32), math.log(1 / 3)])


def test_a_tremble_and_its_cross_validation_by_hand():
    dilemma = lg.MatrixGame([[3, 0], [5, 1]], [[3, 5], [0, 1]])
    choices = pd.DataFrame(
        {"subject": np.repeat([1, 2], 10), "round": [*range(10)] * 2, "opponent": 1}
    ).assign(choice=[0] + [1] * 9 + [0] * 3 + [1] * 7)
    for method in ("likelihood", "qdm"):
        row = lg.fit(choices, dilemma, models="equilibrium", method=method).table.iloc[0]
        assert row.tremble == pytest.approx(0.4, abs=1e-4)
        assert row.qdm == pytest.approx(2 * 4 / 20)
        held_out = np.log([0.3, 0.7, 0.1, 0.9]) @ [1, 9, 3, 7]
        assert row.cv_log_likelihood == pytest.approx(held_out, abs=1e-3)


@pytest.fixture(scope="module")
def ragged():
    """Histories of many lengths, with gaps, in more than one batch."""
    choices = lg.simulate_choices(GAME, lg.ErevRoth(), subjects=14, rounds=30).drop(columns="role")
    return choices.query("round <= 1 + subject ** 2 / 5 and round != 4")


def lived_probabilities(rule, player, history, payoffs):
    agent = lg.Agent(rule, player)
    for choice, opponent in zip(history.choice, history.opponent, strict=True):
        weights = agent.weights(upcoming=True)[0]
        yield weights / weights.sum()
        agent._moves[0] = choice
        agent.learn(payoffs[choice, opponent], payoffs[:, opponent])


@pytest.mark.parametrize(
    ("model", "fixed"),
    [
        ("rps", {}),
        ("power-rps", {}),
        ("exp-rps", {}),
        ("erev-roth", {}),
        ("cross", {}),
        ("softmax-q", {"temperature": 1.0, "spread": 0}),
        ("fictitious-play", {"tremble": 0.3}),
        ("ewa", {}),
    ],
)
def test_the_fitted_rule_makes_the_predictions(ragged, model, fixed):
    fits = lg.fit(ragged, GAME, models=model, folds=0, starts=1, fixed=fixed)
    expected = np.array(
        [
            row
            for _, history in ragged.groupby("subject")
            for row in lived_probabilities(fits.rule(model), GAME.player("row"), history, PAYOFFS)
        ]
    )
    tolerance = 1e-4 if model == "softmax-q" else 1e-9  # it simulates in float32
    np.testing.assert_allclose(fits.predictions(model).filter(like="p_"), expected, rtol=tolerance)
    chosen = np.eye(3)[ragged.choice]
    row = fits.table.iloc[0]
    assert row.log_likelihood == pytest.approx(np.log(expected[chosen > 0]).sum(), rel=tolerance)
    assert row.qdm == pytest.approx(((chosen - expected) ** 2).sum(1).mean(), rel=tolerance)
    assert "gaps" in str(fits)


def test_many_strategies():
    payoffs = np.random.default_rng(0).random((40, 40))
    game, rule = lg.MatrixGame(payoffs, payoffs.T), lg.EWA()
    choices = lg.simulate_choices(game, rule, subjects=2, rounds=60).query("role == 'row'")
    predicted = lg.fit(choices, game, models=rule).predictions("ewa").filter(like="p_")
    expected = list(lived_probabilities(rule, game.player("row"), choices, payoffs))
    np.testing.assert_allclose(predicted, expected, rtol=1e-9)


def test_an_impossible_choice_has_a_finite_cost():
    # Subject 1's first payoff is 1, which takes the rule to certainty.
    choices = TINY.assign(payoff=[1, 0, 0, 0, 0])
    score = lg.fit(choices, models=lg.Cross()).table.log_likelihood[0]
    assert score == pytest.approx(math.log(1e-300 / 8))


def test_a_tiny_probability_is_not_rounded_to_zero():
    rule = lg.ExponentialRPS(precision=1_000, forgetting=0.5)
    # Subject 1's third choice is 1 behind, which is a probability of exp(-1000).
    score = lg.fit(TINY, models=rule).table.log_likelihood[0]
    assert score == pytest.approx(-1_000 + 2 * math.log(0.5))
