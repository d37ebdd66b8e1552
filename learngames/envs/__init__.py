"""PettingZoo and Gymnasium faces of a game."""

import wrapt

wrapt.register_post_import_hook("learngames.envs.registry:register_games", "pettingzoo")
