"""Which partitional equilibrium a run reached, judged by the actions that each state leads to."""

import functools

import numpy as np
from numpy.typing import NDArray

from learngames.analysis.signalling.equilibria import Equilibria, has_partition_equilibria
from learngames.analysis.signalling.partition_search import tied_with_best
from learngames.errors import InputError
from learngames.games.cheap_talk import CheapTalk
from learngames.games.core.prospects import Policies, mix
from learngames.games.core.signalling import SignallingGame

NO_EQUILIBRIUM = -1
NOT_RANKED = -2
STRAY_MASS = 0.01


def replies_faced(game: SignallingGame, policies: Policies) -> NDArray[np.float64]:
    """Each sender's partners' average policy: (runs, senders, messages, actions)."""
    receivers = policies["receiver"]
    return receivers if receivers.shape[1] == 1 else mix(game.partners("sender"), receivers)


def induced_actions(game: SignallingGame, policies: Policies) -> NDArray[np.float64]:
    """The distribution of the action in each state: (runs, senders, states, actions)."""
    return game.through_channel(policies["sender"]) @ replies_faced(game, policies)


def equilibrium_reached(game: CheapTalk, policies: Policies) -> NDArray[np.int64]:
    """Each run's index in `partition_equilibria(game)`, or one of the two markers above."""
    reached = np.full(len(policies["sender"]), NOT_RANKED, np.int64)
    if not has_partition_equilibria(game):
        return reached
    reached[:] = NO_EQUILIBRIUM
    induced = induced_actions(game, policies).mean(axis=1)
    runs, starts = _equilibrium_outcomes(game, induced)
    positions: dict[bytes, int] = {}
    for run, own in zip(runs.tolist(), starts, strict=True):
        if (key := own.tobytes()) not in positions:
            positions[key] = _position(game, np.bincount(own)[np.unique(own)].tolist())
        reached[run] = positions[key]
    return reached


def _equilibrium_outcomes(
    game: CheapTalk, induced: NDArray[np.float64]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The runs whose outcome is an equilibrium, and where each state's block starts in them."""
    states = np.arange(game.n_states)
    starts = np.zeros(induced.shape[:2], np.intp)
    is_cut = np.abs(induced[:, 1:] - induced[:, :-1]).sum(axis=-1) > 2 * STRAY_MASS
    starts[:, 1:] = np.maximum.accumulate(is_cut * states[1:], axis=1)

    beliefs = (starts[:, :, None] == starts[:, None]) * game.state_probabilities
    on_best = induced * tied_with_best(beliefs @ game.receiver_table[0, :, 0])
    runs = np.flatnonzero(on_best.sum(axis=-1).min(axis=-1) > 1 - STRAY_MASS)

    # Stray mass is dropped, or it would break the sender's exact ties.
    replies = on_best[runs[:, None], starts[runs]]
    replies *= replies >= STRAY_MASS * replies.max(axis=-1, keepdims=True)
    replies /= replies.sum(axis=-1, keepdims=True)
    as_each_state = game.sender_table[0, :, 0] @ replies.swapaxes(1, 2)
    runs = runs[tied_with_best(as_each_state)[:, states, states].all(axis=-1)]
    return runs, starts[runs]


def _position(game: CheapTalk, blocks: list[int]) -> int:
    equilibria = _equilibria(game)
    position = equilibria.position(blocks) if equilibria else None
    return NOT_RANKED if position is None else position


@functools.lru_cache(maxsize=8)
def _equilibria(game: CheapTalk) -> Equilibria | None:
    try:
        return Equilibria(game)
    except InputError:  # past the search's limit, which must not cost the user a finished run
        return None
