"""Cross-play in a game with a state, for the pairs whose play leaves nothing to chance."""

import numpy as np
from numpy.typing import NDArray

from learngames.analysis.states.chain import NEVER, MarkovGame, Rounds
from learngames.games.core.game import Game
from learngames.simd.compiler import jit

type Floats = NDArray[np.float64]


def cycle_means(
    game: Game, metric: str, first: Floats, second: Floats, states: NDArray[np.int_]
) -> Floats | None:
    """The metric's mean over the cycle that each pair reaches from its first side's state.

    It is NaN where chance has a say. A metric that is no mean over rounds gives None.
    """
    by_row = _by_row(game).get(metric)
    if by_row is None:
        return None
    markov, split = MarkovGame(game), first.shape[1]
    parts = _profile_parts(markov, first, 0), _profile_parts(markov, second, split)
    return _follow(markov.rounds, *parts, states.astype(np.int64), by_row.astype(float))


def _by_row(game: Game) -> dict[str, Floats]:
    """Payoffs and measures, for each of the game's own states and each profile of actions."""
    payoffs, numbering, seats = game.state_transitions.payoffs, game.numbering, np.array(game.seats)
    own_states, *actions = np.indices((game.own_states, *numbering.actions)).reshape(
        -1, len(payoffs)
    )
    played, columns = {}, {}
    for name, role in game.roles.items():
        own = np.flatnonzero(seats == name)
        played[name] = np.eye(role.actions)[np.array(actions)[own].T[..., None]]
        columns[f"payoff_{name}"] = payoffs[:, own].mean(axis=1)
        if len(own) > 1:
            columns |= {f"payoff_{name}_{i}": payoffs[:, seat] for i, seat in enumerate(own)}
    return columns | game.stage_game.measures(played) | game.stage_game.state_measures(own_states)


def _profile_parts(markov: MarkovGame, policies: Floats, first_seat: int) -> NDArray[np.int32]:
    """By (run, state): what a side's actions add to the number of a profile, or -1 if it mixes."""
    parts, mixes = np.zeros((2, len(policies), markov.game.state_count), np.int32)
    for seat, own in enumerate(policies.swapaxes(0, 1), first_seat):
        seen = markov.observations[seat]
        parts += markov.rounds.strides[seat] * own.argmax(axis=-1)[:, seen]
        mixes |= np.count_nonzero(own >= NEVER, axis=-1)[:, seen] > 1
    return np.where(mixes, -1, parts)


@jit
def _follow(
    rounds: Rounds,
    first: NDArray[np.int32],
    second: NDArray[np.int32],
    states: NDArray[np.int64],
    by_row: Floats,
) -> Floats:
    starts, count = rounds.transitions.starts, first.shape[1]
    means = np.full((len(first), len(second)), np.nan)
    # Which pair last came to each state, and its rounds and its total until then.
    visitor, steps_then, total_then = np.full(count, -1), np.zeros(count), np.zeros(count)
    for pair in range(means.size):
        i, j = divmod(pair, len(second))
        state, steps, total = states[i], 0, 0.0
        while visitor[state] != pair:
            visitor[state], steps_then[state], total_then[state] = pair, steps, total
            row = rounds.first_rows[state] + first[i, state] + second[j, state]
            if min(first[i, state], second[j, state]) < 0 or starts[row + 1] > starts[row] + 1:
                break
            steps, total = steps + 1, total + by_row[row]
            state = rounds.remembered[state] + rounds.added[starts[row]]
        else:
            means[i, j] = (total - total_then[state]) / (steps - steps_then[state])
    return means
