"""The best-shot game: a public good of which only the larger provision counts."""

import itertools
from collections.abc import Sequence
from functools import cached_property
from typing import Any, override

import numpy as np
from numpy.typing import NDArray

from learngames.games.core.game import Role
from learngames.games.core.moves import Choice, Move, Play
from learngames.games.core.prospects import Policies, expectation, mix
from learngames.games.core.sequential import SequentialGame
from learngames.ops import Value, maximum, where

BEST_ALONE = 4


class BestShot(SequentialGame):
    """The first player provides a quantity; the second sees it and provides another.

    With ``q`` the larger of the two, each gets ``1.025 q - 0.025 q**2``, less 0.82 for each unit
    that it provided itself.

    Parameters
    ----------
    laboratory
        Quantities 0, 1, ..., 21 instead of 0, 2 and 4.
    strategy_method
        The second player chooses one of 27 plans, which give a reply to each quantity.

    Examples
    --------
    >>> BestShot(strategy_method=True).labels["second"][18]
    '4/0/0'
    """

    name = "best-shot"

    @property
    def quantities(self) -> range:
        return range(22) if self.laboratory else range(0, 5, 2)

    @cached_property
    @override
    def roles(self) -> dict[str, Role]:
        count = len(self.quantities)
        planner, replier = Role(1, 27, grid=(3, 3, 3)), Role(count, count, grid=(count,))
        return {
            "first": Role(1, count, grid=(count,)),
            "second": planner if self.strategy_method else replier,
        }

    @override
    def play(self, members: Sequence[Value]) -> Play:
        first = yield Choice(0)
        if self.strategy_method:
            plan = yield Choice(1)  # its digits in base 3 are the replies to 0, 2 and 4
            second = where(first == 0, plan // 9, where(first == 1, plan // 3, plan)) % 3
        else:
            second = yield Choice(1, sees=first)
        provided = [self.quantities.step * action for action in (first, second)]
        quantity = maximum(*provided)
        # In thousandths, so that each payoff is the float nearest to its decimal value.
        return [(quantity * (1025 - 25 * quantity) - 820 * own) / 1000 for own in provided]

    @property
    @override
    def labels(self) -> dict[str, list[Any]]:
        """A plan is named by its replies to 0, 2 and 4."""
        labels: dict[str, list[Any]] = {role: list(self.quantities) for role in self.roles}
        if self.strategy_method:
            replies = self.quantities.step * self.plans["second"]
            labels["second"] = ["/".join(map(str, plan)) for plan in replies]
        return labels

    @cached_property
    @override
    def plans(self) -> dict[str, NDArray[np.int_]]:
        return {"second": np.array(list(itertools.product(range(3), repeat=3)))}

    @override
    def measures(self, policies: Policies) -> dict[str, NDArray[Any]]:
        quantities, first = np.array(self.quantities), policies["first"][:, :, 0]
        replies = mix(self.partners("first"), self.replies("second", policies))
        larger = np.maximum(quantities[:, None], quantities)
        columns = {
            "quantity_first": expectation(first, quantities),
            "quantity_second": expectation(first, expectation(replies, quantities)),
            "quantity": expectation(first, expectation(replies, larger)),
            "p_first_provides_0": first[..., 0],
            "p_second_answers_4": replies[..., 0, self.quantities.index(BEST_ALONE)],
        }
        return {name: by_member.mean(axis=1) for name, by_member in columns.items()}

    @override
    def describe(self, move: Move, answer: int) -> str:
        assert isinstance(move, Choice)
        if move.seat == 1 and self.strategy_method:
            return f"will answer 0/2/4 with {self.labels['second'][answer]}"
        return f"provides {self.quantities[answer]}"

    @override
    def check_parameters(self) -> None:
        if self.laboratory and self.strategy_method:
            raise ValueError(
                "strategy_method needs the simplified grid: with laboratory=True the second "
                "player would have 22**22 plans"
            )
