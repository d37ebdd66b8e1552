"""The two-population replicator dynamic."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.integrate import solve_ivp
from scipy.special import softmax

from learngames.errors import InputError, unknown
from learngames.games.core.game import Game

type Shares = dict[str, NDArray[np.float64]]
"""For each role, the shares of its actions, on the last axis."""

MAX_HORIZON = 1e6
"""The limit on the last time, times the range of payoffs: the work grows with it."""


def replicator(
    game: Game, times: ArrayLike, start: Mapping[str, ArrayLike] | None = None
) -> Shares:
    """Solve ``dp_j/dt = p_j (payoff of j - mean payoff)``, with one population for each role.

    `Cross` learners follow this path as their step shrinks, with ``t = step * period``.

    Parameters
    ----------
    game
        One in which all move at once: a matrix game, or one with ``strategy_method=True``.
    times
        When to report the shares, in increasing order. The path starts at time 0.
    start
        Each role's first shares, or numbers in proportion to them. By default they are equal.

    Returns
    -------
    For each role, an array (times, actions).

    Examples
    --------
    >>> import learngames as lg
    >>> dilemma = lg.MatrixGame([[3, 0], [5, 1]], [[3, 5], [0, 1]])
    >>> lg.replicator(dilemma, times=[0, 10])["row"].round(3).tolist()
    [[0.5, 0.5], [0.0, 1.0]]
    """
    game = one_match(game)
    moments, first = _check_times(game, times), _check_start(game, start)
    with np.errstate(divide="ignore"):
        logs = np.log(np.concatenate(list(first.values())))
    sizes, gains = [len(shares) for shares in first.values()], advantages(game)
    parts = {role: slice(sum(sizes[:k]), sum(sizes[: k + 1])) for k, role in enumerate(first)}

    # Each share is its first value times exp(advantage so far), so it cannot leave [0, 1].
    def shares_after(earned: NDArray[np.float64]) -> Shares:
        return {role: softmax((logs + earned)[:, part], axis=1) for role, part in parts.items()}

    def earnings(_: float, earned: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.concatenate([own[0] for own in gains(shares_after(earned[None])).values()])

    nothing = np.zeros(len(logs))
    if moments[-1] == 0:
        return shares_after(nothing[None])
    path = solve_ivp(earnings, (0, moments[-1]), nothing, "DOP853", moments, rtol=1e-10, atol=1e-10)
    return shares_after(path.y.T)


def advantages(game: Game) -> Callable[[Shares], Shares]:
    """From shares (points, actions) to each action's payoff less its population's mean."""
    values = (
        _bilinear_values(game)
        if len(game.seats) == len(game.roles) == 2
        else partial(_values, game)
    )

    def less_the_mean(shares: Shares) -> Shares:
        return {
            role: own - (own * shares[role]).sum(axis=1, keepdims=True)
            for role, own in values(shares).items()
        }

    return less_the_mean


def _values(game: Game, shares: Shares) -> Shares:
    policies = {
        role: np.repeat(own[:, None, None], game.members[role], axis=1)
        for role, own in shares.items()
    }
    return {role: own.values[:, 0, 0] for role, own in game.prospects(policies).items()}


def _bilinear_values(game: Game) -> Callable[[Shares], Shares]:
    """`_values` for two players, through their payoff matrices, which is several times faster."""
    sizes = {name: role.actions for name, role in game.roles.items()}
    pure = {
        role: np.eye(size)[np.arange(max(sizes.values())) % size] for role, size in sizes.items()
    }
    matrices, others = _values(game, pure), dict(zip(sizes, reversed(sizes), strict=True))
    return lambda shares: {
        role: shares[other] @ matrices[role][: sizes[other]] for role, other in others.items()
    }


def one_match(game: Game) -> Game:
    """The game without its population, if the replicator dynamic applies to it."""
    if not isinstance(game, Game) or not game.simultaneous:
        raise InputError(
            "the replicator dynamic needs a game in which all move at once: use a matrix game, or "
            "strategy_method=True"
        )
    name, game = type(game).__name__, game.replace(population=None, edges=None)
    if game.state_count > 1:
        raise InputError(f"the replicator dynamic has no state or memory, and this {name} has")
    for role, own in game.prospects(game.uniform_policies()).items():
        if np.ptp(own.values, axis=1).max() > 1e-9 * np.ptp(game.payoff_ranges[role]):
            raise InputError(
                f"the replicator dynamic has one population for each role, and in this {name} the "
                f"members of {role} differ in their payoffs"
            )
    return game


def _numbers(name: str, given: Any) -> NDArray[np.float64]:
    try:
        numbers = np.atleast_1d(np.squeeze(np.asarray(given, float)))
        if numbers.ndim == 1 and numbers.size and np.isfinite(numbers).all() and numbers.min() >= 0:
            return numbers
    except TypeError, ValueError:
        pass
    raise InputError(f"{name} should be a list of finite numbers, none negative")


def _check_times(game: Game, times: ArrayLike) -> NDArray[np.float64]:
    moments = _numbers("times", times)
    if (np.diff(moments) <= 0).any():
        raise InputError("times should be in increasing order")
    span = max(high - low for low, high in game.payoff_ranges.values())
    if moments[-1] * span > MAX_HORIZON:
        raise InputError(
            f"times should end by {MAX_HORIZON / span:.4g}, which is {MAX_HORIZON:,.0f} divided by "
            "the range of the game's payoffs"
        )
    return moments


def _check_start(game: Game, start: Mapping[str, ArrayLike] | None) -> Shares:
    start = {} if start is None else start
    if not isinstance(start, Mapping):
        raise InputError(f"start should map roles ({', '.join(game.roles)}) to their shares")
    for name in start:
        if name not in game.roles:
            raise InputError(f"start: {unknown('role', name, game.roles)}")
    first = {}
    for name, role in game.roles.items():
        first[name] = _numbers(f"start for {name}", start.get(name, np.ones(role.actions)))
        if len(first[name]) != role.actions or not first[name].any():
            raise InputError(f"start for {name} should have {role.actions} shares, not all zero")
    return first
