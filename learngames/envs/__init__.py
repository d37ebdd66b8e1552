"""PettingZoo and Gymnasium faces of a game. Importing this registers the environments."""

from learngames.envs.registry import register_games

register_games()
