"""Nash and joint-profit markups under logit demand, in units of the differentiation.

A firm's *advantage* is its quality less its cost and the outside good's quality, in the same
units. With markups ``m`` it sells ``exp(advantage - m) / D``, where ``D`` is 1 plus the sum of
these terms.
"""

import numpy as np
from numpy.typing import NDArray


def nash_markups(advantages: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each firm's markup is ``1 / (1 - share)``. Given ``D`` that fixes the shares, and the
    equilibrium is the one ``D`` at which they sum to 1 with the outside good's."""
    from scipy.optimize import brentq  # slow to import
    from scipy.special import expit, log_expit

    distinct, kinds, counts = np.unique(advantages, return_inverse=True, return_counts=True)

    def log_odds(level: float) -> float:
        """Of the share of a firm whose advantage is `level` above ``log(D)``."""
        ends = min(level, 0) - 3, np.log(max(level, 0) + 2)
        return brentq(lambda z: log_expit(z) + 1 + np.exp(z) - level, *ends, xtol=1e-15)

    def excess(log_d: float) -> float:
        return counts @ expit([log_odds(each - log_d) for each in distinct]) + np.expm1(-log_d)

    log_d = brentq(excess, 0, np.logaddexp.reduce([0, *advantages]) + 1, xtol=1e-15)
    return 1 + np.exp([log_odds(each - log_d) for each in distinct])[kinds]


def joint_markup(advantages: NDArray[np.float64]) -> float:
    """A cartel gives every product the markup ``D``."""
    from scipy.special import wrightomega

    return 1 + float(wrightomega(np.logaddexp.reduce(advantages) - 1))
