"""How learners do with partners that they were not trained with."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from learngames.analysis.cross_cycles import cycle_means
from learngames.analysis.metrics import metrics
from learngames.analysis.runs import Runs, final_policies
from learngames.errors import InputError, unknown
from learngames.games.core.game import Game
from learngames.games.core.prospects import Policies

type Floats = NDArray[np.float64]
type Scorer = Callable[[Policies, NDArray[np.intp]], NDArray[np.generic]]
"""Scores profiles, given which run each one's first side is from."""

MAX_PAIRS = 25_000_000
_BATCH_ENTRIES = 1 << 19


def cross_play(
    result: Runs, metric: str | None = None, *, other: Runs | None = None
) -> pd.DataFrame:
    """Score every run's first role against every run's second.

    The diagonal is the result's own column. Where the rest falls short of it, the learners found
    conventions that only their own partners know.

    Parameters
    ----------
    result
        Runs of a game of two roles, or of two players who share a role.
    metric
        A column of the result's table; by default the second role's payoff. In a game with a
        state, play goes on from the last state of the first role's run.
    other
        Other runs to take the second role from. The game is that of `result`.

    Returns
    -------
    pandas.DataFrame
        A row for each run of the first role, and a column for each run of the second. Yes and no
        are 1 and 0.

    Examples
    --------
    >>> import learngames as lg
    >>> agents = dict.fromkeys(["row", "column"], [[[1, 0]], [[0, 1]]])  # a table for each run
    >>> result = lg.simulate(lg.MatrixGame(np.eye(2), np.eye(2)), agents, runs=2, periods=1)
    >>> cross_play(result).to_numpy().tolist()
    [[1.0, 0.0], [0.0, 1.0]]
    """
    own, game = final_policies(result), result.game
    other = result if other is None else other
    theirs = final_policies(other, "other")
    if _shapes(own) != _shapes(theirs):
        raise InputError(
            f"other's policies should fit the game: by role, (members, observations, actions) are "
            f"{_shapes(theirs)} in place of {_shapes(own)}"
        )
    names, sides = _sides(game, own, theirs)
    if len(sides[0]) * len(sides[1]) > MAX_PAIRS:
        raise InputError(
            f"{len(sides[0]):,} by {len(sides[1]):,} runs are too many; cross_play takes at most "
            f"{MAX_PAIRS:,} pairs"
        )
    metric = f"payoff_{game.seats[-1]}" if metric is None else metric
    payoffs = {f"payoff_{role}": role for role in game.roles if game.state_count == 1}
    if metric in payoffs:
        matrix = _payoffs(game, payoffs[metric], sides)
    else:
        matrix = _any_metric(result, metric, sides)
    rows, columns = (
        pd.Index(runs.columns["run"], name=f"run of {name}")
        for runs, name in zip((result, other), names, strict=True)
    )
    frame = pd.DataFrame(matrix, rows, columns)
    frame.attrs["metric"] = metric
    return frame


def _shapes(policies: Policies) -> dict[str, tuple[int, ...]]:
    return {role: own.shape[1:] for role, own in sorted(policies.items())}


def _sides(game: Game, own: Policies, theirs: Policies) -> tuple[list[str], list[Floats]]:
    """What the two sides are called, and their policies."""
    first, last = game.seats[0], game.seats[-1]
    if len(game.roles) == 2:
        return [first, last], [own[first], theirs[last]]
    if list(game.members.values()) == [2]:
        return [f"{first} 0", f"{first} 1"], [own[first][:, :1], theirs[first][:, 1:]]
    raise InputError(
        f"cross_play needs two roles, or two players; this {type(game).__name__} has "
        + ", ".join(f"{count} in the role {role}" for role, count in game.members.items())
    )


def _any_metric(result: Runs, metric: str, sides: list[Floats]) -> Floats:
    game = result.game
    states = result.columns["state"] if game.state_count > 1 else None
    matrix = None if states is None else cycle_means(game, metric, sides[0], sides[1], states)
    discounts = {}  # they slow the scoring, and a mean over rounds does not depend on them
    if matrix is None:
        matrix = np.full((len(sides[0]), len(sides[1])), np.nan)
        discounts = {role: getattr(rule, "foresight", 0.0) for role, rule in result.agents.items()}

    def score(policies: Policies, runs: NDArray[np.intp]) -> NDArray[np.generic]:
        columns = metrics(game, policies, None if states is None else states[runs], discounts)
        if metric not in columns:
            raise InputError(unknown("metric", metric, columns))
        return columns[metric]

    _score_pairs(game, score, sides, matrix)
    return matrix


def _score_pairs(game: Game, score: Scorer, sides: list[Floats], matrix: Floats) -> None:
    """Fill in the entries that are NaN."""
    missing = np.flatnonzero(np.isnan(matrix))
    step = 1 + _BATCH_ENTRIES // sum(side[0].size for side in sides)
    for start in range(0, len(missing), step):
        rows, columns = np.divmod(missing[start : start + step], matrix.shape[1])
        paired = [sides[0][rows], sides[1][columns]]
        by_role = paired if len(game.roles) == 2 else [np.concatenate(paired, axis=1)]
        matrix[rows, columns] = score(dict(zip(game.roles, by_role, strict=True)), rows)


def _payoffs(game: Game, role: str, sides: list[Floats]) -> Floats:
    """Payoffs are linear in the policy of a side that makes one move a match. So where that
    policy has fewer entries than there are runs, a basis is scored in place of the runs."""

    def score(policies: Policies, _: NDArray[np.intp]) -> Floats:
        return game.prospects(policies)[role].payoff.mean(axis=1)

    sides, weights = list(sides), []
    for side, name in enumerate((game.seats[0], game.seats[-1])):
        policies, seats = sides[side], game.roles[name].seats if len(game.roles) == 2 else 1
        if game.moves_once and seats == 1 and policies[0].size < len(policies):
            sides[side], combination = _basis(policies)
            weights.append((side, combination))
    matrix = np.full((len(sides[0]), len(sides[1])), np.nan)
    _score_pairs(game, score, sides, matrix)
    for side, combination in weights:
        matrix = matrix @ combination.T if side else combination @ matrix
    return matrix


def _basis(policies: Floats) -> tuple[Floats, Floats]:
    """Policies of which these are combinations, and the weights: (runs, basis).

    One always takes the first action. Each of the others differs from it at one observation.
    """
    actions, flat = policies.shape[-1], policies.reshape(len(policies), -1)
    others = np.flatnonzero(np.arange(flat.shape[1]) % actions)
    basis = np.tile(np.eye(actions)[0], (1 + len(others), flat.shape[1] // actions))
    changed = 1 + np.arange(len(others))
    basis[changed, others], basis[changed, others - others % actions] = 1, 0
    weights = np.column_stack([1 - flat[:, others].sum(axis=1), flat[:, others]])
    return basis.reshape(-1, *policies.shape[1:]), weights
