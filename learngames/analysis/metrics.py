"""The columns of a result table: how well policies do, and how near they are to equilibrium."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from learngames.analysis.signalling.language import language_measures
from learngames.games.core.game import Game
from learngames.games.core.prospects import Policies, Prospects
from learngames.games.core.signalling import SignallingGame

type Columns = dict[str, NDArray[Any]]

OPTIMALITY_TOLERANCE = 1e-7
NASH_MASS = 0.01


def metrics(
    game: Game,
    policies: Policies,
    states: NDArray[np.int_] | None = None,
    discounts: Mapping[str, float] | None = None,
) -> Columns:
    """Score each run. For a role with several members, payoff and gain are their mean, the
    suboptimal mass is their largest, and each member's payoff has a column of its own."""
    if game.state_count > 1:
        return {}
    prospects = game.prospects(policies)
    masses = {role: suboptimal_mass(policies[role], own) for role, own in prospects.items()}
    columns = {f"payoff_{role}": own.payoff.mean(axis=1) for role, own in prospects.items()}
    for role, own in prospects.items():
        columns[f"gain_{role}"] = np.maximum(own.best_payoff - own.payoff, 0).mean(axis=1)
    columns |= {f"suboptimal_mass_{role}": mass for role, mass in masses.items()}
    columns["is_nash"] = np.max(list(masses.values()), axis=0) < NASH_MASS
    columns |= game.measures(policies)
    if isinstance(game, SignallingGame):
        columns |= language_measures(game, policies)
    for role, own in prospects.items():
        if game.members[role] > 1:
            columns |= {f"payoff_{role}_{i}": payoff for i, payoff in enumerate(own.payoff.T)}
    return columns


def suboptimal_mass(policy: NDArray[np.float64], prospects: Prospects) -> NDArray[np.float64]:
    """The most probability that any reached observation puts on actions other than the best."""
    worse = prospects.values < prospects.values.max(axis=-1, keepdims=True) - OPTIMALITY_TOLERANCE
    return ((policy * worse).sum(axis=-1) * prospects.on_path).max(axis=(1, 2))
