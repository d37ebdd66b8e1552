"""The ultimatum game."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, override

import numpy as np
from numpy.typing import NDArray

from learngames.games.core.game import Role
from learngames.games.core.moves import Choice, Move, Play
from learngames.games.core.prospects import Policies, expectation, mix
from learngames.games.core.sequential import REPLIES, SequentialGame
from learngames.ops import Value


class Ultimatum(SequentialGame):
    """The proposer demands part of a pie. If the responder rejects, neither gets anything.

    Parameters
    ----------
    laboratory
        A pie of 1000 and demands 0, 5, ..., 1000, instead of a pie of 10 and demands 1, ..., 9.
    strategy_method
        The responder chooses the highest demand that it will accept, without seeing the demand.

    Examples
    --------
    >>> Ultimatum().labels
    {'proposer': [1, 2, 3, 4, 5, 6, 7, 8, 9], 'responder': ['reject', 'accept']}
    """

    name = "ultimatum"

    @property
    def pie(self) -> int:
        return 1000 if self.laboratory else 10

    @property
    def demands(self) -> range:
        return range(0, 1001, 5) if self.laboratory else range(1, 10)

    @cached_property
    @override
    def roles(self) -> dict[str, Role]:
        count = len(self.demands)
        return {"proposer": Role(1, count, grid=(count,)), "responder": self.accepting_role(count)}

    @override
    def play(self, members: Sequence[Value]) -> Play:
        demand = yield Choice(0)
        if self.strategy_method:
            accepted = demand <= (yield Choice(1))
        else:
            accepted = (yield Choice(1, sees=demand)) == 1
        kept = self.demands.start + self.demands.step * demand
        return accepted * kept, accepted * (self.pie - kept)

    @property
    @override
    def labels(self) -> dict[str, list[Any]]:
        replies = self.demands if self.strategy_method else REPLIES
        return {"proposer": list(self.demands), "responder": list(replies)}

    @cached_property
    @override
    def plans(self) -> dict[str, NDArray[np.int_]]:
        return {"responder": np.tri(len(self.demands), dtype=int)}

    @override
    def measures(self, policies: Policies) -> dict[str, NDArray[Any]]:
        demands, proposals = np.array(self.demands, float), policies["proposer"][:, :, 0]
        rejections = mix(self.partners("proposer"), self.replies("responder", policies)[..., 0])
        pooled = proposals.mean(axis=1)
        return {
            "demand": expectation(pooled, demands),
            "modal_demand": demands[pooled.argmax(axis=-1)],
            "p_top_demand": expectation(pooled, demands >= self.pie - self.demands.step),
            "rejection_rate": expectation(proposals, rejections).mean(axis=1),
        }

    @override
    def describe(self, move: Move, answer: int) -> str:
        assert isinstance(move, Choice)
        if move.seat == 0:
            return f"demands {self.demands[answer]} of {self.pie}"
        if self.strategy_method:
            return f"will accept demands up to {self.demands[answer]}"
        return f"{REPLIES[answer]}s"
