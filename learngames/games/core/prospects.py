"""What players can expect under given policies."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

type Policies = dict[str, NDArray[np.float64]]
"""For each role, an array (runs, members, observations, actions)."""

ON_PATH = 1e-3
"""An observation that is no likelier than this does not count as reached."""
SMALL_MASS = 0.01
"""So much probability may be astray in what counts as an equilibrium."""


class Prospects(NamedTuple):
    """One role's expectations. Each array starts with the axes (runs, members).

    Attributes
    ----------
    payoff, best_payoff
        The ex-ante payoff under the player's policy, and under a best reply to the others.
    values
        For each observation and action, the expected payoff given that observation, if the
        player's own later moves are best replies. It is 0 where the observation cannot occur.
    on_path
        Whether each observation is reached.
    """

    payoff: NDArray[np.float64]
    best_payoff: NDArray[np.float64]
    values: NDArray[np.float64]
    on_path: NDArray[np.bool]

    @classmethod
    def of_one_move(
        cls,
        policy: NDArray[np.float64],
        joint_values: NDArray[np.float64],
        reach: NDArray[np.float64],
    ) -> Self:
        """For a player who moves once. `joint_values` are the values times the `reach`."""
        return cls(
            (policy * joint_values).sum(axis=-1).sum(axis=-1),
            joint_values.max(axis=-1).sum(axis=-1),
            conditional(joint_values, reach[..., None]),
            likely(reach),
        )


def likely(reach: NDArray[np.float64]) -> NDArray[np.bool]:
    """Which observations are reached. Rare ones count too if together they are not rare."""
    return (reach > ON_PATH) | ~negligible(reach)


def negligible(chances: NDArray[np.float64]) -> NDArray[np.bool]:
    """The least chances of each row, as many as sum to less than `SMALL_MASS`."""
    rising = np.sort(chances, axis=-1)
    kept = np.where(rising.cumsum(axis=-1) >= SMALL_MASS, rising, np.inf)
    return chances < kept.min(axis=-1, keepdims=True)


def expectation(probabilities: NDArray[np.float64], values: Any) -> NDArray[np.float64]:
    """The mean over the last axis. A matrix product would round differently in each batch."""
    return (probabilities * values).sum(axis=-1)


def conditional(
    joint: NDArray[np.float64], probability: NDArray[np.float64]
) -> NDArray[np.float64]:
    """`joint / probability`, and 0 where the condition cannot hold."""
    return np.divide(joint, probability, out=np.zeros_like(joint), where=probability > 0)


def mix(shares: NDArray[np.float64], tables: NDArray[np.float64]) -> NDArray[np.float64]:
    """Average `tables` (runs, partners, ...) with each member's `shares` (members, partners)."""
    if (shares == shares[0]).all():  # random matching: one average serves every member
        return np.repeat(_mix(shares[:1], tables), len(shares), axis=1)
    return _mix(shares, tables)


def _mix(shares: NDArray[np.float64], tables: NDArray[np.float64]) -> NDArray[np.float64]:
    mixed = shares @ tables.reshape(*tables.shape[:2], -1)
    return mixed.reshape(len(tables), len(shares), *tables.shape[2:])
