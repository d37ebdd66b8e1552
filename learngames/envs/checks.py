"""Checks of the arguments that every environment takes."""

import reprlib
import secrets
from typing import Any

import numpy as np

from learngames.errors import InputError
from learngames.games.core.game import Game

ROUNDS_WITH_A_STATE = 100
NOT_STARTED = "no agent has the turn: call reset() to start an episode"
NOT_MADE = "the other players are made by the first reset(), from its seed"


def count_of(name: str, count: Any) -> int:
    if isinstance(count, bool) or not isinstance(count, int | np.integer) or count < 1:
        raise InputError(f"{name} should be a whole number of at least 1 (got {count!r})")
    return int(count)


def rounds_of(game: Game, rounds: Any) -> int:
    """The length of an episode. A learner that looks ahead within episodes needs long ones."""
    if rounds is None:
        return ROUNDS_WITH_A_STATE if game.state_count > 1 else 1
    return count_of("rounds", rounds)


def whole_numbers(name: str, saved: Any, count: int, limit: int) -> list[int]:
    """One entry of a checkpoint."""
    numbers = np.ravel(saved)
    fits = numbers.dtype.kind in "iu" and len(numbers) == count
    if not (fits and 0 <= numbers.min() <= numbers.max() < limit):
        raise InputError(
            f"checkpoint: {name!r} should hold {count:,} of the whole numbers from 0 to "
            f"{limit - 1:,} (got {reprlib.repr(saved)})"
        )
    return numbers.tolist()


def seed_and_run(seed: Any, options: dict[str, Any] | None) -> tuple[int, int]:
    """What the arguments of `reset` ask for. Without a seed, one is drawn."""
    seed, run = secrets.randbits(64) if seed is None else seed, (options or {}).get("run", 0)
    if not all(isinstance(n, int | np.integer) and n >= 0 for n in (seed, run)):
        raise InputError(f"seed and run should be whole numbers from 0 (got {seed!r}, {run!r})")
    return int(seed), int(run)
