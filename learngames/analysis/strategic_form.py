"""A game of two players as two matrices, with a row or a column for each pure strategy."""

import itertools
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from learngames.errors import InputError
from learngames.games.core.checks import check_game
from learngames.games.core.game import Game
from learngames.games.core.leaves import leaves
from learngames.games.core.moves import Choice

type Floats = NDArray[np.float64]

MAX_PURE_STRATEGIES = 4096
MAX_WORK = 5_000_000
ROUNDING = 1e-14


class Payoffs(NamedTuple):
    """A seat's payoffs by (own strategy, other's), and how far rounding may have moved each."""

    values: Floats
    errors: Floats

    def among(self, own: NDArray[np.intp], others: NDArray[np.intp]) -> Payoffs:
        return Payoffs(self.values[np.ix_(own, others)], self.errors[np.ix_(own, others)])

    def regrets(self) -> Payoffs:
        """What each strategy earns less than the best reply; 0 if that is only rounding."""
        best = self.values.argmax(axis=0), np.arange(self.values.shape[1])
        regrets, errors = self.values[best] - self.values, self.errors[best] + self.errors
        return Payoffs(np.where(regrets > errors, regrets, 0), errors)


class StrategicForm:
    """Of strategies that differ only where their own moves keep play from going, it has one.

    Attributes
    ----------
    strategies
        For each seat: (strategies, observations), the action taken.
    allowed
        For each seat: (strategies, leaves), 1 where the strategy lets play reach the leaf.
    """

    def __init__(self, game: Game) -> None:
        roles = [game.roles[name] for name in _two_seats(game)]
        self.game = game
        sizes = [role.actions ** min(role.observations, 64) for role in roles]
        if max(sizes) > MAX_PURE_STRATEGIES:
            raise InputError(
                f"a player of this game has more than {MAX_PURE_STRATEGIES:,} pure strategies, "
                "which is too many to list"
            )
        self.leaves = leaves(game)
        if sum(sizes) * len(self.leaves.chance) > MAX_WORK:
            raise InputError(
                f"the game's {sum(sizes):,} pure strategies and {len(self.leaves.chance):,} ways "
                f"to end are too many to list: their product may be at most {MAX_WORK:,}"
            )
        self.strategies, self.allowed = [], []
        for seat, role in enumerate(roles):
            every = np.array([*itertools.product(range(role.actions), repeat=role.observations)])
            allowed = np.ones((len(every), len(self.leaves.chance)), bool)
            for move, answer in self._choices(seat):
                allowed &= (every[:, move.sees] == answer) | (move.reached == 0)
            kept = np.sort(np.unique(np.packbits(allowed, axis=1), axis=0, return_index=True)[1])
            self.strategies.append(every[kept])
            self.allowed.append(allowed[kept].astype(float))

    @cached_property
    def payoffs(self) -> list[Payoffs]:
        """Each seat's expected payoffs."""
        found = []
        for seat, at_leaves in enumerate(self.leaves.payoffs):
            own, other = self.allowed[seat] * self.leaves.chance, self.allowed[1 - seat].T
            # A payoff near 0 may be what is left of a difference between ordinary ones.
            sizes = np.abs(at_leaves) + np.median(np.abs(at_leaves))
            found.append(Payoffs((own * at_leaves) @ other, ROUNDING * (own * sizes) @ other))
        return found

    def leaf_chances(self, seat: int, policies: Floats) -> Floats:
        """For policies (count, observations, actions): how likely each is to allow each leaf."""
        chances = np.ones((len(policies), len(self.leaves.chance)))
        for move, answer in self._choices(seat):
            chances *= np.where(move.reached, policies[:, move.sees, answer], 1)
        return chances

    def policies(self, seat: int, mixtures: Floats) -> Floats:
        """The policy that plays like each mixture of the seat's strategies, by Kuhn's theorem."""
        role, strategies = self.game.roles[self.game.seats[seat]], self.strategies[seat]
        passes = np.zeros((len(self.leaves.chance), role.observations))
        for move, answer in self._choices(seat):
            passes[np.arange(len(answer)), move.sees] += move.reached
        plays = np.eye(role.actions)[strategies]
        reaches = (self.allowed[seat] @ passes > 0)[..., None]
        given, anyway = (np.tensordot(mixtures, each, 1) for each in (plays * reaches, plays))
        weights = np.where(given.any(axis=-1, keepdims=True), given, anyway)
        return weights / weights.sum(axis=-1, keepdims=True)

    def _choices(self, seat: int) -> list[tuple[Choice, NDArray[np.int32]]]:
        return [(move, answer) for move, answer in self.leaves.choices() if move.seat == seat]


def _two_seats(game: Game) -> tuple[str, ...]:
    check_game(game)
    name, players = type(game).__name__, sum(game.members.values())
    if game.state_count > 1:
        raise InputError(
            f"this {name} has a state or memory, and so no strategic form: for the equilibria of "
            "one round, give the game with memory=0"
        )
    if players != 2:
        raise InputError(f"a strategic form needs two players, and this {name} has {players}")
    return game.seats
