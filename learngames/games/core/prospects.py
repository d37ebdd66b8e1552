"""What players can expect under given policies."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

type Policies = dict[str, NDArray[np.float64]]
"""For each role, an array (runs, members, observations, actions)."""

ON_PATH = 1e-3
"""An observation that is no likelier than this does not count as reached."""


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
            reach > ON_PATH,
        )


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
