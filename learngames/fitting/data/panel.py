"""Choices, checked and in order."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from learngames.fitting.data.column import numbered
from learngames.games.core.game import Game
from learngames.player import Player


class Tally(NamedTuple):
    """A row for each history and each observation that occurs in it."""

    histories: NDArray[np.intp]
    observations: NDArray[np.intp]
    counts: NDArray[np.float64]  # how often each action was taken
    first_actions: NDArray[np.intp]
    of_choice: NDArray[np.intp]  # each choice's row


@dataclass(frozen=True, eq=False, kw_only=True)
class Panel:
    """One role's choices in one treatment. A subject's *history* is a run of entries, in order.

    Attributes
    ----------
    role, game_role
        What the data and the game call the role, if anything.
    strategies, sights
        What the data calls each action and each observation.
    rows, subjects
        For each choice, its row of `Choices.rounds` and of `Choices.subjects`.
    rounds, periods
        For each choice, the round to show, and the learner's own clock, which starts at 1.
    payoffs
        NaN where a payoff is not known.
    opponents, forgone
        Each choice's row of `forgone`, which says what each action would have paid; or -1.
    """

    role: str | None
    treatment: str | None
    game: Game | None
    game_role: str | None
    player: Player
    strategies: list[str]
    sights: list[str]
    rows: NDArray[np.intp]
    subjects: NDArray[np.intp]
    rounds: NDArray[np.int64]
    periods: NDArray[np.int64]
    observations: NDArray[np.intp]
    actions: NDArray[np.intp]
    payoffs: NDArray[np.float64] | None
    opponents: NDArray[np.intp] | None = None
    forgone: NDArray[np.float64] | None = None

    @property
    def title(self) -> str:
        """Such as "treatment high, role buyer"; empty if the data has neither."""
        names = {"treatment": self.treatment, "role": self.role}
        return ", ".join(f"{kind} {name}" for kind, name in names.items() if name)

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
    def histories(self) -> NDArray[np.intp]:
        """The history of each choice."""
        return np.repeat(np.arange(len(self.starts)), self.lengths)

    @cached_property
    def tally(self) -> Tally:
        rows = numbered(self.histories, self.observations)
        first, size = np.unique(rows, return_index=True)[1], self.player.actions
        counts = np.bincount(rows * size + self.actions, minlength=len(first) * size)
        table = counts.reshape(-1, size).astype(float)
        return Tally(
            self.histories[first], self.observations[first], table, self.actions[first], rows
        )

    def earlier(self, amounts: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each choice, the sum of the amounts of the earlier choices in its history."""
        before = pd.Series(amounts).groupby(self.histories).shift(fill_value=0)
        return np.asarray(before.groupby(self.histories).cumsum(), np.float64)


@dataclass(frozen=True, eq=False)
class Choices:
    """The panels of an experiment.

    Attributes
    ----------
    subjects, rounds
        The columns that identify each subject, and each row's round.
    clusters
        Each subject's cluster.
    """

    panels: list[Panel]
    subjects: pd.DataFrame
    rounds: pd.DataFrame
    clusters: NDArray[np.intp]
    notes: list[str] = field(default_factory=list)

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        """How many choices each subject made."""
        everyone = np.concatenate([panel.subjects for panel in self.panels])
        return np.bincount(everyone, minlength=len(self.subjects))

    @cached_property
    def used_clusters(self) -> NDArray[np.intp]:
        return np.unique(self.clusters[self.counts > 0])

    def by_cluster(self, amounts: NDArray[np.float64]) -> NDArray[np.float64]:
        """Add up the subjects' amounts, along the first axis, within each of `used_clusters`."""
        sums = np.zeros((self.clusters.max() + 1, *amounts.shape[1:]))
        np.add.at(sums, self.clusters, amounts)
        return sums[self.used_clusters]

    def split(self, attribute: str) -> list[Self]:
        """The choices of each role, or of each treatment."""
        names = [getattr(panel, attribute) for panel in self.panels]
        return [
            replace(self, panels=[p for p in self.panels if getattr(p, attribute) == name])
            for name in dict.fromkeys(names)
        ]
