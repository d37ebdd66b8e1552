"""How far a population shares one language."""

import numpy as np
from numpy.typing import NDArray

from learngames.games.core.prospects import Policies
from learngames.games.core.signalling import SignallingGame

# Replies that vary less than this say next to nothing, so the measure fades to 0 under babbling.
LEAST_VARIANCE = 1e-4


def common_language(game: SignallingGame, policies: Policies) -> dict[str, NDArray[np.float64]]:
    """The share of the variance in replies that is due to the state, and not to who is paired.

    Every sender is paired with every receiver, neighbours or not. A pair's reply to a state is
    its expected action or, where actions have no order, its probability of each. The share is 1
    if all pairs reply alike, whichever synonyms they use, and 0 under babbling.
    """
    prior = game.state_probabilities[:, None]
    heard = game.through_channel(policies["sender"])
    replies = policies["receiver"]
    if game.roles["receiver"].grid:
        replies = replies @ np.linspace(0, 1, replies.shape[-1])[:, None]
    by_state = heard.mean(axis=1) @ replies.mean(axis=1)
    overall = (prior * by_state).sum(axis=1, keepdims=True)
    explained = (prior * (by_state - overall) ** 2).sum(axis=2).sum(axis=1)
    # The mean square over all pairs factors into a mean over senders and one over receivers.
    senders = _mean_products(np.sqrt(prior) * heard)
    receivers = _mean_products((replies - overall[:, None]).swapaxes(2, 3))
    variance = (senders * receivers).sum(axis=2).sum(axis=1)
    return {"common_language": np.minimum(explained / np.maximum(variance, LEAST_VARIANCE), 1)}


def _mean_products(tables: NDArray[np.float64]) -> NDArray[np.float64]:
    """The mean of ``table.T @ table`` over the members, for (runs, members, rows, messages)."""
    runs, members, _, messages = tables.shape
    stacked = np.ascontiguousarray(tables).reshape(runs, -1, messages)
    return stacked.swapaxes(1, 2) @ stacked / members
