"""A policy that a user gives, as a checked table."""

import inspect
import reprlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from learngames.agents.outside.protocol import Learner
from learngames.agents.rule import Rule
from learngames.errors import InputError

SUM_TOLERANCE = 1e-5


def policy_by_member(
    policy: Any, shape: tuple[int, int], members: int, owner: str
) -> NDArray[np.float64]:
    """A role's probabilities, with the axes (members, observations, actions), after runs if any.

    The policy is what `policy_table` takes, a `FixedPolicy`, a learner with a `policy`, or a list
    of these. A role of one member needs no axis for it, so there a third axis counts runs.
    """
    if isinstance(policy, list | tuple) and any(callable(p) or _holds_one(p) for p in policy):
        table = np.array([one_policy_table(_held(each, owner), shape, owner) for each in policy])
    else:
        table = policy_table(_held(policy, owner), shape, owner)
    if table.ndim == 2:
        return np.broadcast_to(table, (members, *shape))
    if members == 1 and table.ndim == 3:
        return table[:, None]
    if table.ndim > 4 or table.shape[-3] != members:
        axes = f"runs, {members} members" if members > 1 else "runs"
        raise InputError(
            f"{owner}'s policy should have at most the axes ({axes}, observations, actions) "
            f"(got shape {table.shape})"
        )
    return table


def policy_table(policy: Any, shape: tuple[int, int], owner: str) -> NDArray[np.float64]:
    """Probabilities whose last two axes have this `shape`.

    The policy is an array, one row that serves for all observations, a function from an observation
    to a row, or a function without arguments that returns the table.
    """
    if callable(policy) and accepts(policy, 1):
        policy = [_row(policy, observation, shape[1], owner) for observation in range(shape[0])]
    elif callable(policy) and accepts(policy, 0):
        policy = policy()
    table = _numbers(policy, f"{owner}'s policy")
    if table.shape in (shape[1:], (1, shape[1])):
        table = np.broadcast_to(table, shape)
    if table.shape[-2:] != shape or not table.size:
        raise InputError(
            f"{owner}'s policy should have shape {shape}, a row of probabilities for each "
            f"observation (got shape {table.shape})"
        )
    totals = table.sum(axis=-1)
    wrong = ~((table.min(axis=-1) >= 0) & (np.abs(totals - 1) <= SUM_TOLERANCE))
    if wrong.any():
        place = tuple(np.argwhere(wrong)[0])
        raise InputError(
            f"{owner}'s policy should be probabilities that sum to 1, but at observation "
            f"{place[-1]} it is {reprlib.repr(table[place].tolist())}"
        )
    # Float32 probabilities miss 1 by enough to show as a gain from deviating.
    return table / np.where(np.abs(totals - 1) > 1e-12, totals, 1)[..., None]


def one_policy_table(policy: Any, shape: tuple[int, int], owner: str) -> NDArray[np.float64]:
    table = policy_table(policy, shape, owner)
    if table.ndim > 2:
        raise InputError(
            f"{owner}'s policy should be one table of shape {shape}, such as one run's "
            f"(got shape {table.shape})"
        )
    return table


def accepts(function: Any, count: int) -> bool:
    """Whether the function can be called with so many arguments."""
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    except ValueError:  # some built-in functions have no signature
        pass
    return True


def has_parameter(function: Any, name: str) -> bool:
    try:
        return name in inspect.signature(function).parameters
    except ValueError:  # as above
        return False


def _holds_one(candidate: Any) -> bool:
    return isinstance(candidate, Rule | Learner)


def _held(policy: Any, owner: str) -> Any:
    if not _holds_one(policy):
        return policy
    held = getattr(policy, "table" if isinstance(policy, Rule) else "policy", None)
    if held is None:
        raise InputError(f"{owner}'s {type(policy).__name__} has no `policy` to read")
    return held


def _row(policy: Any, observation: int, actions: int, owner: str) -> NDArray[np.float64]:
    name = f"{owner}'s policy({observation})"
    try:
        given = policy(observation)
    except Exception as error:
        error.add_note(f"A function of one argument is a policy, so this was called as {name}.")
        raise
    row = _numbers(given, name)
    if row.shape not in ((actions,), (1, actions)):
        raise InputError(
            f"{name} should be a probability for each of {actions} actions "
            f"(got {reprlib.repr(given)})"
        )
    return row.ravel()


def _numbers(given: Any, name: str) -> NDArray[np.float64]:
    try:
        # A tensor that tracks gradients gives `tolist`, though it refuses to become an array.
        return np.array(given.tolist() if hasattr(given, "requires_grad") else given, float)
    except TypeError, ValueError:
        raise InputError(f"{name} should be numbers (got {reprlib.repr(given)})") from None
