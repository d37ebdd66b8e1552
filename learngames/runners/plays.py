"""The log of what was played, as a tidy table."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from learngames.analysis.metrics import Columns
from learngames.games.core.game import Game

NO_MOVE = -1


class Log(NamedTuple):
    """Each array has the axes (runs, logged periods, matches, moves of a match).

    The action is `NO_MOVE` where a move was not reached, or the run had ended.
    """

    seat: NDArray[Any]
    member: NDArray[Any]
    observation: NDArray[Any]
    action: NDArray[Any]
    payoff: NDArray[np.float64]


def tidy(game: Game, runs: range, periods: NDArray[Any], log: Log) -> Columns:
    """One row a move, in the order of play. `periods` are each run's logged ones."""
    made = log.action != NO_MOVE
    run, slot, match, _ = made.nonzero()
    return {
        "run": runs.start + run,
        "period": periods[run, slot],
        "match": match,
        "role": np.array(game.seats)[np.broadcast_to(log.seat, made.shape)[made]],
        "member": log.member[made].astype(np.int64),
        "observation": log.observation[made].astype(np.int64),
        "action": log.action[made].astype(np.int64),
        "payoff": log.payoff[made],
    }
