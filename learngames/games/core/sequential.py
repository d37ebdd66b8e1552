"""What the games of the laboratory share: two grids, and two ways to play."""

from functools import cached_property
from typing import override

import numpy as np
from numpy.typing import NDArray

from learngames.games.core.game import Game, Role
from learngames.games.core.prospects import Policies

REPLIES = ["reject", "accept"]


class SequentialGame(Game):
    """A game in which later players see earlier moves. A subclass also gives `plans`.

    Parameters
    ----------
    laboratory
        Use the fine grid of the experiment instead of the simplified one.
    strategy_method
        All players choose at once, each a whole plan.
    """

    laboratory: bool = False
    strategy_method: bool = False

    @cached_property
    def plans(self) -> dict[str, NDArray[np.int_]]:
        """The action that each plan takes at each observation, for the roles that observe."""
        raise NotImplementedError

    @property
    @override
    def published_setting(self) -> str | None:
        return None if self.laboratory else "bargaining"

    def replies(self, role: str, policies: Policies) -> NDArray[np.float64]:
        """The policy of a role that moves once, by observation, even if it chooses plans."""
        if not self.strategy_method:
            return policies[role]
        plans = self.plans[role]
        takes = plans[..., None] == np.arange(plans.max() + 1)
        replies = policies[role][:, :, 0] @ takes.reshape(len(plans), -1).astype(float)
        return replies.reshape(*replies.shape[:2], *takes.shape[1:])

    def accepting_role(self, offers: int) -> Role:
        """A role that accepts or rejects one of so many offers. Its plan is a threshold."""
        return Role(1, offers, grid=(offers,)) if self.strategy_method else Role(offers, 2)
