"""Which of a game's roles, actions and observations the words and numbers in a file stand for."""

import math
import reprlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from learngames.errors import InputError
from learngames.fitting.data.column import Column, as_number, as_text
from learngames.fitting.data.matches import roles_differ
from learngames.games.core.game import Game
from learngames.games.core.moves import Choice
from learngames.games.core.signalling import SignallingGame

OWN_NAMES = "the game's own names"
MOSTLY = 0.75

type Names = list[Sequence[Any]]
"""For each of the game's roles, a name for each of its actions."""


def game_roles(game: Game, roles: Column, names: Sequence[Any] | None) -> NDArray[np.intp]:
    """Each row's role, as a position in `game.roles`."""
    if names is not None and len(names) != len(game.roles):
        raise InputError(f"role_names should give one name for each of {', '.join(game.roles)}")
    found = roles.positions(names or list(game.roles))
    if names is None and not roles_differ(game):
        return np.maximum(found, 0)
    roles.refuse(
        found < 0,
        f"is none of {', '.join(map(str, names or game.roles))}; the option role_names lists what "
        f"the file calls {' and '.join(game.roles)}",
    )
    return found


def namings(
    game: Game, given: list[Sequence[Any] | None], numbered_from: int | None
) -> dict[str, Names]:
    """The ways in which a file may name the actions, by what each means. `given` is by role."""
    counts = [role.actions for role in game.roles.values()]
    for role, names, count in zip(game.roles, given, counts, strict=True):
        if names is not None and len(names) != count:
            raise InputError(
                f"strategies lists {len(names)} names, but the game's role {role} has {count} "
                "strategies; they can be given by role"
            )
    labels: Names = [game.labels[role] for role in game.roles]
    named = [names for names in labels if list(names) != list(range(len(names)))]
    if len(named) == 1 and not roles_differ(game):
        labels = named * len(labels)
    ways: dict[str, Names] = {OWN_NAMES: labels} if named and numbered_from is None else {}
    for first in (0, 1) if numbered_from is None else (numbered_from,):
        positions: Names = [range(first, first + count) for count in counts]
        ways[f"positions numbered from {first}"] = positions
        if numbered_from is None:
            ways[f"the game's own numbers, and other positions numbered from {first}"] = [
                numbers if numbers is not None else plain
                for numbers, plain in zip(_own_numbers(game), positions, strict=True)
            ]
    distinct: dict[str, tuple[str, Names]] = {}
    for meaning, way in ways.items():
        way = [own or names for own, names in zip(given, way, strict=True)]
        meaning = "the given strategies" if all(given) else meaning
        distinct.setdefault(repr(list(map(list, way))), (meaning, way))
    return dict(distinct.values())


def read_actions(column: Column, roles: NDArray[np.intp], names: Names) -> NDArray[np.intp]:
    """Each cell's action, or -1 where it is not among its role's names."""
    return np.array([column.positions(own) for own in names])[roles, np.arange(len(roles))]


def not_among(kind: str, role: str, names: Sequence[Any], remedy: str) -> str:
    shown = ", ".join(map(reprlib.repr, names[:15])) + ", ..." * (len(names) > 15)
    return (
        f"is not {kind} of the game's role {role}, which has {shown}; if the file names them "
        f"otherwise, give the option {remedy}"
    )


def read_observations(
    game: Game, role: str, column: Column, given: Sequence[Any] | None, names: Names
) -> tuple[Sequence[Any], NDArray[np.intp]]:
    """What the file calls a role's observations, and each row's. `names` are those of actions."""
    count = game.roles[role].observations
    if given is not None and len(given) != count:
        raise InputError(
            f"observations lists {len(given)} names, but the game's role {role} has {count}; they "
            "can be given by role"
        )
    own = given or sights(game, role, names)
    # Where the rows leave it open, observations are numbered as the choices are.
    first = int(names[list(game.roles).index(role)][0] == 1)
    numbers = [range(start, start + count) for start in (first, 1 - first)]
    ways = [given] if given else [own, *numbers] if own else numbers
    found = [column.filled().positions(way) for way in ways]
    misfits = [(each < 0).mean() for each in found]
    best = 0 if own and misfits[0] < 1 - MOSTLY else int(np.argmin(misfits))
    column.refuse(found[best] < 0, not_among("an observation", role, ways[best], "observations"))
    return ways[best], found[best]


def sights(game: Game, role: str, names: Names) -> Sequence[Any] | None:
    """The names of what a role sees, if it is the state, or the action of the player before."""
    if isinstance(game, SignallingGame) and role == "sender":
        plain = game.state_labels == list(range(len(game.state_labels)))
        return None if plain else game.state_labels
    movers = [game.seats[move.seat] for move in game.moves if isinstance(move, Choice)]
    if game.simultaneous or not game.moves_once or movers[0] == role:
        return None
    before = names[list(game.roles).index(movers[movers.index(role) - 1])]
    return before if len(before) == game.roles[role].observations else None


def _own_numbers(game: Game) -> list[Sequence[Any] | None]:
    """Each role's labels, if they are numbers that say more than positions do."""
    labels = dict(game.labels)
    if isinstance(game, SignallingGame):
        labels["receiver"] = game.action_labels
    return [
        None
        if names == list(range(len(names))) or any(math.isnan(as_number(as_text(n))) for n in names)
        else names
        for names in (list(labels[role]) for role in game.roles)
    ]
