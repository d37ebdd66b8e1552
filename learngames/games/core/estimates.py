"""What learners need to know of a game that is too large to walk."""

import numpy as np

from learngames.games.core.extensive_form import ExtensiveForm
from learngames.games.core.leaves import sample
from learngames.games.core.prospects import Prospects


def payoff_bounds(game: ExtensiveForm) -> dict[str, tuple[float, float]]:
    """Bounds read off the formulas, or where those give none, the extremes of a sample."""
    bounds, payoffs = (
        np.array(game.script.payoff_bounds, float),
        sample(game).payoffs,
    )
    seen = np.column_stack([payoffs.min(axis=1), payoffs.max(axis=1)])
    bounds, seats = np.where(np.isfinite(bounds), bounds, seen), np.array(game.seats)
    return {
        role: (float(bounds[seats == role].min()), float(bounds[seats == role].max()))
        for role in game.roles
    }


def estimate_random_play(game: ExtensiveForm) -> dict[str, Prospects]:
    """Mean payoffs in a sample of random play, alike for all members of a role."""
    played, estimates = sample(game), {}
    for name, role in game.roles.items():
        mean = played.payoffs[np.array(game.seats) == name].mean()
        size = role.observations * role.actions
        sums, counts = np.zeros(size), np.zeros(size)
        for move, answer in played.choices():
            if game.seats[move.seat] == name:
                entry = move.sees * role.actions + answer
                reached = np.broadcast_to(move.reached, entry.shape)
                sums += np.bincount(entry, reached * played.payoffs[move.seat], size)
                counts += np.bincount(entry, reached, size)
        values = np.divide(sums, counts, out=np.full(size, mean), where=counts > 0)
        shape = 1, game.members[name], role.observations, role.actions
        payoff = np.full(shape[:2], mean)
        estimates[name] = Prospects(
            payoff,
            payoff,
            np.broadcast_to(values.reshape(shape[2:]), shape),
            np.ones(shape[:3], bool),
        )
    return estimates
