"""Each built-in game under a PettingZoo id, such as ``learngames/cheap_talk-v0``."""

from functools import partial
from typing import Any

from learngames.games.core.game import Game
from learngames.parameters import named_subclasses


def register_games(pettingzoo: Any) -> None:
    """Called with the module `pettingzoo`, as soon as a program has imported it."""
    for name, game_class in named_subclasses(Game).items():
        if not game_class.built_in():
            continue
        for version in range(game_class.version + 1):  # a program keeps the id that it was given
            env_id = f"learngames/{name.replace('-', '_')}-v{version}"
            for kind in ("aec", "parallel"):
                pettingzoo.register(kind, env_id, partial(_make, kind, game_class))


def _make(kind: str, game_class: type[Game], /, **settings: Any) -> Any:
    """Give the environment the settings that it knows, and the game the rest."""
    # Not at the top, as it may be these modules' own import of PettingZoo that registers the games.
    from learngames.envs.aec import GameEnv
    from learngames.envs.parallel import ParallelGameEnv

    if "max_cycles" in settings:  # PettingZoo's name for the length of an episode
        settings["rounds"] = settings.pop("max_cycles")
    own = {n: settings.pop(n) for n in ("rounds", "render_mode", "one_hot") if n in settings}
    return (GameEnv if kind == "aec" else ParallelGameEnv)(game_class(**settings), **own)
