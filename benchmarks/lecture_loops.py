"""The baselines of `lecture.py`: scalar numba loops, as one would write them for a single study.

The rule's functions are inlined, so numba compiles a separate loop for each game and rule, with
fastmath and no bounds checks. A row's last entry holds its total, so that basic Erev-Roth updates
two numbers, and a draw stops at the first action that it reaches. Run alone, this does nothing.
"""

from functools import partial

import numpy as np
from numba import njit

from learngames.games.centipede import PAYOFFS

inline = njit(inline="always", fastmath=True)
compiled = partial(njit, fastmath=True)

STEP, EXPERIMENTATION, FORGETTING = 0.01, 0.05, 0.001
CENTIPEDE = np.array(PAYOFFS, float)
REPLIES = np.array([[plan // 9, plan // 3 % 3, plan % 3] for plan in range(27)])


@inline
def draw(row, rng):
    remaining, last = rng.random() * row[-1], len(row) - 2
    for action in range(last):
        remaining -= row[action]
        if remaining < 0:
            return action
    return last


@inline
def erev_roth(row, action, payoff):
    row[action] += payoff
    row[-1] += payoff


@inline
def erev_roth_with_forgetting(row, action, payoff):
    """With experimentation too, for actions on a line. It has no guard against underflow."""
    row[action] += payoff * (1 - EXPERIMENTATION)
    row[max(action - 1, 0)] += payoff * (EXPERIMENTATION / 2)
    row[min(action + 1, len(row) - 2)] += payoff * (EXPERIMENTATION / 2)
    row[-1] += payoff
    for index in range(len(row)):
        row[index] *= 1 - FORGETTING


@inline
def cross(row, action, payoff):
    x = STEP * payoff
    for index in range(len(row) - 1):
        row[index] *= 1 - x
    row[action] += x


@inline
def uniform_rows(count, actions, strength):
    rows = np.full((count, actions + 1), strength / actions)
    rows[:, -1] = strength
    return rows


@inline
def shuffle(order, rng):
    for position in range(len(order) - 1):
        other = position + int(rng.random() * (len(order) - position))
        order[position], order[other] = order[other], order[position]


# Each function below returns a loop that plays one run. Payoffs are learnt as
# `scale * (payoff - lowest)`, and rows start with the total `strength`.


def ultimatum(game, learn, strength, lowest, scale):
    size, plans = game.matches, game.strategy_method
    demands, pie = np.array(game.demands, float), game.pie
    count = len(demands)

    @compiled
    def run(periods, rng):
        proposers, order = uniform_rows(size, count, strength), np.arange(size)
        responders = uniform_rows(size if plans else size * count, count if plans else 2, strength)
        for _ in range(periods):
            if size > 1:
                shuffle(order, rng)
            for match in range(size):
                demand = draw(proposers[match], rng)
                row = order[match] if plans else order[match] * count + demand
                reply = draw(responders[row], rng)
                accepted = demand <= reply if plans else reply == 1
                learn(proposers[match], demand, scale * accepted * demands[demand])
                learn(responders[row], reply, scale * accepted * (pie - demands[demand]))
        return proposers, responders

    return run


def market(game, learn, strength, lowest, scale):
    size, plans, seats = game.matches, game.strategy_method, game.n_buyers
    prices, value = game.prices, game.value
    count = len(prices)

    @compiled
    def run(periods, rng):
        buyers, order = uniform_rows(size * seats, count, strength), np.arange(size * seats)
        sellers = uniform_rows(size if plans else size * count, count if plans else 2, strength)
        tied = np.zeros(seats, np.int64)
        for _ in range(periods):
            if size > 1:
                shuffle(order, rng)
            for match in range(size):
                highest, ties = -1, 0
                for buyer in order[match * seats : (match + 1) * seats]:
                    bid = draw(buyers[buyer], rng)
                    if bid > highest:
                        highest, ties = bid, 0
                    if bid == highest:
                        tied[ties] = buyer
                        ties += 1
                row = match if plans else match * count + highest
                reply = draw(sellers[row], rng)
                # A payoff of 0 teaches these rules nothing, so the losers are skipped.
                if highest >= reply if plans else reply == 1:
                    winner = tied[int(rng.random() * ties)]
                    learn(buyers[winner], highest, scale * (value - prices[highest]))
                    learn(sellers[row], reply, scale * prices[highest])
        return buyers, sellers

    return run


def best_shot(game, learn, strength, lowest, scale):
    size, plans = game.matches, game.strategy_method
    quantities = np.array(game.quantities, float)
    count = len(quantities)
    benefits, costs = 1.025 * quantities - 0.025 * quantities**2 - lowest, 0.82 * quantities

    @compiled
    def run(periods, rng):
        firsts, order = uniform_rows(size, count, strength), np.arange(size)
        seconds = uniform_rows(size if plans else size * count, 27 if plans else count, strength)
        for _ in range(periods):
            if size > 1:
                shuffle(order, rng)
            for match in range(size):
                first = draw(firsts[match], rng)
                row = order[match] if plans else order[match] * count + first
                action = draw(seconds[row], rng)
                second = REPLIES[action, first] if plans else action
                benefit = benefits[max(first, second)]
                learn(firsts[match], first, scale * (benefit - costs[first]))
                learn(seconds[row], action, scale * (benefit - costs[second]))
        return firsts, seconds

    return run


def centipede(game, learn, strength, lowest, scale):
    size = game.matches

    @compiled
    def by_plans(periods, rng):
        firsts, seconds = uniform_rows(size, 7, strength), uniform_rows(size, 7, strength)
        order = np.arange(size)
        for _ in range(periods):
            if size > 1:
                shuffle(order, rng)
            for match in range(size):
                first, second = draw(firsts[match], rng), draw(seconds[order[match]], rng)
                passes = min(2 * first, 2 * second + 1)
                learn(firsts[match], first, scale * (CENTIPEDE[0, passes] - lowest))
                learn(seconds[order[match]], second, scale * (CENTIPEDE[1, passes] - lowest))
        return firsts, seconds

    @compiled
    def by_moves(periods, rng):
        nodes = uniform_rows(12, 2, strength)
        for _ in range(periods):
            passes = 0
            while passes < 12 and draw(nodes[passes], rng) == 1:
                passes += 1
            for node in range(min(passes + 1, 12)):
                payoff = scale * (CENTIPEDE[node % 2, passes] - lowest)
                learn(nodes[node], int(node < passes), payoff)
        return nodes[0::2], nodes[1::2]

    return by_plans if game.strategy_method else by_moves
