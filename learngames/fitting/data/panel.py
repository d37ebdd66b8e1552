"""Choices, checked and in order."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from learngames.games.core.game import Game
from learngames.player import Player


@dataclass(frozen=True, eq=False)
class Panel:
    """One role's choices. A subject's *history* in it is a run of entries, in order of rounds.

    Attributes
    ----------
    role, game_role
        What the data and the game call the role, if anything.
    strategies
        What the data calls each action.
    subjects, rounds, actions, payoffs, opponents
        An entry for each choice. `subjects` are rows of `Choices.subjects`.
    forgone
        What each action pays, with a row for each of the opponent's.
    """

    role: str | None
    game_role: str | None
    player: Player
    strategies: list[str]
    subjects: NDArray[np.intp]
    rounds: NDArray[np.int64]
    actions: NDArray[np.intp]
    payoffs: NDArray[np.float64] | None
    opponents: NDArray[np.intp] | None = None
    forgone: NDArray[np.float64] | None = None

    @cached_property
    def starts(self) -> NDArray[np.intp]:
        return np.flatnonzero(np.diff(self.subjects, prepend=-1))

    @cached_property
    def lengths(self) -> NDArray[np.intp]:
        return np.diff(self.starts, append=len(self.subjects))

    @cached_property
    def owners(self) -> NDArray[np.intp]:
        """The subject of each history."""
        return self.subjects[self.starts]

    @cached_property
    def counts(self) -> NDArray[np.float64]:
        """How often each history has each action."""
        counts = np.zeros((len(self.starts), self.player.actions))
        np.add.at(counts, (np.repeat(np.arange(len(counts)), self.lengths), self.actions), 1)
        return counts


@dataclass(frozen=True, eq=False)
class Choices:
    """The panels of an experiment. `subjects` holds the columns that identify each subject."""

    panels: list[Panel]
    subjects: pd.DataFrame
    game: Game | None
    notes: list[str] = field(default_factory=list)

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        """How many choices each subject made."""
        everyone = np.concatenate([panel.subjects for panel in self.panels])
        return np.bincount(everyone, minlength=len(self.subjects))

    def only(self, panel: Panel) -> Choices:
        return Choices([panel], self.subjects, self.game)
