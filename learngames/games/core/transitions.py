"""One round of a game with a state, as tables."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from learngames.games.core.extensive_form import ExtensiveForm
from learngames.games.core.leaves import sample, walk


class Transitions(NamedTuple):
    """Row ``own_state * profiles + profile`` says what follows from that profile of actions.

    Its outcomes are those from ``starts[row]`` up to ``starts[row + 1]``.
    """

    payoffs: NDArray[np.float64]  # (rows, seats), expected over chance
    starts: NDArray[np.int_]
    next_states: NDArray[np.int_]  # the game's own
    chances: NDArray[np.float64]

    @classmethod
    def of(cls, stage: ExtensiveForm) -> Self:
        states, profiles = stage.own_states, stage.numbering.profiles
        strides, parts = stage.numbering.strides, []
        for part in walk(stage):
            profile = sum(strides[move.seat] * answer for move, answer in part.choices())
            rows, chance = part.states * profiles + profile, part.chance
            parts.append((rows, part.next_states, chance, part.payoffs))
        rows, next_states, chance, payoffs = (np.hstack(each) for each in zip(*parts, strict=True))
        chance /= np.bincount(rows, chance)[rows]  # exactly 1 where chance has no say
        possible = chance > 0
        outcomes, which = np.unique((rows * states + next_states)[possible], return_inverse=True)
        return cls(
            np.column_stack([np.bincount(rows, chance * own) for own in payoffs]),
            np.searchsorted(outcomes // states, np.arange(states * profiles + 1)),
            outcomes % states,
            np.bincount(which, chance[possible]),
        )


def check_state_is_seen(stage: ExtensiveForm) -> None:
    """The metrics solve each player's decision problem, which needs it to see the state."""
    played = sample(stage)
    if not stage.simultaneous or any(np.any(m.sees != played.states) for m, _ in played.choices()):
        raise ValueError(
            "in a game with own_states every seat chooses once a round and sees the state: give "
            f"each role {stage.own_states:,} observations, and yield Choice(seat, sees=state) for "
            "each seat"
        )
