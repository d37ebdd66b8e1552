"""What a sender's messages say about the state."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from learngames.games.prospects import Policies
from learngames.games.signalling import SignallingGame


def language_measures(game: SignallingGame, policies: Policies) -> dict[str, NDArray[Any]]:
    """The columns that sender-receiver games add to a result table."""
    received = game.through_channel(policies["sender"])
    information = mutual_information(game.state_probabilities, received)
    return {"mutual_information": information.mean(axis=1)}


def mutual_information(
    prior: NDArray[np.float64], policy: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Between state and message, as a share of the state's entropy, for (..., states, messages)."""
    joint = prior[:, None] * policy
    marginal = joint.sum(axis=-2, keepdims=True)
    lift = np.divide(policy, marginal, out=np.ones_like(joint), where=joint > 0)
    information = (joint * np.log(lift)).sum(axis=-1).sum(axis=-1)
    return np.clip(information / -(prior * np.log(prior)).sum(), 0, 1)
