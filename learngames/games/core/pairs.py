"""Payoff tables of a game of two players who each move once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from learngames.games.core.game import Game
from learngames.games.core.groups import distinct_rows
from learngames.games.core.leaves import walk


class Terms(NamedTuple):
    """For each observation, the entries of the other's policy that bear on it."""

    entries: NDArray[np.int_]  # (observations, terms): flat indices into the other's policy
    chances: NDArray[np.float64]  # (observations, terms)
    payoffs: NDArray[np.float64]  # (observations, terms, actions), weighted by the chances


def reply_terms(game: Game, seat: int) -> Terms:
    """Terms of no chance are included, so the shapes do not depend on the probabilities."""
    role, other_role = (game.roles[game.seats[each]] for each in (seat, 1 - seat))
    parts = []
    for part in walk(game):
        choices = {move.seat: (move.sees, answer) for move, answer in part.choices()}
        (sees, action), (other_sees, other_action) = choices[seat], choices[1 - seat]
        entry = other_sees * other_role.actions + other_action
        parts.append(np.broadcast_arrays(sees, entry, action, part.chance, part.payoffs[seat]))
    sees, entry, action, chance, payoff = map(np.concatenate, zip(*parts, strict=True))
    first, which = distinct_rows(np.column_stack([sees, entry]))
    term = which - np.searchsorted(sees[first], sees)
    shape = role.observations, term.max() + 1
    entries, sums = np.zeros(shape, int), np.zeros((2, *shape, role.actions))
    entries[sees, term] = entry
    np.add.at(sums[0], (sees, term, action), chance)
    np.add.at(sums[1], (sees, term, action), chance * payoff)
    return Terms(entries, sums[0, ..., 0], sums[1])


def payoff_matrix(game: Game, seat: int) -> NDArray[np.float64]:
    """Where both move at once: the seat's expected payoffs, by (own action, other's action)."""
    return reply_terms(game, seat).payoffs[0].T
