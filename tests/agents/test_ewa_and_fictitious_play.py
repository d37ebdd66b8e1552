"""EWA and fictitious play against their definitions, and EWA against its special cases."""

from fractions import Fraction

import numpy as np
import pytest
from scipy.special import softmax

import learngames as lg

PAYOFFS = np.array([[5, -2, 0], [1, 7, 3], [2, 1, 4]])
GAME = lg.MatrixGame(PAYOFFS, PAYOFFS.T)
OPPONENT = np.random.default_rng(0).integers(3, size=200)


def play(rule, game=GAME, opponent=OPPONENT):
    """Yield the agent's policy before each round, its action, and the opponent's."""
    agent, payoffs = lg.Agent(rule, game.player("row")), np.array(game.row_payoffs)
    for other in opponent:
        policy, action = agent.policy[0], agent.act(0)
        yield policy, action, other
        agent.learn(payoffs[action, other], payoffs[:, other])


@pytest.mark.parametrize(
    ("retention", "cumulation"), [(0.8, 0.3), (1, 1e-9), (1, 1e-7), (1, 0), (0, 0.3), (0.9, 1)]
)
def test_ewa_follows_the_recursion(retention, cumulation):
    attractions, experience = np.array([1.0, 0, 2]), 2.5
    rule = lg.EWA(retention=retention, cumulation=cumulation, imagination=0.4, precision=0.3)
    for policy, action, other in play(rule.replace(experience=experience, initial=attractions)):
        np.testing.assert_allclose(policy, softmax(0.3 * attractions), rtol=1e-9)
        gains = np.where(np.arange(3) == action, 1, 0.4) * PAYOFFS[:, other]
        before, experience = experience, retention * (1 - cumulation) * experience + 1
        attractions = (retention * before * attractions + gains) / experience


def test_ewa_without_imagination_is_exponential_rps():
    rules = (
        lg.EWA(retention=0.85, imagination=0, cumulation=1, precision=0.1),
        lg.ExponentialRPS(precision=0.1, forgetting=0.15),
    )
    ewa, rps = (lg.simulate(GAME, rule, runs=8, periods=200).policies["row"] for rule in rules)
    np.testing.assert_allclose(ewa, rps, rtol=1e-9)


def test_ewa_with_full_imagination_replies_to_weighted_beliefs():
    rule = lg.EWA(retention=0.9, imagination=1, precision=0.7, initial=PAYOFFS.mean(axis=1))
    counts = np.full(3, 1 / 3)
    for policy, _, other in play(rule):
        np.testing.assert_allclose(policy, softmax(0.7 * PAYOFFS @ counts / counts.sum()))
        counts = 0.9 * counts + np.eye(3)[other]


def test_precise_ewa_is_fictitious_play():
    ewa = lg.EWA(retention=0.9, imagination=1, precision=1e9, initial=PAYOFFS.mean(axis=1))
    for (smooth, *_), (sharp, *_) in zip(
        play(ewa), play(lg.FictitiousPlay(discount=0.9)), strict=True
    ):
        np.testing.assert_allclose(smooth, sharp, atol=1e-12)


@pytest.mark.parametrize("tremble", [0, 0.3])
def test_fictitious_play_finds_the_ties_of_exact_arithmetic(tremble):
    tenths = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])
    game, counts, ties = lg.MatrixGame(tenths / 10, -tenths / 10), np.full(3, Fraction(1, 3)), 0
    for policy, _, other in play(lg.FictitiousPlay(tremble=tremble), game):
        best = tenths @ counts == max(tenths @ counts)
        np.testing.assert_allclose(policy, (1 - tremble) * best / best.sum() + tremble / 3)
        counts[other] += 1
        ties += best.sum() > 1
    assert ties > 3


def test_without_memory_it_replies_to_the_last_round():
    replies = [action for _, action, _ in play(lg.FictitiousPlay(discount=0))]
    assert replies == [1, *PAYOFFS.argmax(axis=0)[OPPONENT[:-1]]]


def test_fictitious_play_approaches_the_value_of_a_zero_sum_game():
    payoffs = np.array([[3, -1], [-2, 1]])
    game = lg.MatrixGame(payoffs, -payoffs)
    choices = lg.simulate_choices(game, lg.FictitiousPlay(), subjects=2, rounds=5_000)
    shares = 1 - choices.groupby("role").choice.mean()
    assert shares.to_dict() == pytest.approx({"row": 3 / 7, "column": 2 / 7}, abs=0.02)
