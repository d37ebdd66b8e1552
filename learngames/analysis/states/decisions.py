"""Each player's best reply with foresight, and what it can expect in the long run."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from learngames.analysis.states.chain import MarkovGame, Strategies
from learngames.analysis.states.long_run import cycle_length, long_run, state_values
from learngames.games.core.game import Game
from learngames.games.core.prospects import Policies, Prospects, expectation, likely

ROUNDING = 1e-13


class LongRun(NamedTuple):
    """What policies lead to in a game with a state. All arrays have a first axis of runs.

    In the `prospects`, the payoff is the long-run average a round. Action values are discounted
    sums times ``1 - discount``, and the best payoff adds what best replies gain by that measure,
    on average over the states of the long run.
    """

    prospects: dict[str, Prospects]
    shares: NDArray[np.float64]  # (runs, states)
    cycle_lengths: NDArray[np.float64]
    one_shot_gaps: NDArray[np.float64]  # as `nash_gap`, for deviations that last one round


def solve_runs(
    game: Game, policies: Policies, states: NDArray[np.int_] | None, discounts: Mapping[str, float]
) -> LongRun:
    """From each run's state, or without `states` from one drawn uniformly."""
    markov, runs = MarkovGame(game), len(policies[game.seats[0]])
    prospects = {}
    for role, policy in policies.items():
        payoffs, shape = np.zeros(policy.shape[:2]), policy.shape
        prospects[role] = Prospects(
            payoffs, payoffs.copy(), np.zeros(shape), np.zeros(shape[:3], bool)
        )
    shares, (lengths, gaps) = np.zeros((runs, game.state_count)), np.zeros((2, runs))
    spans = {role: high - low or np.inf for role, (low, high) in game.payoff_ranges.items()}
    for run in range(runs):
        strategies = markov.strategies(policies, run)
        chain = markov.chain(strategies)
        shares[run] = long_run(chain, first_state(game, None if states is None else states[run]))
        lengths[run] = cycle_length(chain, shares[run])
        for seat, (role, member) in enumerate(zip(game.seats, game.seated, strict=True)):
            own, discount = prospects[role], discounts.get(role, 0.0)
            present = state_values(chain, seat, discount)
            one_shot = markov.action_values(strategies, seat, present, discount)
            values = best_reply(markov, strategies, seat, discount, one_shot)
            gain, one_shot_gain = (
                expectation(shares[run], each.max(axis=1) - present) for each in (values, one_shot)
            )
            own.payoff[run, member] = payoff = expectation(shares[run], chain.payoffs[:, seat])
            own.best_payoff[run, member] = payoff + gain
            own.values[run, member, markov.observations[seat]] = values
            gaps[run] = max(gaps[run], one_shot_gain / spans[role])
    on_path = likely(shares)
    for seat, (role, member) in enumerate(zip(game.seats, game.seated, strict=True)):
        prospects[role].on_path[:, member, markov.observations[seat]] = on_path
    return LongRun(prospects, shares, lengths, np.where(gaps > ROUNDING, gaps, 0))


def first_state(game: Game, state: int | None) -> NDArray[np.float64]:
    """As a distribution: uniform if no state is given."""
    if state is None:
        return np.full(game.state_count, 1 / game.state_count)
    return np.eye(1, game.state_count, state)[0]


def best_reply(
    markov: MarkovGame,
    strategies: Strategies,
    seat: int,
    discount: float,
    values: NDArray[np.float64],
) -> NDArray[np.float64]:
    """Action values under the seat's best reply, by policy iteration from its strategy's."""
    states, replying = np.arange(len(values)), strategies.copy()
    actions, tried = strategies[seat].argmax(axis=1), set()
    if strategies[seat, states, actions].min() == 1:
        tried.add(actions.tobytes())
    while discount:
        better = values.argmax(axis=1)
        best = values[states, better]
        improves = best - values[states, actions] > ROUNDING * np.abs(best)
        actions = np.where(improves, better, actions)
        # Rounding could swap equal actions for ever, so any reply that comes up again is the last.
        if actions.tobytes() in tried:
            break
        tried.add(actions.tobytes())
        replying[seat] = 0
        replying[seat, states, actions] = 1
        later = state_values(markov.chain(replying), seat, discount)
        values = markov.action_values(strategies, seat, later, discount)
    return values
