"""Price competition under logit demand (Calvano, Calzolari, Denicolò and Pastorello 2020)."""

from collections.abc import Sequence
from functools import cached_property, reduce
from typing import Annotated, Any, override

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from learngames.games.core.extensive_form import MAX_SEATS
from learngames.games.core.game import Game, Role, all_choose, table
from learngames.games.core.logit_demand import joint_markup, nash_markups
from learngames.games.core.moves import Choice, Move, Play
from learngames.games.core.prospects import Policies, expectation
from learngames.ops import Value, exp, maximum
from learngames.parameters import NonNegative, Positive

MAX_PRICES = 1_000
MAX_TABLE = 250_000


class Pricing(Game):
    """Firms set prices at once, and each earns its price less its cost on what it sells.

    Firm ``i`` sells ``exp((quality_i - price_i) / differentiation)``, divided by the sum of these
    terms over all firms and the outside good, whose price is 0.

    Parameters
    ----------
    n_firms, n_prices
        A firm's prices are evenly spaced from its Nash price to its joint-profit price.
    memory
        How many rounds of prices the firms remember.
    cost, quality
        One number, or one for each firm.
    outside
        The quality of the outside good.
    differentiation
        Near 0, the products are perfect substitutes.
    margin
        The prices reach this share of their span beyond both ends.

    Examples
    --------
    >>> game = Pricing()
    >>> game.nash_prices.round(3).tolist(), game.joint_prices.round(3).tolist()
    ([1.473, 1.473], [1.925, 1.925])
    >>> game.player("firm").shape
    (225, 15)
    """

    name = "pricing"
    action_name = "price"

    n_firms: Annotated[int, Field(ge=2, le=MAX_SEATS)] = 2
    n_prices: Annotated[int, Field(ge=2, le=MAX_PRICES)] = 15
    memory: Annotated[int, Field(ge=0)] = 1
    cost: float | tuple[float, ...] = 1.0
    quality: float | tuple[float, ...] = 2.0
    outside: float = 0.0
    differentiation: Positive = 0.25
    margin: NonNegative = 0.1

    @cached_property
    @override
    def roles(self) -> dict[str, Role]:
        return {"firm": Role(1, self.n_prices, seats=self.n_firms, grid=(self.n_prices,))}

    @override
    def play(self, members: Sequence[Value]) -> Play:
        actions = yield from all_choose(self.n_firms)
        if self.n_firms * self.n_prices**self.n_firms <= MAX_TABLE:  # quicker than exponentials
            return [self.profits[firm, *actions] for firm in range(self.n_firms)]
        return self._profits_at(
            [self.prices[k, a] for k, a in zip(self._kinds, actions, strict=True)]
        )

    @table
    def costs(self) -> NDArray[np.float64]:
        return np.full(self.n_firms, self.cost)

    @table
    def qualities(self) -> NDArray[np.float64]:
        return np.full(self.n_firms, self.quality)

    @table
    def prices(self) -> NDArray[np.float64]:
        """By (firm, action)."""
        beyond = self.margin * (self.joint_prices - self.nash_prices)
        ends = self.nash_prices - beyond, self.joint_prices + beyond
        return np.linspace(*ends, self.n_prices).T.copy()

    @table
    def profits(self) -> NDArray[np.float64]:
        """By (firm, first firm's action, second firm's action, ...)."""
        return np.array(self._profits_at(np.meshgrid(*self.prices, indexing="ij")))

    @cached_property
    def nash_prices(self) -> NDArray[np.float64]:
        """The equilibrium of one round, if any price could be set."""
        return self.costs + self.differentiation * nash_markups(self._advantages)

    @cached_property
    def joint_prices(self) -> NDArray[np.float64]:
        """The prices at which the sum of the profits is highest."""
        return self.costs + self.differentiation * joint_markup(self._advantages)

    @cached_property
    def nash_profits(self) -> NDArray[np.float64]:
        return np.array(self._profits_at(list(self.nash_prices)))

    @cached_property
    def joint_profits(self) -> NDArray[np.float64]:
        return np.array(self._profits_at(list(self.joint_prices)))

    @override
    def measures(self, policies: Policies) -> dict[str, NDArray[Any]]:
        profit = self.prospects(policies)["firm"].payoff.mean(axis=1)
        nash, joint = self.nash_profits.mean(), self.joint_profits.mean()
        prices = self.prices[:1] if self._alike else self.prices
        return {
            "profit_gain": (profit - nash) / (joint - nash),
            "mean_price": expectation(policies["firm"][:, :, 0], prices).mean(axis=1),
        }

    @property
    @override
    def labels(self) -> dict[str, list[Any]]:
        """Firms that differ have prices of their own, and then the actions are just numbered."""
        return {"firm": self.prices[0].tolist()} if self._alike else super().labels

    @override
    def action_levels(self, seat: int) -> NDArray[np.float64]:
        return self.prices[seat]

    @override
    def describe(self, move: Move, answer: int) -> str:
        assert isinstance(move, Choice)
        return f"sets the price {self.prices[move.seat, answer]:.4g}"

    @override
    def check_parameters(self) -> None:
        for name, value in {"cost": self.cost, "quality": self.quality}.items():
            if isinstance(value, tuple) and len(value) != self.n_firms:
                raise ValueError(f"{name} has {len(value)} values for {self.n_firms} firms")
        if not self.fixed_partners and not self._alike:
            raise ValueError("firms that differ in cost or quality cannot form a population")
        if not self.joint_profits.sum() > self.nash_profits.sum() * (1 + 1e-9):
            raise ValueError(
                "the firms hardly compete, so their Nash and joint-profit prices are the same: "
                "lower outside or cost, or raise quality"
            )

    @property
    def _alike(self) -> bool:
        return not (np.ptp(self.costs) or np.ptp(self.qualities))

    @property
    def _kinds(self) -> Sequence[int]:
        """Each firm's row of the tables. Sharing one lets the tree find that firms are alike."""
        return [0] * self.n_firms if self._alike else range(self.n_firms)

    @property
    def _advantages(self) -> NDArray[np.float64]:
        return (self.qualities - self.costs - self.outside) / self.differentiation

    def _profits_at(self, prices: Sequence[Value]) -> list[Value]:
        firms = list(zip(self._kinds, prices, strict=True))
        appeals = [self.qualities[kind] - price for kind, price in firms]
        best = reduce(maximum, appeals, self.outside)  # subtracted so that nothing overflows
        weights = [exp((each - best) / self.differentiation) for each in (*appeals, self.outside)]
        whole = sum(weights)
        return [(p - self.costs[kind]) * weights[i] / whole for i, (kind, p) in enumerate(firms)]
