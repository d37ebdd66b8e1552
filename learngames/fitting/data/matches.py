"""The others' choices in each match, and what every action would have paid against them.

A *profile* holds each seat's action, or -1 where it is not known.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from learngames.analysis.quantal_response import is_symmetric
from learngames.fitting.data.column import Column, numbered
from learngames.games.core.game import Game
from learngames.games.core.moves import Chance, Choice

type Profiles = NDArray[np.intp]  # (rows, seats)


class Forgone(NamedTuple):
    """For each choice, its row of `table` or -1. A row has a payoff for each action."""

    rows: NDArray[np.intp]
    table: NDArray[np.float64]


def shows_forgone(game: Game) -> bool:
    """Whether the others' choices settle what each action would have paid."""
    return game.simultaneous and game.own_states == 1


def roles_differ(game: Game) -> bool:
    return len(game.roles) > 1 and not (game.own_states == 1 and is_symmetric(game.stage_game))


def has_chance(game: Game) -> bool:
    return not all(isinstance(move, Choice) for move in game.moves)


def first_seats(game: Game) -> NDArray[np.intp]:
    return np.array([game.seats.index(role) for role in game.roles])


def seated(
    game: Game, matches: NDArray[np.intp], roles: NDArray[np.intp], order: NDArray[np.intp]
) -> NDArray[np.intp]:
    """Each row's seat: its role's seats are taken in this `order`. It is -1 if none is left."""
    counts = np.array([role.seats for role in game.roles.values()])
    if not roles_differ(game):
        roles, counts = np.zeros_like(roles), np.array([len(game.seats)])
    teams = numbered(matches, roles)
    ranked, rank = np.lexsort((order, teams)), np.empty(len(teams), np.intp)
    rank[ranked] = np.arange(len(teams)) - teams[ranked].searchsorted(teams[ranked])
    return np.where(rank < counts[roles], first_seats(game)[roles] + rank, -1)


def from_groups(
    game: Game, matches: NDArray[np.intp], seats: NDArray[np.intp], actions: NDArray[np.intp]
) -> Profiles:
    profiles = np.full((matches.max() + 1, len(game.seats)), -1)
    profiles[matches, seats] = actions
    return profiles[matches]


def from_totals(
    game: Game, total: Column, sums: NDArray[np.float64], actions: NDArray[np.intp]
) -> Profiles:
    """The subject in seat 0, and others whose positions among the actions have these `sums`."""
    others, top = len(game.seats) - 1, game.roles[game.seats[0]].actions - 1
    known, whole = ~np.isnan(sums), np.nan_to_num(sums).round()
    total.refuse(
        known & ((abs(sums - whole) > 1e-3) | (whole < 0) | (whole > others * top)),
        f"is no sum of this choice and those of {others} other{'s' * (others > 1)}",
    )
    amounts, seats = whole.astype(int)[:, None], np.arange(others)
    even, uneven = (
        np.column_stack([actions, shares])
        for shares in ((amounts + seats) // others, (amounts - top * seats).clip(0, top))
    )
    span = np.ptp(game.payoff_ranges[game.seats[0]])
    total.refuse(
        abs(expected_payoffs(game, even)[0] - expected_payoffs(game, uneven)[0]) > 1e-9 * span,
        "does not settle the payoff in this game: give the option group or opponent instead",
    )
    return np.where(known[:, None], even, -1)


def forgone_payoffs(game: Game, profiles: Profiles, seats: NDArray[np.intp]) -> Forgone:
    """For rows of one role. Each distinct situation is played once for each action."""
    own = seats[:, None] == np.arange(profiles.shape[1])
    profiles, known = np.where(own, 0, profiles), (own | (profiles >= 0)).all(axis=1)
    rows, size = np.full(len(seats), -1), game.roles[game.seats[seats[0]]].actions
    rows[known] = numbered(seats[known], *profiles[known].T)
    first = np.flatnonzero(known)[np.unique(rows[known], return_index=True)[1]]
    table = np.empty((len(first), size))
    for action in range(size if len(first) else 0):
        payoffs = expected_payoffs(game, profiles[first] + action * own[first])
        table[:, action] = payoffs[seats[first], np.arange(len(first))]
    return Forgone(rows, table)


def expected_payoffs(game: Game, profiles: Profiles) -> NDArray[np.float64]:
    """Each seat's payoff from each profile, averaged over the moves of chance."""
    return np.sum(
        list(_weighted_payoffs(game.stage_game, profiles, (), np.ones(len(profiles)))), axis=0
    )


def _weighted_payoffs(
    game: Game, profiles: Profiles, outcomes: tuple[int, ...], chances: NDArray[np.float64]
) -> Iterator[NDArray[np.float64]]:
    """Play on from these `outcomes` of the first chance moves, through all those of the rest."""
    members = [seat - game.seats.index(role) for seat, role in enumerate(game.seats)]
    match, given, answer = game.match(members), iter(outcomes), None
    while True:
        try:
            move = match.send(answer)
        except StopIteration as end:
            yield np.array([chances * payoff for payoff in end.value.payoffs])
            return
        if isinstance(move, Choice):
            answer = profiles[:, move.seat]
            continue
        count = len(game.lotteries[move.name]) if isinstance(move, Chance) else move.count
        if (outcome := next(given, None)) is None:
            break
        answer = np.minimum(np.full(len(profiles), outcome), count - 1)
    for outcome in range(np.max(count)):
        share = game.lotteries[move.name][outcome] if isinstance(move, Chance) else 1 / count
        weights = chances * share * (outcome < count)
        yield from _weighted_payoffs(game, profiles, (*outcomes, outcome), weights)
