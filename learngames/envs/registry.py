"""Each named game under a PettingZoo id, such as ``learngames/cheap_talk-v0``."""

import inspect
from functools import partial
from typing import Any

import pettingzoo

from learngames.envs.aec import GameEnv
from learngames.envs.parallel import ParallelGameEnv
from learngames.games.core.game import Game
from learngames.parameters import named_subclasses


def register_games() -> None:
    for name, game_class in named_subclasses(Game).items():
        env_id = f"learngames/{name.replace('-', '_')}-v{game_class.version}"
        pettingzoo.register("aec", env_id, partial(_make, GameEnv, game_class))
        pettingzoo.register("parallel", env_id, partial(_make, ParallelGameEnv, game_class))


def _make(env_class: Any, game_class: type[Game], **settings: Any) -> Any:
    """Give the environment the settings that it knows, and the game the rest."""
    own = {
        name: settings.pop(name)
        for name in inspect.signature(env_class).parameters
        if name in settings
    }
    return env_class(game_class(**settings), **own)
