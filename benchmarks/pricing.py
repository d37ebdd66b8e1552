"""Pricing with memory through `simulate`, beside a scalar loop that keeps each row's best action.

Times are per period of one run and per core, to convergence. Ours include the metrics.
"""

import numba
import numpy as np
from timing import compare

import learngames as lg

RULE = lg.EpsilonGreedyQ(learning_rate=0.15, decay=4e-6, discount=0.95, initial="expected")


@numba.njit(fastmath=True, cache=True)
def scalar_run(profits, first, states, decay, max_periods):
    """`profits` are by (profile of prices, firm). Only a falling best value rescans its row."""
    (profiles, firms), prices = profits.shape, len(first)
    q = np.empty((firms, states, prices), np.float32)
    q[:] = first
    best = np.full((firms, states), first.argmax())
    actions = np.empty(firms, np.int64)
    state = period = steady = 0
    epsilon, kept = 1.0, np.exp(-decay)
    while steady < 100_000 and period < max_periods:
        profile = 0
        for firm in range(firms):
            draw = np.random.random()  # noqa: NPY002
            actions[firm] = int(draw / epsilon * prices) if draw < epsilon else best[firm, state]
            profile = profile * prices + actions[firm]
        following = profile if states == profiles else state % profiles * profiles + profile
        for firm in range(firms):
            action, greedy = actions[firm], best[firm, state]
            old = q[firm, state, action]
            ahead = q[firm, following, best[firm, following]]
            new = old + np.float32(0.15) * (profits[profile, firm] + np.float32(0.95) * ahead - old)
            q[firm, state, action] = new
            if action != greedy:
                if new > q[firm, state, greedy]:
                    best[firm, state], steady = action, -1
            elif new < old:
                for other in range(prices):
                    if q[firm, state, other] > new:
                        new, best[firm, state], steady = q[firm, state, other], other, -1
        state, epsilon, steady, period = following, epsilon * kept, steady + 1, period + 1
    return period


def race(label: str, game: lg.Pricing, runs: int, repeats: int = 1) -> None:
    profits = np.ascontiguousarray(game.profits.reshape(game.n_firms, -1).T, np.float32)
    first = (profits[:, 0].reshape(game.n_prices, -1).mean(axis=1) / 0.05).astype(np.float32)
    compare(
        f"{label}, {runs} run{'s' * (runs > 1)}",
        lambda: lg.simulate(game, RULE, runs=runs, workers=1).table.periods.sum(),
        lambda: sum(scalar_run(profits, first, game.state_count, 4e-6, 10**9) for _ in range(4)),
        repeats,
    )


if __name__ == "__main__":
    race("The paper's game", lg.Pricing(), runs=256, repeats=3)
    race("The paper's game", lg.Pricing(), runs=1, repeats=3)
    race("Three firms", lg.Pricing(n_firms=3), runs=64)
    race("Two rounds of memory", lg.Pricing(memory=2), runs=16)
