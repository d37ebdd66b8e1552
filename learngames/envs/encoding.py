"""How observations look: a number, or a one-hot vector with a mask of the legal actions."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from learngames.errors import InputError
from learngames.games.core.game import Game
from learngames.games.core.moves import Choice


class Encoding:
    """One agent's spaces. One-hot spaces are padded to the largest of the shapes in `pad_to`."""

    def __init__(
        self, shape: tuple[int, int], one_hot: bool, pad_to: Sequence[tuple[int, int]] = ()
    ) -> None:
        if not isinstance(one_hot, bool | np.bool):
            raise InputError(f"one_hot should be True or False (got {one_hot!r})")
        self.observation_space: spaces.Space[Any] = spaces.Discrete(shape[0])
        self.action_space = spaces.Discrete(shape[1])
        self.encode: Any = np.int64
        self._observations = shape[0]
        if one_hot:
            observations, actions = map(max, zip(shape, *pad_to, strict=True))
            self.observation_space = spaces.Dict(
                observation=spaces.Box(0, 1, (observations,), np.float32),
                action_mask=spaces.Box(0, 1, (actions,), np.int8),
            )
            self.action_space = spaces.Discrete(actions)
            self._length = observations
            self._mask = (np.arange(actions) < shape[1]).astype(np.int8)
            self.encode = self._one_hot

    def one_by_one(self, seen: NDArray[np.int64], wanted: NDArray[np.bool]) -> NDArray[np.object_]:
        """An object for each wanted observation, the same for equal ones, and None for the rest."""
        places = np.where(wanted, seen, self._observations)
        if self.encode is np.int64:
            return self._numbers.take(places)
        objects = np.empty(self._observations + 1, object)
        for observation in np.unique(seen[wanted]):
            objects[observation] = self.encode(observation)
        return objects.take(places)

    @cached_property
    def _numbers(self) -> NDArray[np.object_]:
        return np.array([*np.arange(self._observations), None], object)

    def _one_hot(self, seen: Any) -> dict[str, Any]:
        """Of one observation, or of an array of them."""
        if not isinstance(seen, np.ndarray):
            vector = np.zeros(self._length, np.float32)
            vector[seen] = 1
            return {"observation": vector, "action_mask": self._mask.copy()}
        vectors = np.zeros((len(seen), self._length), np.float32)
        vectors[np.arange(len(seen)), seen] = 1
        return {"observation": vectors, "action_mask": np.tile(self._mask, (len(seen), 1))}


def single_agent_shape(game: Game, role: str) -> tuple[int, int]:
    """The role's policy shape, with one more observation if it may sit out a round."""
    sure_to_move = {m.seat for m in game.moves if isinstance(m, Choice) and m.reached is True}
    seats = {seat for seat, name in enumerate(game.seats) if name == role}
    may_be_unmet = game.edges is not None and role != game.seats[0]
    observations, actions = game.roles[role].observations, game.roles[role].actions
    return observations + (may_be_unmet or not seats <= sure_to_move), actions
