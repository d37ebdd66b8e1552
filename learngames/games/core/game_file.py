"""A game from a TOML file."""

import os

from learngames.errors import InputError
from learngames.games.core.game import Game
from learngames.toml_files import find_class, read_toml


def read_game(path: str | os.PathLike[str]) -> Game:
    """The game in the file's ``[game]`` table. The other tables are not looked at."""
    table = read_toml(path).get("game", {})
    if not isinstance(table, dict):
        raise InputError(f"{path}: game should be a table of keys and values (got {table!r})")
    return find_class(Game, "game.name", table.pop("name", None))(**table)
