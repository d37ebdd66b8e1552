"""Where a Markov chain spends its time, and what its states are worth.

A deterministic chain is followed to its cycles. Others are solved by elimination if they are
small, and by a Krylov method if they are large.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from learngames.analysis.states.chain import Chain, likeliest
from learngames.games.core.prospects import SMALL_MASS, likely
from learngames.simd.compiler import jit

MAX_DENSE = 1_000
HORIZON, MAX_HORIZONS = 1e8, 30
"""In a large chain, the long run is what remains after so many rounds, up to so many times."""


class Cycles(NamedTuple):
    """Where each state ends up if it always has the same successor."""

    order: NDArray[np.int_]  # a cycle's head, then the states that lead to it, successors first
    heads: NDArray[np.int_]  # one state of the cycle that each state reaches
    lengths: NDArray[np.int_]  # of the cycle that a state is on, or else 0


def long_run(chain: Chain, start: NDArray[np.float64]) -> NDArray[np.float64]:
    """The share of all rounds that is spent in each state, from a distribution of the first."""
    if chain.deterministic:
        _, heads, lengths = _cycles(chain.successors)
        return np.bincount(heads, start, chain.size)[heads] * (lengths > 0) / lengths[heads]
    reachable = _reachable(chain, start)
    if len(reachable) <= MAX_DENSE:
        shares = np.zeros(chain.size)
        shares[reachable] = _eliminate(_dense(chain, reachable), start[reachable])
        return shares
    shares, average = start, _discounting(chain, 1 - 1 / HORIZON, forwards=True)
    for _ in range(MAX_HORIZONS):
        earlier, shares = shares, average(shares)
        if np.abs(shares - earlier).sum() < 1e-9:
            break
    shares = np.maximum(shares, 0)
    return shares / shares.sum()


def cycle_length(chain: Chain, shares: NDArray[np.float64]) -> float:
    """How many rounds play takes to repeat itself, or NaN if chance has more than a small say."""
    if chain.deterministic:
        successors, weights = chain.successors, shares
    else:
        successors, chances = likeliest(chain)
        if shares @ chances <= 1 - SMALL_MASS:
            return np.nan
        weights = shares * likely(shares)
    _, heads, lengths = _cycles(successors)
    return round(float(weights @ lengths[heads] / weights.sum()), 9)


def state_values(chain: Chain, seat: int, discount: float) -> NDArray[np.float64]:
    """The seat's discounted payoffs from each state on, times ``1 - discount``."""
    payoffs = chain.payoffs[:, seat].copy()
    if not discount:
        return payoffs
    if chain.deterministic:
        return _follow(chain.successors, payoffs, discount)
    if chain.size <= MAX_DENSE:
        system = np.eye(chain.size) - discount * _dense(chain, np.arange(chain.size))
        return np.linalg.solve(system, (1 - discount) * payoffs)
    return _discounting(chain, discount, forwards=False)(payoffs)


def step(chain: Chain, shares: NDArray[np.float64]) -> NDArray[np.float64]:
    """The distribution of the next round's state."""
    flows = shares.repeat(np.diff(chain.starts)) * chain.chances
    return np.bincount(chain.successors, flows, chain.size)


def _discounting(
    chain: Chain, discount: float, forwards: bool
) -> Callable[[NDArray[np.float64]], NDArray[np.float64]]:
    from learngames.analysis.states.large_chains import Discounting  # SciPy is slow to import

    return Discounting(chain, discount, forwards)


@jit
def _cycles(successors: NDArray[np.int32]) -> Cycles:
    size = len(successors)
    order, heads, lengths = np.empty(size, np.int64), np.full(size, -1), np.zeros(size, np.int64)
    path, places, done = np.empty(size, np.int64), np.full(size, -1), 0
    for state in range(size):
        walked = 0
        while places[state] < 0:
            path[walked], places[state] = state, walked
            state, walked = successors[state], walked + 1
        if heads[state] < 0:  # the path has met itself
            heads[state] = path[walked - 1]
            for place in range(places[state], walked):
                lengths[path[place]] = walked - places[state]
        for place in range(walked - 1, -1, -1):
            order[done], heads[path[place]] = path[place], heads[state]
            done += 1
    return Cycles(order, heads, lengths)


@jit
def _follow(
    successors: NDArray[np.int32], payoffs: NDArray[np.float64], discount: float
) -> NDArray[np.float64]:
    order, heads, lengths = _cycles(successors)
    values = np.empty(len(payoffs))
    for state in order:
        if heads[state] != state:
            values[state] = (1 - discount) * payoffs[state] + discount * values[successors[state]]
            continue
        total, weights, weight, later = 0.0, 0.0, 1.0, state
        for _ in range(lengths[state]):
            total, weights = total + weight * payoffs[later], weights + weight
            weight, later = weight * discount, successors[later]
        values[state] = total / weights
    return values


@jit
def _reachable(chain: Chain, start: NDArray[np.float64]) -> NDArray[np.int_]:
    seen, found, count = np.zeros(len(start), np.bool_), np.empty(len(start), np.int64), 0
    for state in range(len(start)):
        if start[state] > 0:
            seen[state], found[count], count = True, state, count + 1
    done = 0
    while done < count:
        for move in range(chain.starts[found[done]], chain.starts[found[done] + 1]):
            state = chain.successors[move]
            if not seen[state]:
                seen[state], found[count], count = True, state, count + 1
        done += 1
    return found[:count]


@jit
def _dense(chain: Chain, states: NDArray[np.int_]) -> NDArray[np.float64]:
    """The transition matrix of states that lead to no others."""
    matrix, places = np.zeros((len(states), len(states))), np.zeros(len(chain.payoffs), np.int64)
    for place, state in enumerate(states):
        places[state] = place
    for place, state in enumerate(states):
        for move in range(chain.starts[state], chain.starts[state + 1]):
            matrix[place, places[chain.successors[move]]] = chain.chances[move]
    return matrix


@jit
def _eliminate(matrix: NDArray[np.float64], start: NDArray[np.float64]) -> NDArray[np.float64]:
    """Long-run shares by the method of Grassmann, Taksar and Heyman. It overwrites its arguments.

    States are taken out one by one, and what flowed into each goes on to where it led. Nothing is
    subtracted, so rare moves keep their precision. A state that then leads nowhere stays in, and
    stands for one of the closed classes.
    """
    size = len(start)
    leaving, entering = np.zeros(size), np.zeros((size, size))
    for state in range(size):
        onward = matrix[state]
        onward[state] = 0.0
        for other in range(size):
            leaving[state] += onward[other]
        if leaving[state] < 1e-150:
            leaving[state] = 0.0
            continue
        for other in range(size):
            onward[other] /= leaving[state]
            start[other] += start[state] * onward[other]
        start[state] = 0.0
        for source in range(state + 1, size):
            flow, row = matrix[source, state], matrix[source]
            if flow > 0:
                entering[state, source], row[state] = flow, 0.0
                for other in range(size):
                    row[other] += flow * onward[other]
    shares, visits = np.zeros(size), np.zeros(size)
    for last in range(size):
        if start[last] > 0:
            visits[:] = 0.0
            visits[last] = total = 1.0
            for state in range(last - 1, -1, -1):
                if leaving[state] > 0:
                    for source in range(state + 1, last + 1):
                        visits[state] += visits[source] * entering[state, source]
                    visits[state] /= leaving[state]
                    total += visits[state]
                    if total > 1e100:
                        visits /= total
                        total = 1.0
            for state in range(last + 1):
                shares[state] += start[last] * visits[state] / total
    return shares
