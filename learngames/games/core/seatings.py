"""Every way to seat the members whose identity matters."""

import itertools
import math
from collections.abc import Collection

import numpy as np

from learngames.games.core.extensive_form import ExtensiveForm
from learngames.games.core.leaves import Seatings, check_leaves


def named_roles(game: ExtensiveForm) -> set[str]:
    """The roles in which it matters which member sits in a seat."""
    named = {game.seats[seat] for seat in game.script.member_seats}
    return set(game.roles) if game.fixed_partners or (named and game.edges) else named


def all_seatings(game: ExtensiveForm, named: Collection[str]) -> Seatings:
    """The other roles get the same members every time."""
    if named and game.edges is not None:
        members = np.array(np.nonzero(game.adjacency))
        return Seatings(members, 1 / (game.matches * game.degrees[members[0]]))
    drawn = () if game.fixed_partners else named
    check_leaves(math.prod(math.perm(game.members[n], game.roles[n].seats) for n in drawn))
    by_role = [
        itertools.permutations(range(game.members[name]), role.seats)
        if name in drawn
        else [tuple(range(role.seats))]
        for name, role in game.roles.items()
    ]
    members = np.array([sum(seating, ()) for seating in itertools.product(*by_role)]).T
    return Seatings(members, np.full(members.shape[1], 1 / members.shape[1]))
