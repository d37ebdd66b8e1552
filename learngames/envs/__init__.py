"""PettingZoo and Gymnasium faces of a game."""
