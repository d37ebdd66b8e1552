"""All extreme Nash equilibria of a game of two players."""

import numpy as np

from learngames.analysis.solution import Solution, solutions
from learngames.analysis.strategic_form import Floats, Payoffs, StrategicForm
from learngames.analysis.vertices import Flags, Indices, best_reply_vertices, pairs
from learngames.errors import InputError
from learngames.games.core.game import Game

MAX_STRATEGIES = 128
MAX_PROFILES = 225
MAX_EQUILIBRIA = 100_000


def nash_equilibria(game: Game) -> list[Solution]:
    """Every extreme Nash equilibrium of a game of two players, pure ones first.

    In a game without ties these are all its equilibria. With ties, each of the others is a mixture
    of some of these. Arithmetic is exact, and payoffs that differ only by rounding count as tied.

    Parameters
    ----------
    game
        One of two players and no memory; a population is ignored. A game played move by move is
        solved in its reduced strategic form. Each player may have 128 pure strategies, and once
        strictly dominated ones are gone, there may be 225 pairs of them, such as 15 by 15.

    Returns
    -------
    list
        Each has `policies` and `payoffs` by role, and the game's measures in `outcome`. Where both
        players hold one role, its policy has a first axis for them and its payoff is their mean.

    Examples
    --------
    >>> import learngames as lg
    >>> sexes = lg.MatrixGame([[3, 0], [0, 1]], [[1, 0], [0, 3]])
    >>> [each.policies["row"].tolist() for each in lg.nash_equilibria(sexes)]
    [[[1.0, 0.0]], [[0.0, 1.0]], [[0.75, 0.25]]]
    """
    if isinstance(game, Game) and (game.population or game.edges):
        game = game.replace(population=None, edges=None)
    by_seat = extreme_policies(StrategicForm(game))
    if len(game.roles) == 1:
        return solutions(game, {game.seats[0]: np.stack(by_seat, axis=1)})
    return solutions(game, {r: own[:, None] for r, own in zip(game.seats, by_seat, strict=True)})


def extreme_policies(form: StrategicForm) -> list[Floats]:
    """For each seat: (equilibria, observations, actions)."""
    rows, columns = kept = _undominated(form)
    against_columns = best_reply_vertices(form.payoffs[0].among(rows, columns))
    against_rows = best_reply_vertices(form.payoffs[1].among(columns, rows))
    # In equilibrium no strategy is both used and worse than a best reply.
    matched = pairs(
        ~np.hstack([against_rows.unused, against_rows.best]),
        ~np.hstack([against_columns.best, against_columns.unused]),
    )
    if len(matched[0]) > MAX_EQUILIBRIA:
        raise InputError(f"the game has more than {MAX_EQUILIBRIA:,} extreme equilibria")
    policies = []
    for seat, vertices in enumerate((against_rows, against_columns)):
        mixtures = np.zeros((len(matched[seat]), len(form.strategies[seat])))
        mixtures[:, kept[seat]] = vertices.mixtures[matched[seat]]
        policies.append(form.policies(seat, mixtures))
    # Different mixtures of plans can come to the same policy.
    flat = np.hstack([own.reshape(len(own), -1) for own in policies])
    keys = np.column_stack([np.count_nonzero(flat, axis=1), -flat.astype(np.float32)])
    order = np.unique(keys, axis=0, return_index=True)[1]
    return [own[order] for own in policies]


def _undominated(form: StrategicForm) -> list[Indices]:
    """Each seat's strategies that survive the repeated removal of strictly dominated ones."""
    kept = [np.arange(len(own)) for own in form.strategies]
    if max(map(len, kept)) > MAX_STRATEGIES:
        raise InputError(
            f"the game has {len(kept[0]):,} by {len(kept[1]):,} pure strategies; "
            f"nash_equilibria takes at most {MAX_STRATEGIES} for each player"
        )
    while True:
        beaten = [_dominated(form.payoffs[s].among(kept[s], kept[1 - s])) for s in range(2)]
        if not any(own.any() for own in beaten):
            break
        kept = [own[~gone] for own, gone in zip(kept, beaten, strict=True)]
    if len(kept[0]) * len(kept[1]) > MAX_PROFILES:
        raise InputError(
            f"the game has {len(kept[0])} by {len(kept[1])} strategies that are not strictly "
            f"dominated; nash_equilibria takes at most {MAX_PROFILES} pairs, such as 15 by 15"
        )
    return kept


def _dominated(payoffs: Payoffs) -> Flags:
    least, most = payoffs.values - payoffs.errors, payoffs.values + payoffs.errors
    return np.asarray((least[:, None] > most).all(axis=2).any(axis=0))
