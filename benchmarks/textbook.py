"""The baseline: cheap talk as a textbook would code it.

Scalar numba, float32 and fastmath, with both whole policies and the stopping test in every period.
"""

import numba
import numpy as np

import learngames as lg


@numba.njit(fastmath=True)
def fill_policy(policy, q, temperature):
    for row in range(q.shape[0]):
        top = q[row, 0]
        for action in range(1, q.shape[1]):
            top = max(top, q[row, action])
        total = np.float32(0)
        for action in range(q.shape[1]):
            policy[row, action] = np.exp((q[row, action] - top) / temperature)
            total += policy[row, action]
        for action in range(q.shape[1]):
            policy[row, action] /= total


@numba.njit(fastmath=True)
def draw(table, row):
    remaining = np.random.random()  # noqa: NPY002
    for action in range(table.shape[1] - 1):
        remaining -= table[row, action]
        if remaining < 0:
            return action
    return table.shape[1] - 1


@numba.njit(fastmath=True)
def steady_count(policy, anchor, count):
    distance = size = anchor_size = np.float32(0)
    for row in range(policy.shape[0]):
        for action in range(policy.shape[1]):
            new, old = policy[row, action], anchor[row, action]
            distance += (new - old) * (new - old)
            size += new * new
            anchor_size += old * old
    if distance < np.float32(1e-6) * max(size, anchor_size):
        return count + 1
    for row in range(policy.shape[0]):
        for action in range(policy.shape[1]):
            anchor[row, action] = policy[row, action]
    return 0


@numba.njit(fastmath=True)
def learn(prior, sender_payoffs, receiver_payoffs, sender_q, receiver_q, decay, max_periods):
    sender, receiver = np.zeros_like(sender_q), np.zeros_like(receiver_q)
    sender_anchor, receiver_anchor = sender.copy(), receiver.copy()
    sender_count = receiver_count = period = 0
    rate = np.float32(0.1)
    while period < max_periods and min(sender_count, receiver_count) < 10_000:
        temperature = np.float32(0.1 * np.exp(-decay * period))
        fill_policy(sender, sender_q, temperature)
        fill_policy(receiver, receiver_q, temperature)
        state = draw(prior, 0)
        message = draw(sender, state)
        action = draw(receiver, message)
        sender_q[state, message] += rate * (
            sender_payoffs[state, action] - sender_q[state, message]
        )
        receiver_q[message, action] += rate * (
            receiver_payoffs[state, action] - receiver_q[message, action]
        )
        sender_count = steady_count(sender, sender_anchor, sender_count)
        receiver_count = steady_count(receiver, receiver_anchor, receiver_count)
        period += 1
    return period


def textbook_run(game: lg.CheapTalk, speed_up: int = 1) -> int:
    """Play one run, cooling `speed_up` times as fast as the paper. Returns its periods."""
    random = np.random.default_rng(0)
    first_q = [
        random.uniform(*game.player(role).initial_range, game.player(role).shape)
        for role in game.roles
    ]
    tables = [
        game.state_probabilities[None],
        game.sender_table[0, :, 0],
        game.receiver_table[0, :, 0],
    ]
    return learn(
        *(table.astype(np.float32) for table in tables + first_q),
        5e-6 * speed_up,
        10_000_000 // speed_up,
    )
