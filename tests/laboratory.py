"""Subjects simulated in plain NumPy, with none of the package's code."""

import numpy as np
import pandas as pd


def column(parameter):
    return np.reshape(parameter, (-1, 1))


def logit(values):
    weights = np.exp(values - values.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def draw(generator, chances):
    return (chances.cumsum(axis=1)[:, :-1] < generator.random((len(chances), 1))).sum(axis=1)


class Ewa:
    def __init__(self, retention, imagination, cumulation, precision, experience=1, initial=0):
        self.retention, self.imagination = column(retention), column(imagination)
        self.cumulation, self.precision = column(cumulation), column(precision)
        self.experience, self.attractions = column(experience), np.asarray(initial, float)

    def chances(self, shape):
        return logit(self.precision * self.attractions + np.zeros(shape))

    def learn(self, played, payoffs):
        kept = self.retention * self.experience
        self.experience = kept * (1 - self.cumulation) + 1
        gains = np.where(played, 1, self.imagination) * payoffs
        self.attractions = (kept * self.attractions + gains) / self.experience


def exponential_rps(precision, forgetting, initial=0):
    return Ewa(1 - np.asarray(forgetting), 0, 1, precision, 1, initial)


class Rps:
    def __init__(self, forgetting, first):
        self.kept, self.sums = 1 - forgetting, np.asarray(first, float)

    def chances(self, shape):
        return np.broadcast_to(self.sums / self.sums.sum(axis=-1, keepdims=True), shape)

    def learn(self, played, payoffs):
        self.sums = self.kept * self.sums + played * payoffs


class SoftmaxQ:
    def __init__(self, learning_rate, temperature, first):
        self.rate, self.temperature, self.values = learning_rate, temperature, first

    def chances(self, shape):
        return logit(self.values / self.temperature + np.zeros(shape))

    def learn(self, played, payoffs):
        self.values = self.values + self.rate * played * (payoffs - self.values)


class FictitiousPlay:
    def __init__(self, discount, tremble, against_random):
        self.discount, self.tremble, self.sums = discount, tremble, np.asarray(against_random)

    def chances(self, shape):
        best = np.isclose(self.sums, self.sums.max(axis=-1, keepdims=True), rtol=1e-10, atol=0)
        shares = best / best.sum(axis=-1, keepdims=True)
        return (1 - self.tremble) * shares + np.full(shape, self.tremble / shape[1])

    def learn(self, played, payoffs):
        self.sums = self.discount * self.sums + payoffs


def play(learners, payoffs, *, sessions, size, rounds, seats=2, seed=0):
    """Sessions of `size` subjects, matched anew in each round.

    `payoffs` has a row for each sum of the others' actions, and a column for each own action.
    """
    generator, count = np.random.default_rng(seed), sessions * size
    shape, parts = (count, payoffs.shape[1]), []
    for now in range(1, rounds + 1):
        actions = draw(generator, learners.chances(shape))
        groups = generator.random((sessions, size)).argsort(axis=1).ravel() // seats
        matches = np.arange(count) // size * size + groups
        totals = np.bincount(matches, actions).astype(int)[matches]
        possible = payoffs[totals - actions]
        learners.learn(np.eye(shape[1], dtype=bool)[actions], possible)
        parts.append(
            (np.full(count, now), groups, actions, totals, possible[range(count), actions])
        )
    names = "round", "group", "choice", "sum", "payoff"
    table = pd.DataFrame(dict(zip(names, np.concatenate(parts, axis=1), strict=True)))
    subjects = np.tile(np.arange(count), rounds)
    whole = table.astype(dict.fromkeys(names[:-1], int))
    return whole.assign(subject=subjects, session=subjects // size)
