"""Who meets whom, for every engine."""

from collections.abc import Callable, Mapping
from typing import Protocol

from learngames.games.core.game import Game
from learngames.games.core.moves import Pick
from learngames.ops import Value


class Order(Protocol):
    """A permutation of a role's members, kept from round to round. It starts as 0, 1, 2, ..."""

    def __getitem__(self, position: Value, /) -> Value: ...

    def __setitem__(self, position: Value, member: Value, /) -> None: ...


def seat_members(
    game: Game, match: Value, orders: Mapping[str, Order], pick: Callable[[Pick], Value]
) -> list[Value]:
    """The member in each seat, in the given match of a round."""
    if game.edges is not None:
        return [match, game.neighbours[match, pick(Pick("matching", game.degrees[match]))]]
    members: list[Value] = []
    for name, role in game.roles.items():
        for seat in range(role.seats):
            position = match * role.seats + seat
            if game.matches == 1 or (not members and role.seats == 1):
                members.append(position)
                continue
            # One step of a Fisher-Yates shuffle.
            other = position + pick(Pick("matching", game.members[name] - position))
            order = orders[name]
            members.append(order[other])
            order[other] = order[position]
            order[position] = members[-1]
    return members
