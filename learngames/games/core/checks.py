"""Checks of arguments that name a game or its roles."""

from collections.abc import Collection
from typing import Any

from learngames.errors import InputError, unknown
from learngames.games.core.game import Game


def check_game(game: Any) -> None:
    if not isinstance(game, Game):
        raise InputError(f"game should be a game such as CheapTalk(bias=0.1) (got {game!r})")
    game.script.refresh()


def check_roles(
    game: Game, given: Collection[str], wanted: Collection[str], argument: str, kind: str
) -> None:
    """An argument that holds one `kind` of thing for each role has just the `wanted` roles."""
    for role in given:
        if role not in game.roles:
            raise InputError(f"{argument}: {unknown('role', role, game.roles)}")
        if role not in wanted:
            raise InputError(f"{argument} should leave out {role}, which is the role that you play")
    for role in wanted:
        if role not in given:
            raise InputError(f"{argument} has no {kind} for {role}")
