"""Populations, graphs, noise and the rational receiver, beside scalar numba loops written for each.

The loops use float32 and fastmath, weigh only the rows that they need, and compute no metrics.
Ours is the whole call to `simulate`, with its start and its metrics.
"""

# ruff: noqa: NPY002 (in numba these calls are faster than a Generator)

import numba
import numpy as np
from timing import compare

import learngames as lg

STATES, MESSAGES, ACTIONS = 6, 6, 11
RULE = lg.SoftmaxQ(temperature=0.1, decay=5e-6)
LEARNING_RATE, TEMPERATURE, DECAY = np.float32(RULE.learning_rate), RULE.temperature, RULE.decay
SIZE = 100
BIASES = np.linspace(0, 0.2, SIZE)
NEIGHBOURS = (np.arange(SIZE)[:, None] + np.arange(-1, 2)) % SIZE

jit = numba.njit(fastmath=True, error_model="numpy")
inline = numba.njit(fastmath=True, error_model="numpy", inline="always")


@inline
def first_values(members, observations, actions):
    return (-0.12 * np.random.random((members, observations, actions))).astype(np.float32)


@inline
def precision_at(period):
    return np.float32(np.exp(DECAY * period) / TEMPERATURE)


@inline
def below(count):
    return int(np.random.random() * count)


@inline
def weigh(values, member, row, precision, weights):
    best = values[member, row, 0]
    for action in range(1, values.shape[2]):
        best = max(best, values[member, row, action])
    total = np.float32(0)
    for action in range(values.shape[2]):
        weights[action] = np.exp((values[member, row, action] - best) * precision)
        total += weights[action]
    return total


@inline
def choose(values, member, row, precision, weights):
    left = np.random.random() * weigh(values, member, row, precision, weights)
    for action in range(values.shape[2] - 1):
        left -= weights[action]
        if left < 0:
            return action
    return values.shape[2] - 1


@inline
def learn(values, member, row, action, miss):
    values[member, row, action] += LEARNING_RATE * (-miss * miss - values[member, row, action])


@inline
def miss_of(action, state):
    return np.float32(action / (ACTIONS - 1) - state / (STATES - 1))


@jit
def population_loop(periods, biases):
    size, weights = len(biases), np.empty(ACTIONS, np.float32)
    senders, receivers = first_values(size, STATES, MESSAGES), first_values(size, MESSAGES, ACTIONS)
    order = np.arange(size)
    for period in range(periods):
        precision = precision_at(period)
        for sender in range(size):
            other = sender + below(size - sender)
            order[sender], order[other] = order[other], order[sender]
            receiver, state = order[sender], below(STATES)
            message = choose(senders, sender, state, precision, weights)
            action = choose(receivers, receiver, message, precision, weights)
            learn(senders, sender, state, message, miss_of(action, state) - biases[sender])
            learn(receivers, receiver, message, action, miss_of(action, state))
    return senders, receivers


@jit
def graph_loop(periods, biases, neighbours):
    size, weights = len(biases), np.empty(ACTIONS, np.float32)
    senders, receivers = first_values(size, STATES, MESSAGES), first_values(size, MESSAGES, ACTIONS)
    matches = np.zeros(size, np.int64)
    for period in range(periods):
        precision = precision_at(period)
        for sender in range(size):
            receiver, state = neighbours[sender, below(neighbours.shape[1])], below(STATES)
            message = choose(senders, sender, state, precision, weights)
            action = choose(receivers, receiver, message, precision_at(matches[receiver]), weights)
            matches[receiver] += 1
            learn(senders, sender, state, message, miss_of(action, state) - biases[sender])
            learn(receivers, receiver, message, action, miss_of(action, state))
    return senders, receivers


@jit
def noise_loop(periods, bias, noise):
    weights = np.empty(ACTIONS, np.float32)
    sender, receiver = first_values(1, STATES, MESSAGES), first_values(1, MESSAGES, ACTIONS)
    for period in range(periods):
        precision, state = precision_at(period), below(STATES)
        sent = choose(sender, 0, state, precision, weights)
        heard = below(MESSAGES) if np.random.random() < noise else sent
        action = choose(receiver, 0, heard, precision, weights)
        learn(sender, 0, state, sent, miss_of(action, state) - bias)
        learn(receiver, 0, heard, action, miss_of(action, state))
    return sender, receiver


@jit
def rational_loop(periods, bias):
    """It knows that the best reply is the action nearest the posterior mean, and ignores ties."""
    weights, sender = np.empty(MESSAGES, np.float32), first_values(1, STATES, MESSAGES)
    for period in range(periods):
        precision, state = precision_at(period), below(STATES)
        message = choose(sender, 0, state, precision, weights)
        mass = moment = 0.0
        for other in range(STATES):
            total = weigh(sender, 0, other, precision, weights)
            mass += weights[message] / total
            moment += weights[message] / total * other / (STATES - 1)
        action = int(moment / mass * (ACTIONS - 1) + 0.5)
        learn(sender, 0, state, message, miss_of(action, state) - bias)
    return sender


def race(label, game, agents, loop, *arguments, matches=200_000, runs=32):
    """Time `runs` runs of so many matches each against the loop, in nanoseconds a match."""
    periods = matches // game.matches

    def ours():
        lg.simulate(game, agents, runs=runs, periods=periods, workers=1)
        return runs * matches

    def theirs():
        for _ in range(4):
            loop(periods, *arguments)
        return 4 * matches

    return compare(f"{label}, {runs} run{'s' * (runs > 1)}", ours, theirs)


def main():
    biases, bias = BIASES.astype(np.float32), np.float32(0.1)
    population = lg.CheapTalk(bias=BIASES)
    ring = lg.CheapTalk(bias=BIASES, edges=[(s, r) for s in range(SIZE) for r in NEIGHBOURS[s]])
    for runs in (32, 1):
        size = {"runs": runs, "matches": 1_000_000 if runs > 1 else 2_000_000}
        race("Match in a population of 100", population, RULE, population_loop, biases, **size)
    race("Match on a ring of 100", ring, RULE, graph_loop, biases, NEIGHBOURS, matches=1_000_000)
    race("Period with noise", lg.CheapTalk(noise=0.1), RULE, noise_loop, bias, 0.1)
    agents = {"sender": RULE, "receiver": lg.BestResponse()}
    race("Period with a rational receiver", lg.CheapTalk(), agents, rational_loop, bias)


if __name__ == "__main__":
    main()
