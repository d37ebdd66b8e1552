"""Replaying `plays` through each rule, written out in plain NumPy, gives its values and policy."""

from collections import defaultdict

import numpy as np
import pytest
from catalogue import RULES
from scipy.special import softmax

import learngames as lg

PERIODS = 300
ROW, COLUMN = np.random.default_rng(0).integers(0, 64, (2, 8, 3)) / 8
MATRIX = lg.MatrixGame(ROW, COLUMN)
MEMORY = lg.MatrixGame(ROW[:3], COLUMN[:3], memory=1)
ULTIMATUM, LONG = lg.Ultimatum(), lg.Ultimatum(laboratory=True)


def among(best, tremble=0.0):
    return (1 - tremble) * best / best.sum(-1, keepdims=True) + tremble / best.shape[-1]


def highest(table):
    return table == table.max(-1, keepdims=True)


def shares(table):
    return table / table.sum(-1, keepdims=True)


# Each function plays a list of moves on the table `v`, in place, and returns the final policy.


def q_learning(rule, v, moves, player):
    for m in moves:
        target = m.payoff + rule.discount * v[m.following].max()
        v[m.observation, m.action] += rule.learning_rate * (target - v[m.observation, m.action])
    fallen = np.exp(-rule.decay * (PERIODS - 1))
    if isinstance(rule, lg.SoftmaxQ):
        return softmax(v / (rule.temperature * fallen), axis=1)
    return among(highest(v), rule.epsilon * fallen)


def sample_means(rule, v, moves, player):
    paid, counts = defaultdict(list), np.zeros(v.shape)
    for m in moves:
        paid[m.observation, m.action].append(m.payoff)
    for place, payoffs in paid.items():
        v[place], counts[place] = np.mean(payoffs), len(payoffs)
    if isinstance(rule, lg.SampleAverageQ):
        return among(highest(v.round(9)), rule.epsilon * np.exp(-rule.decay * (PERIODS - 1)))
    with np.errstate(all="ignore"):
        bonus = rule.exploration * np.sqrt(np.log(counts.sum(1, keepdims=True)) / counts)
    return among(highest(np.where(counts > 0, v + bonus, np.inf)))


def erev_roth(rule, v, moves, player):
    for m in moves:
        row, last = v[m.observation], v.shape[1] - 1
        row[m.action] += (1 - rule.experimentation) * m.payoff
        others = [min(m.action + 1, last), max(m.action - 1, 0)]
        for other in others if player.grid else (others := np.delete(range(last + 1), m.action)):
            row[other] += rule.experimentation * m.payoff / len(others)
        row[shares(row) < rule.cutoff] = 0
        v *= 1 - rule.forgetting
    return shares(v)


def payoff_sums(rule, v, moves, player):
    for m in moves:
        v *= 1 - rule.forgetting
        v[m.observation, m.action] += m.payoff
    if isinstance(rule, lg.PowerRPS):
        return shares(v**rule.exponent)
    return softmax(rule.precision * v, axis=1)


def cross(rule, v, moves, player):
    for m in moves:
        v[m.observation] *= 1 - rule.step * m.payoff
        v[m.observation, m.action] += rule.step * m.payoff
    return v


def ewa(rule, v, moves, player):
    experience = rule.experience
    for m in moves:
        gained = rule.imagination * m.forgone
        gained[m.action] = m.payoff
        earlier = rule.retention * experience
        experience = earlier * (1 - rule.cumulation) + 1
        v[0] = (earlier * v[0] + gained) / experience
    return softmax(rule.precision * v, axis=1)


def fictitious_play(rule, v, moves, player):
    lowest, top = player.game_payoffs
    for m in moves:
        v[0] = rule.discount * v[0] + (m.forgone - lowest) / (top - lowest)
    return among(highest(v), rule.tremble)


def regret_matching(rule, v, moves, player):
    last = moves[-1].action
    v[0] = sum(m.forgone - m.payoff for m in moves if m.action == last) / len(moves)
    policy = v.clip(0) / rule.inertia
    policy[0, last] = 1 - policy.sum()
    return policy


CASES = [
    (q_learning, lg.SoftmaxQ(decay=1e-3), [MATRIX, ULTIMATUM]),
    (q_learning, lg.SoftmaxQ(decay=1e-3, discount=0.7, initial="expected"), [MEMORY]),
    (q_learning, lg.EpsilonGreedyQ(decay=1e-2, discount=0.9), [MEMORY]),
    (sample_means, lg.SampleAverageQ(decay=1e-3), [MATRIX, MEMORY]),
    (sample_means, lg.UCB(), [MATRIX, ULTIMATUM]),
    (erev_roth, lg.ErevRoth(), [ULTIMATUM, LONG]),
    (erev_roth, lg.ErevRoth(experimentation=0.2, forgetting=0.02), [MATRIX, ULTIMATUM, LONG]),
    (erev_roth, lg.ErevRoth(cutoff=0.02, experimentation=0.1), [ULTIMATUM]),
    (payoff_sums, lg.PowerRPS(), [MATRIX, ULTIMATUM]),
    (payoff_sums, lg.ExponentialRPS(), [MATRIX, ULTIMATUM]),
    (cross, lg.Cross(step=1e-4), [MATRIX, LONG]),
    (ewa, lg.EWA(cumulation=0.3, experience=2), [MATRIX]),
    (fictitious_play, lg.FictitiousPlay(discount=0.9, tremble=0.2), [MATRIX]),
    (regret_matching, lg.RegretMatching(), [MATRIX]),
]


def test_every_learning_rule_is_replayed():
    learning = {type(rule) for rule in RULES.values() if not rule.replies()}
    assert {type(rule) for _, rule, _ in CASES} == learning


class Move:
    def __init__(self, own, other, payoffs):
        self.observation, self.action, self.payoff = own.observation, own.action, own.payoff
        self.following = 3 * own.action + other.action if payoffs.shape == (3, 3) else 0
        self.forgone = payoffs[:, other.action % payoffs.shape[1]].copy()


@pytest.mark.parametrize(
    ("replay", "rule", "game"),
    [(replay, rule, game) for replay, rule, games in CASES for game in games],
    ids=lambda case: getattr(case, "name", ""),
)
def test_values_and_policies_follow_from_the_plays(replay, rule, game):
    every = range(1, PERIODS + 1)
    result = lg.simulate(game, rule, runs=5, periods=PERIODS, log=every, record=[0], workers=1)
    plays = result.plays[result.plays.run == 4]
    matrices = (ROW[:3], COLUMN[:3].T) if game is MEMORY else (ROW, COLUMN.T)
    for role, payoffs in zip(game.roles, matrices, strict=True):
        own, other = (plays[mask].itertuples() for mask in (plays.role == role, plays.role != role))
        moves = [Move(*pair, payoffs) for pair in zip(own, other, strict=True)]
        values = result.value_history[role][4, 0].astype(float)
        policy = replay(result.agents[role], values, moves, game.player(role))
        error = 1e-4 if replay is q_learning else 1e-9
        np.testing.assert_allclose(result.values[role][4], values, rtol=error, atol=1e-13)
        np.testing.assert_allclose(result.policies[role][4], policy, atol=error)
