"""The rules of each game, once. A game knows nothing of learners or of PettingZoo."""
