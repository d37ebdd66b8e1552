"""The volunteer's dilemma."""

from functools import cached_property
from typing import Annotated, Any, override

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from learngames.games.core.aggregative import AggregativeGame
from learngames.games.core.extensive_form import MAX_SEATS, Role
from learngames.games.core.moves import Move
from learngames.games.core.prospects import Policies, expectation
from learngames.ops import Value, where
from learngames.parameters import NonNegative


class VolunteersDilemma(AggregativeGame):
    """Each player abstains (action 0) or volunteers (1). One volunteer is enough for all.

    Parameters
    ----------
    n_players
        The size of a group.
    benefit
        What everyone gets if somebody volunteers.
    cost
        What each volunteer pays.
    fallback
        What everyone gets if nobody does.

    Examples
    --------
    >>> VolunteersDilemma(n_players=6).payoff_ranges
    {'player': (0.2, 1.0)}
    """

    name = "volunteers-dilemma"

    n_players: Annotated[int, Field(ge=2, le=MAX_SEATS)] = 3
    benefit: float = 1.0
    cost: NonNegative = 0.2
    fallback: float = 0.2

    @cached_property
    @override
    def roles(self) -> dict[str, Role]:
        return {"player": Role(1, 2, seats=self.n_players)}

    @override
    def payoff(self, seat: int, own: Value, others: Value) -> Value:
        return where(own + others > 0, self.benefit - self.cost * own, self.fallback)

    @property
    @override
    def labels(self) -> dict[str, list[Any]]:
        return {"player": ["abstain", "volunteer"]}

    @override
    def measures(self, policies: Policies) -> dict[str, NDArray[Any]]:
        policy, nobody = policies["player"], np.zeros((self.n_players, 2))
        nobody[0, 0] = 1
        none = expectation(policy[:, :, 0], self.against_others(policy, nobody))
        return {"p_volunteer": policy[:, :, 0, 1].mean(axis=1), "p_no_volunteer": none.mean(axis=1)}

    @override
    def describe(self, move: Move, answer: int) -> str:
        return f"{self.labels['player'][answer]}s"
