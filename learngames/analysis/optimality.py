"""Whether policies are best replies to each other, in any unit of payoff."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from learngames.games.core.game import Game
from learngames.games.core.prospects import SMALL_MASS, Policies, Prospects, negligible
from learngames.simd.compiler import jit

NEAR_GAP = 0.02
"""Policies with a larger `nash_gap` are not within a small error of an equilibrium."""
TRIALS = (2, 10.0), (6, 1.0)
"""How many errors each trial makes, and by what factor it stretches their effects."""

type ByRole = Mapping[str, Prospects]
type Evaluate = Callable[[NDArray[np.int_], Policies], ByRole]
"""Gives the prospects in some of the runs, if they had other policies."""


def suboptimal_masses(game: Game, policies: Policies, prospects: ByRole) -> Policies:
    """By (run, member, observation): the probability of actions other than the best."""
    masses = {}
    for role, own in prospects.items():
        best = own.values.max(axis=-1, keepdims=True)
        worse = own.values < best - _rounding(game, role, best)
        masses[role] = (policies[role] * worse).sum(axis=-1)
    return masses


def nash_gap(game: Game, prospects: ByRole) -> NDArray[np.float64]:
    """The largest gain of any player, as a share of the range of its payoffs."""
    gaps = [
        (own.best_payoff - own.payoff).max(axis=1) / (np.ptp(game.payoff_ranges[role]) or np.inf)
        for role, own in prospects.items()
    ]
    return np.max(gaps, axis=0, initial=0.0)


def are_best_replies(
    game: Game, policies: Policies, prospects: ByRole, masses: Policies, evaluate: Evaluate
) -> NDArray[np.bool]:
    """For each run: whether the players best-reply on the path, and whether they do everywhere.

    An action counts as best if a small error in the policies accounts for its shortfall: rare
    actions that should not be played at all, or probabilities that are slightly off. How far the
    latter move the values is measured, so that only payoffs which are at stake set the scale.
    """
    verdicts = _verdicts(masses, prospects)
    if game.tie_tolerance is not None:
        return verdicts
    mixed = np.any([p.max(axis=-1).min(axis=(1, 2)) < 1 for p in policies.values()], axis=0)
    doubtful = ~verdicts[1 if game.state_count > 1 else 0]
    runs = np.flatnonzero(doubtful & mixed & (nash_gap(game, prospects) < NEAR_GAP))
    # A lenient trial with few errors saves the full one for runs that have a hope.
    for errors, leeway in TRIALS:
        if not len(runs):
            return verdicts
        played = {role: policy[runs] for role, policy in policies.items()}
        actual = {r: Prospects._make(part[runs] for part in own) for r, own in prospects.items()}
        near = _within_errors(game, played, actual, partial(evaluate, runs), errors, leeway)
        runs, near = runs[near[0]], near[:, near[0]]
    verdicts[:, runs] |= near
    return verdicts


def _within_errors(
    game: Game,
    policies: Policies,
    actual: ByRole,
    evaluate: Callable[[Policies], ByRole],
    errors: int,
    leeway: float,
) -> NDArray[np.bool]:
    rng = np.random.default_rng(0)
    erring = [evaluate({r: _with_errors(policies[r], rng) for r in actual}) for _ in range(errors)]
    shifts = {r: [leeway * (each[r].values - actual[r].values) for each in erring] for r in actual}
    tidy = {role: _normalised(policy * ~negligible(policy)) for role, policy in policies.items()}
    found = []
    for nearby in (actual, evaluate(tidy)):
        left = {r: _unexplained(game, r, policies[r], own, shifts[r]) for r, own in nearby.items()}
        found.append(_verdicts(left, nearby))
    return found[0] | found[1]


def _verdicts(masses: Policies, prospects: ByRole) -> NDArray[np.bool]:
    worst = [
        [(mass * prospects[role].on_path).max(axis=(1, 2)), mass.max(axis=(1, 2))]
        for role, mass in masses.items()
    ]
    return np.max(worst, axis=0) < SMALL_MASS


def _rounding(game: Game, role: str, best: NDArray[np.float64]) -> NDArray[np.float64] | float:
    if game.tie_tolerance is not None:
        return game.tie_tolerance
    return 1e-11 * np.abs(best) + 1e-15 * np.abs(game.payoff_ranges[role]).max()


def _with_errors(policy: NDArray[np.float64], rng: np.random.Generator) -> NDArray[np.float64]:
    """Move up to `SMALL_MASS` of each row between the actions that it plays, alike in all runs."""
    room = np.minimum(2 * SMALL_MASS * _normalised(np.minimum(policy, SMALL_MASS)), policy / 2)
    return _normalised(policy + room * rng.uniform(-1, 1, policy.shape[1:]))


def _normalised(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    return weights / weights.sum(axis=-1, keepdims=True)


def _unexplained(
    game: Game,
    role: str,
    policy: NDArray[np.float64],
    own: Prospects,
    shifts: Sequence[NDArray[np.float64]],
) -> NDArray[np.float64]:
    """The probability of actions that trail another by more than any of the `shifts` closes."""
    actions, best = policy.shape[-1], own.values.max(axis=-1)
    values = np.array(own.values).reshape(-1, actions)
    moved = np.stack(shifts, axis=-1).reshape(-1, actions, len(shifts))
    beaten = _beaten(values, moved, np.full(best.shape, _rounding(game, role, best)).ravel())
    return (policy * beaten.reshape(policy.shape)).sum(axis=-1)


@jit
def _beaten(
    values: NDArray[np.float64], shifts: NDArray[np.float64], rounding: NDArray[np.float64]
) -> NDArray[np.bool]:
    rows, actions, errors = shifts.shape
    beaten = np.zeros((rows, actions), np.bool_)
    for row in range(rows):
        best = values[row].argmax()
        for action in range(actions):
            for other in range(best - actions, best):  # the best first, which mostly settles it
                slack = 0.0
                for k in range(errors):
                    slack = max(slack, abs(shifts[row, other, k] - shifts[row, action, k]))
                if values[row, other] - values[row, action] > slack + rounding[row]:
                    beaten[row, action] = True
                    break
    return beaten
