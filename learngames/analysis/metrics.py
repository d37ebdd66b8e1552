"""The columns of a result table: how well policies do, and how near they are to equilibrium."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from learngames.analysis.optimality import (
    ByRole,
    Evaluate,
    are_best_replies,
    nash_gap,
    suboptimal_masses,
)
from learngames.analysis.signalling.language import language_measures
from learngames.analysis.states.chain import MarkovGame
from learngames.analysis.states.decisions import solve_runs
from learngames.games.core.game import Game
from learngames.games.core.leaves import Unscorable
from learngames.games.core.prospects import Policies
from learngames.games.core.signalling import SignallingGame

type Columns = dict[str, NDArray[Any]]


def metrics(
    game: Game,
    policies: Policies,
    states: NDArray[np.int_] | None = None,
    discounts: Mapping[str, float] | None = None,
) -> Columns:
    """Score each run. For a role with several members, payoff and gain are their mean, the
    suboptimal mass is their largest, and each member's payoff has a column of its own.

    A game with a state goes on from each run's entry of `states`, or else from a state drawn
    uniformly, and each role replies at its entry of `discounts`, or else at 0.
    """
    if game.state_count == 1:
        prospects = game.prospects(policies)
        columns = _standing(game, policies, prospects, lambda _, other: game.prospects(other))
        columns |= game.measures(policies)
    else:

        def evaluate(runs: NDArray[np.int_], other: Policies) -> ByRole:
            firsts = None if states is None else states[runs]
            return solve_runs(game, other, firsts, discounts or {}).prospects

        prospects, shares, lengths, gaps = solve_runs(game, policies, states, discounts or {})
        columns = _standing(game, policies, prospects, evaluate)
        columns |= {"one_shot_gap": gaps, "cycle_length": lengths}
        columns |= _long_run_measures(game, policies, shares)
    if isinstance(game, SignallingGame):
        columns |= language_measures(game, policies)
    for role, own in prospects.items():
        if game.members[role] > 1:
            columns |= {f"payoff_{role}_{i}": payoff for i, payoff in enumerate(own.payoff.T)}
    return columns


def check_metrics(game: Game, pure: bool = False) -> None:
    """Refuse, before it is played, a game whose policies (if `pure`, in pure strategies) have no
    exact metrics."""
    try:
        if game.state_count > 1:
            markov = MarkovGame(game)
            if not pure:
                markov.check_mixed_policies()
        elif type(game).prospects is Game.prospects:
            game.tree  # noqa: B018
    except Unscorable as reason:
        raise Unscorable(
            f"this {type(game).__name__} has environments, but no exact metrics: {reason}"
        ) from None


def _standing(game: Game, policies: Policies, prospects: ByRole, evaluate: Evaluate) -> Columns:
    masses = suboptimal_masses(game, policies, prospects)
    columns = {f"payoff_{role}": own.payoff.mean(axis=1) for role, own in prospects.items()}
    for role, own in prospects.items():
        columns[f"gain_{role}"] = np.maximum(own.best_payoff - own.payoff, 0).mean(axis=1)
    for role, own in prospects.items():
        columns[f"suboptimal_mass_{role}"] = (masses[role] * own.on_path).max(axis=(1, 2))
    on_path, everywhere = are_best_replies(game, policies, prospects, masses, evaluate)
    columns |= {"is_nash": on_path, "nash_gap": nash_gap(game, prospects)}
    return columns | ({"is_subgame_perfect": everywhere} if game.state_count > 1 else {})


def _long_run_measures(game: Game, policies: Policies, shares: NDArray[np.float64]) -> Columns:
    runs, states = np.nonzero(shares)
    rows: dict[str, list[NDArray[np.float64]]] = {role: [] for role in game.roles}
    for seat, (role, member) in enumerate(zip(game.seats, game.seated, strict=True)):
        rows[role].append(policies[role][runs, member, game.observation(seat, states)])
    played = {role: np.stack(each, axis=1)[:, :, None] for role, each in rows.items()}
    own_states = np.full(len(states), game.numbering.own_state(states))
    found = game.stage_game.measures(played) | game.stage_game.state_measures(own_states)
    return {name: np.bincount(runs, shares[runs, states] * each) for name, each in found.items()}
