"""What follows when one player is forced off its strategy for one round."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from learngames.analysis.states.chain import Chain, MarkovGame, Strategies
from learngames.analysis.states.decisions import ROUNDING, first_state
from learngames.analysis.states.long_run import cycle_length, long_run, state_values, step
from learngames.games.core.prospects import likely


class Deviation(NamedTuple):
    """One run's expectations. The deviation is in period 1, from any state of the long run."""

    actions: NDArray[np.float64]  # (periods, seats)
    payoffs: NDArray[np.float64]  # (periods, seats)
    gain: float
    pays: float
    length: float


def deviate(
    markov: MarkovGame,
    strategies: Strategies,
    state: int,
    seat: int,
    action: int | None,
    discount: float,
    periods: int,
) -> Deviation:
    """Without an `action`, the seat takes the best for that one round."""
    game, chain = markov.game, markov.chain(strategies)
    states, usual = np.arange(chain.size), long_run(chain, first_state(game, state))
    present = state_values(chain, seat, discount)
    now, in_all = (markov.action_values(strategies, seat, present, d) for d in (0.0, discount))
    actions = now.argmax(axis=1) if action is None else action
    forced = strategies.copy()
    forced[seat] = 0
    forced[seat, states, actions] = 1
    shock = markov.chain(forced)

    def by_state(played: Strategies, rounds: Chain) -> NDArray[np.float64]:
        levels = map(game.action_levels, range(len(played)))
        means = [own[:, : len(each)] @ each for own, each in zip(played, levels, strict=True)]
        return np.array([np.transpose(means), rounds.payoffs])

    ordinary = by_state(strategies, chain)
    path = [usual @ ordinary, usual @ by_state(forced, shock)]
    shares = after = step(shock, usual)
    for _ in range(periods - 1):
        path.append(shares @ ordinary)
        shares = step(chain, shares)
    gains = in_all[states, actions] - present
    pays = usual @ (gains > ROUNDING * np.ptp(game.payoff_ranges[game.seats[seat]]))
    mean_actions, payoffs = np.swapaxes(path, 0, 1)
    return Deviation(mean_actions, payoffs, usual @ gains, pays, _periods_to_settle(chain, after))


def _periods_to_settle(chain: Chain, after: NDArray[np.float64]) -> float:
    """The mean period whose play leads into a cycle. It is NaN if there is no cycle."""
    eventual = long_run(chain, after)
    if np.isnan(cycle_length(chain, eventual)):
        return np.nan
    passing, periods = eventual == 0 if chain.deterministic else ~likely(eventual), 1.0
    for _ in range(100 * chain.size):
        after = after * passing
        if after.sum() < 1e-9:
            return periods
        after, periods = step(chain, after), periods + after.sum()
    return np.nan
