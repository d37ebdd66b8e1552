"""One Nash equilibrium of a game in which two players move at once."""

import numpy as np

from learngames.analysis.quantal_response import Branch, Vector

# Along the branch a weakly dominated action fades only as 1 / precision.
_FADED = 1e-4


def limiting_equilibrium(branch: Branch) -> dict[str, Vector]:
    """The Nash equilibrium that logit equilibria approach as the precision grows."""
    logs = branch.log_probabilities(branch.highest_precision)
    ends = {role: np.exp(own) for role, own in logs.items()}
    used = {role: end > _FADED for role, end in ends.items()}
    limit = {}
    for role, other in zip(ends, reversed(ends), strict=True):
        limit[role] = np.zeros_like(ends[role])
        payoffs = branch.matrices[other][np.ix_(used[other], used[role])]
        limit[role][used[role]] = _make_indifferent(ends[role][used[role]], payoffs)
    return limit


def _make_indifferent(mixture: Vector, payoffs: Vector) -> Vector:
    """The nearest mixture against which all rows of the other's payoffs are worth the same."""
    gaps = (payoffs[1:] - payoffs[0]) / (np.ptp(payoffs) or 1)
    equations = np.vstack([np.ones_like(mixture), gaps])
    residual = equations @ mixture - np.eye(len(equations))[0]
    change = np.linalg.lstsq(equations, residual, rcond=1e-9)[0]
    exact = np.maximum(mixture - change if np.abs(change).max() < 10 * _FADED else mixture, 0)
    return exact / exact.sum()
