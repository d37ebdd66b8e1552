"""Cournot's oligopoly, with linear demand and costs."""

from functools import cached_property
from typing import Annotated, Any, override

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from learngames.games.core.aggregative import AggregativeGame
from learngames.games.core.extensive_form import MAX_SEATS, Role
from learngames.games.core.moves import Move
from learngames.games.core.prospects import Policies, expectation
from learngames.ops import Value, maximum
from learngames.parameters import Positive


class Cournot(AggregativeGame):
    """Firms choose quantities, and sell them at the price ``max(intercept - slope * total, 0)``.

    Parameters
    ----------
    n_firms, n_quantities, step
        Each firm chooses one of the quantities 0, `step`, 2 * `step`, ...
    intercept, slope
        Of the inverse demand.
    cost
        Of each unit: one number, or one for each firm.

    Examples
    --------
    >>> import learngames as lg
    >>> scores = lg.score(Cournot(), {"firm": np.eye(13)[4]})
    >>> scores.price, scores.payoff_firm, scores.is_nash
    (4.0, 16.0, True)
    """

    name = "cournot"
    action_name = "quantity"

    n_firms: Annotated[int, Field(ge=2, le=MAX_SEATS)] = 2
    n_quantities: Annotated[int, Field(ge=2, le=1_001)] = 13
    step: Positive = 1.0
    intercept: Positive = 12.0
    slope: Positive = 1.0
    cost: float | tuple[float, ...] = 0.0

    @cached_property
    @override
    def roles(self) -> dict[str, Role]:
        return {"firm": Role(1, self.n_quantities, seats=self.n_firms, grid=(self.n_quantities,))}

    def price(self, steps: Value) -> Value:
        """When the firms together make so many steps."""
        return maximum(self.intercept - self.slope * self.step * steps, 0.0)

    @override
    def payoff(self, seat: int, own: Value, others: Value) -> Value:
        cost = self.cost[seat] if isinstance(self.cost, tuple) else self.cost
        return (self.price(own + others) - cost) * self.step * own

    @property
    @override
    def seats_differ(self) -> bool:
        return bool(np.ptp(self.cost))

    @property
    @override
    def labels(self) -> dict[str, list[Any]]:
        return {"firm": [float(f"{self.step * k:.12g}") for k in range(self.n_quantities)]}

    @override
    def measures(self, policies: Policies) -> dict[str, NDArray[Any]]:
        policy, steps = policies["firm"], np.arange(self.n_quantities)
        others = np.arange((self.n_firms - 1) * steps[-1] + 1)
        prices = self.against_others(policy, self.price(others[:, None] + steps))
        quantity = expectation(policy[:, :, 0], self.step * steps).mean(axis=1)
        return {
            "total_quantity": self.n_firms * quantity,
            "price": expectation(policy[:, :, 0], prices).mean(axis=1),
        }

    @override
    def describe(self, move: Move, answer: int) -> str:
        return f"makes {self.step * answer:g}"

    @override
    def check_parameters(self) -> None:
        if isinstance(self.cost, tuple) and len(self.cost) != self.n_firms:
            raise ValueError(f"cost has {len(self.cost)} values for {self.n_firms} firms")
        super().check_parameters()
