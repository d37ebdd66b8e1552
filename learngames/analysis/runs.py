"""What the analyses need of a result."""

from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from learngames.errors import InputError
from learngames.games.core.game import Game
from learngames.games.core.prospects import Policies


@runtime_checkable
class Runs(Protocol):
    """A `Result`, which belongs to a layer above."""

    @property
    def game(self) -> Game: ...
    @property
    def agents(self) -> Mapping[str, Any]: ...
    @property
    def columns(self) -> Mapping[str, NDArray[Any]]: ...
    @property
    def policies(self) -> Mapping[str, NDArray[np.float64]]: ...


def final_policies(result: Runs, argument: str = "result") -> Policies:
    """With an axis of members for every role."""
    if not (isinstance(result, Runs) and isinstance(result.game, Game) and result.policies):
        raise InputError(
            f"{argument} should hold the runs of one game, with their policies: what simulate "
            "returns, or one of a sweep's cells()"
        )
    return {
        role: own.reshape(len(own), -1, *own.shape[-2:]) for role, own in result.policies.items()
    }
