"""The market game: buyers compete for one good, with sealed bids."""

from collections.abc import Sequence
from functools import cached_property, reduce
from typing import Annotated, Any, override

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from learngames.games.core.game import Role, all_choose
from learngames.games.core.highest_bid import winning_chances
from learngames.games.core.moves import Choice, Move, Pick, Play
from learngames.games.core.prospects import Policies, Prospects, expectation
from learngames.games.core.sequential import REPLIES, SequentialGame
from learngames.ops import Value, maximum, minimum

MAX_BUYERS = 50


class Market(SequentialGame):
    """Buyers bid at once, and the seller takes the highest bid or none. Ties are drawn by lot.

    The seller gets the price and the winner the good's value less the price. Others get nothing.

    Parameters
    ----------
    n_buyers
        How many buyers meet each seller.
    laboratory
        A value of 1000 and prices 0, 5, ..., 1000, instead of a value of 10 and prices 0.25, 1,
        2, ..., 9, 9.75.
    strategy_method
        The seller chooses the lowest price that it will accept, without seeing the bids.

    Examples
    --------
    >>> Market(n_buyers=2, population=3).members
    {'buyer': 6, 'seller': 3}
    """

    name = "market"

    n_buyers: Annotated[int, Field(ge=2, le=MAX_BUYERS)] = 9

    @property
    def value(self) -> int:
        return 1000 if self.laboratory else 10

    def price(self, bid: Value) -> Value:
        return 5.0 * bid if self.laboratory else minimum(maximum(1.0 * bid, 0.25), 9.75)

    @cached_property
    def prices(self) -> NDArray[np.float64]:
        return self.price(np.arange(201 if self.laboratory else 11))

    @cached_property
    @override
    def roles(self) -> dict[str, Role]:
        count = len(self.prices)
        return {
            "buyer": Role(1, count, seats=self.n_buyers, grid=(count,)),
            "seller": self.accepting_role(count),
        }

    @override
    def play(self, members: Sequence[Value]) -> Play:
        bids = yield from all_choose(self.n_buyers)
        highest = reduce(maximum, bids)
        if self.strategy_method:
            sold = highest >= (yield Choice(self.n_buyers))
        else:
            sold = (yield Choice(self.n_buyers, sees=highest)) == 1
        tied, tickets = 0, []
        for bid in bids:
            tickets.append(tied)
            tied = tied + (bid == highest)
        lot = yield Pick("tie", maximum(tied, 1))
        price = self.price(highest)
        surplus = sold * (self.value - price)
        wins = [(b == highest) & (lot == ticket) for b, ticket in zip(bids, tickets, strict=True)]
        return [*(won * surplus for won in wins), sold * price]

    @property
    @override
    def labels(self) -> dict[str, list[Any]]:
        replies = self.prices.tolist() if self.strategy_method else list(REPLIES)
        return {"buyer": self.prices.tolist(), "seller": replies}

    @cached_property
    @override
    def plans(self) -> dict[str, NDArray[np.int_]]:
        return {"seller": np.tri(len(self.prices), dtype=int).T}

    @cached_property
    @override
    def payoff_ranges(self) -> dict[str, tuple[float, float]]:
        lowest, highest = self.prices[[0, -1]].tolist()
        return {"buyer": (0.0, self.value - lowest), "seller": (0.0, highest)}

    @override
    def prospects(self, policies: Policies) -> dict[str, Prospects]:
        if self.memory:
            return super().prospects(policies)
        buyers, sellers = policies["buyer"], policies["seller"]
        wins, highest = self._bidding(policies)
        accepted = self.replies("seller", policies)[..., 1].mean(axis=1, keepdims=True)
        surplus = wins * accepted * (self.value - self.prices)
        revenue = highest * self.prices
        if self.strategy_method:
            values, reach = revenue[:, None, ::-1].cumsum(axis=-1)[..., ::-1], np.ones(1)
        else:
            values, reach = revenue[..., None] * [0, 1], highest[:, None]
        return {
            "buyer": Prospects.of_one_move(buyers, surplus[:, :, None], np.ones(buyers.shape[:3])),
            "seller": Prospects.of_one_move(
                sellers,
                np.repeat(values[:, None], sellers.shape[1], axis=1),
                np.broadcast_to(reach, sellers.shape[:3]),
            ),
        }

    @override
    def measures(self, policies: Policies) -> dict[str, NDArray[Any]]:
        _, highest = self._bidding(policies)
        rejections = self.replies("seller", policies)[..., 0].mean(axis=1)
        return {
            "price": expectation(highest, self.prices),
            "bid": expectation(policies["buyer"][:, :, 0], self.prices).mean(axis=1),
            "p_top_price": highest[:, -2 if self.laboratory else -1 :].sum(axis=-1),
            "rejection_rate": expectation(highest, rejections),
        }

    @override
    def describe(self, move: Move, answer: int) -> str:
        if not isinstance(move, Choice):
            assert isinstance(move, Pick)
            tie = f"picks number {answer + 1} of the {move.count} highest bidders"
            return tie if move.count > 1 else "has no tie to break"
        if move.seat < self.n_buyers:
            return f"bids {self.prices[answer]:g}"
        if self.strategy_method:
            return f"will accept {self.prices[answer]:g} or more"
        return f"{REPLIES[answer]}s the highest bid, {self.prices[move.sees]:g}"

    def _bidding(self, policies: Policies) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each buyer's chance of winning with each bid, and the distribution of the highest."""
        bids = policies["buyer"][:, :, 0]
        wins = winning_chances(bids, self.n_buyers)
        return wins, self.n_buyers * (bids * wins).mean(axis=1)
