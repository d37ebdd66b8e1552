"""How much a message says about the state, for policies with the axes (..., states, messages)."""

import numpy as np
from numpy.typing import NDArray

from learngames.games.core.prospects import conditional


def mutual_information(
    prior: NDArray[np.float64], policy: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Between state and message, as a share of the state's entropy."""
    joint = prior[:, None] * policy
    marginal = joint.sum(axis=-2, keepdims=True)
    lift = np.divide(policy, marginal, out=np.ones_like(joint), where=joint > 0)
    information = (joint * np.log(lift)).sum(axis=-1).sum(axis=-1)
    entropy = -(prior * np.log(prior, out=np.zeros_like(prior), where=prior > 0)).sum()
    return _share(information / (entropy or np.inf))


def residual_variance(
    prior: NDArray[np.float64], policy: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The share of the variance of evenly spaced states that is left once the message is known."""
    states = np.arange(len(prior))
    deviations = states - prior @ states
    shifts = (prior * deviations) @ policy
    explained = conditional(shifts * shifts, prior @ policy).sum(axis=-1)
    return _share(1 - explained / (prior @ deviations**2 or np.inf))


def _share(ratio: NDArray[np.float64]) -> NDArray[np.float64]:
    """Without the rounding error that would keep babbling from exactly 0, and truth from 1."""
    return np.minimum(np.maximum(ratio, 0), 1).round(14)
