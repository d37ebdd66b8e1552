"""The metrics of policies that were made anywhere."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from learngames.agents.fixed import FixedPolicy
from learngames.agents.outside.policy_table import policy_table
from learngames.agents.outside.protocol import Learner
from learngames.analysis.metrics import metrics
from learngames.analysis.nearest import nearest_equilibria
from learngames.errors import InputError
from learngames.games.core.checks import check_game, check_roles
from learngames.games.core.game import Game


def score(game: Game, policies: Mapping[str, Any]) -> Any:
    """Payoffs, gains from deviating, the game's own measures and the nearest equilibrium.

    Parameters
    ----------
    policies
        For each role: a table (observations, actions), a function from an observation to
        probabilities, or a learner with a `policy`. A role with several members takes one for all,
        or a list. Arrays with a first axis of runs, such as `Result.policies`, are scored by run.

    Returns
    -------
    pandas.Series, or a DataFrame with a row for each run
        The metrics of a result table, then ``nearest_equilibrium`` and ``equilibrium_distance``:
        the probability with which play departs from that equilibrium. In cheap talk it is a
        partition's blocks. In other small games of two players it is a Nash equilibrium in pure
        strategies, as each role's action at each observation. Otherwise the two are None and NaN.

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
    tables = {role: _by_member(game, role, policies[role]) for role in game.roles}
    runs = {role: len(table) for role, table in tables.items() if table.ndim == 4}
    if len(set(runs.values())) > 1:
        raise InputError(f"policies have different numbers of runs: {runs}")
    count = max(runs.values(), default=1)
    by_run = {role: np.broadcast_to(t, (count, *t.shape[-3:])) for role, t in tables.items()}
    equilibria, distances = zip(*nearest_equilibria(game, by_run), strict=True)
    nearest = {"nearest_equilibrium": list(equilibria), "equilibrium_distance": distances}
    frame = pd.DataFrame(metrics(game, by_run) | nearest)
    return frame if runs else pd.Series(frame.to_dict("records")[0], dtype=object)


def _by_member(game: Game, role: str, policy: Any) -> NDArray[np.float64]:
    """With the axes (members, observations, actions), after runs if there are any."""
    members, shape = game.members[role], game.player(role).shape
    if isinstance(policy, list | tuple) and any(callable(p) or _shows(p) for p in policy):
        table = np.array([policy_table(_shown(each, role), shape, role) for each in policy])
    else:
        table = policy_table(_shown(policy, role), shape, role)
    if table.ndim == 2:
        return np.broadcast_to(table, (members, *shape))
    if members == 1 and table.ndim == 3:
        return table[:, None]
    if table.ndim > 4 or table.shape[-3] != members:
        axes = f"runs, {members} members" if members > 1 else "runs"
        raise InputError(
            f"{role}'s policy should have at most the axes ({axes}, observations, actions) "
            f"(got shape {table.shape})"
        )
    return table


def _shows(policy: Any) -> bool:
    return isinstance(policy, FixedPolicy | Learner)


def _shown(policy: Any, role: str) -> Any:
    if isinstance(policy, FixedPolicy):
        return policy.table
    if isinstance(policy, Learner) and not hasattr(policy, "policy"):
        raise InputError(f"{role}'s {type(policy).__name__} has no `policy` to score")
    return policy.policy if _shows(policy) else policy
