"""The metrics of policies that were made anywhere."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from learngames.agents.outside.policy_table import policy_by_member
from learngames.analysis.metrics import check_metrics, metrics
from learngames.analysis.nearest import nearest_equilibria
from learngames.errors import InputError
from learngames.games.core.checks import check_game, check_roles
from learngames.games.core.game import Game


def score(
    game: Game,
    policies: Mapping[str, Any],
    *,
    discount: float | Mapping[str, float] = 0.0,
    state: ArrayLike | None = None,
) -> Any:
    """Payoffs, gains from deviating, the game's own measures and the nearest equilibrium.

    Parameters
    ----------
    policies
        For each role: a table (observations, actions), a function from an observation to
        probabilities, or a learner with a `policy`. A role with several members takes one for all,
        or a list. Arrays with a first axis of runs, such as `Result.policies`, are scored by run.
    discount
        In a game with memory or a state: the discount at which gains are reckoned. One for all, or
        one for each role.
    state
        In such a game: where play goes on from. One state, or one for each run, such as a result's
        ``table.state``. By default it is drawn uniformly.

    Returns
    -------
    pandas.Series, or a DataFrame with a row for each run
        The metrics of a result table, then ``nearest_equilibrium`` and ``equilibrium_distance``:
        the probability with which play departs from that equilibrium. In cheap talk it is a
        partition's blocks. In other small games of two players without a state it is a Nash
        equilibrium: each role's action at each observation, or its probabilities if a mixed
        equilibrium is nearer. Otherwise the two are None and NaN.

    Examples
    --------
    >>> import learngames as lg
    >>> replies = lambda message: np.eye(11)[2 * message]
    >>> scores = lg.score(lg.CheapTalk(bias=0.2), {"sender": np.eye(6), "receiver": replies})
    >>> round(scores.gain_sender, 4), scores.mutual_information, scores.nearest_equilibrium
    (0.0333, 1.0, (1, 5))
    """
    check_game(game)
    if not isinstance(policies, Mapping):
        raise InputError(f"policies should map each role ({', '.join(game.roles)}) to its policy")
    check_roles(game, policies, game.roles, "policies", "policy")
    check_metrics(game, pure=True)
    tables = {
        role: policy_by_member(policies[role], game.player(role).shape, game.members[role], role)
        for role in game.roles
    }
    runs = {role: len(table) for role, table in tables.items() if table.ndim == 4}
    states = None if state is None else _states(game, state)
    if states is not None and states.ndim:
        runs["state"] = len(states)
    if len(set(runs.values())) > 1:
        raise InputError(f"policies have different numbers of runs: {runs}")
    count = max(runs.values(), default=1)
    by_run = {role: np.broadcast_to(t, (count, *t.shape[-3:])) for role, t in tables.items()}
    equilibria, distances = zip(*nearest_equilibria(game, by_run), strict=True)
    nearest = {"nearest_equilibrium": list(equilibria), "equilibrium_distance": distances}
    states = None if states is None else np.broadcast_to(states, count)
    frame = pd.DataFrame(metrics(game, by_run, states, _discounts(game, discount)) | nearest)
    return frame if runs else pd.Series(frame.to_dict("records")[0], dtype=object)


def _states(game: Game, state: ArrayLike) -> NDArray[np.int_]:
    states = np.asarray(state)
    if states.dtype.kind not in "iu" or states.ndim > 1 or not states.size:
        raise InputError(f"state should be a whole number, or one for each run (got {state!r})")
    if states.min() < 0 or states.max() >= game.state_count:
        raise InputError(f"state should be from 0 to {game.state_count - 1:,} (got {state!r})")
    return states


def _discounts(game: Game, discount: float | Mapping[str, float]) -> Mapping[str, float]:
    by_role = discount if isinstance(discount, Mapping) else dict.fromkeys(game.roles, discount)
    check_roles(game, by_role, game.roles, "discount", "value")
    for value in by_role.values():
        if not isinstance(value, int | float | np.floating) or not 0 <= value < 1:
            raise InputError(f"discount should be at least 0 and below 1 (got {value!r})")
        if value and game.state_count == 1:
            raise InputError(
                "discount has no meaning here, as no round bears on the next: it needs a game with "
                "memory or a state"
            )
    return {role: float(value) for role, value in by_role.items()}
