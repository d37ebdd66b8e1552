"""The linear public goods game."""

from functools import cached_property
from typing import Annotated, Any, override

from numpy.typing import NDArray
from pydantic import Field

from learngames.games.core.aggregative import AggregativeGame
from learngames.games.core.extensive_form import MAX_SEATS, Role
from learngames.games.core.moves import Move
from learngames.games.core.prospects import Policies, expectation
from learngames.ops import Value
from learngames.parameters import NonNegative


class PublicGoods(AggregativeGame):
    """Each player contributes some of its tokens to a project that pays everyone alike.

    Parameters
    ----------
    n_players
        The size of a group.
    endowment
        Each player's tokens. It contributes 0, 1, ... or all of them, and keeps the rest.
    marginal_return
        What each player gets for every token in the project.

    Examples
    --------
    >>> PublicGoods().payoff_ranges
    {'player': (8.0, 44.0)}
    """

    name = "public-goods"
    action_name = "contribution"

    n_players: Annotated[int, Field(ge=2, le=MAX_SEATS)] = 4
    endowment: Annotated[int, Field(ge=1, le=1_000)] = 20
    marginal_return: NonNegative = 0.4

    @cached_property
    @override
    def roles(self) -> dict[str, Role]:
        count = self.endowment + 1
        return {"player": Role(1, count, seats=self.n_players, grid=(count,))}

    @override
    def payoff(self, seat: int, own: Value, others: Value) -> Value:
        return self.endowment - own + self.marginal_return * (own + others)

    @override
    def measures(self, policies: Policies) -> dict[str, NDArray[Any]]:
        pooled = policies["player"][:, :, 0].mean(axis=1)
        return {
            "contribution": expectation(pooled, self.labels["player"]),
            "p_free_riding": pooled[:, 0],
        }

    @override
    def describe(self, move: Move, answer: int) -> str:
        return f"contributes {answer} of {self.endowment}"
