"""Best replies to the others' past play."""

from typing import override

import numpy as np
from numpy.typing import NDArray

from learngames.agents.rule import Rule, Uniforms
from learngames.agents.tracing.outcome import Outcome
from learngames.ops import Value, among, largest
from learngames.parameters import NonNegative, Probability
from learngames.player import Player

# Sums that are equal on paper differ by rounding, which must not break a tie.
_TIE = 1e-10


class FictitiousPlay(Rule):
    """Play a best reply to the others' past choices, with ties broken at random.

    Each action's value is the discounted sum of what it would have paid, with the game's payoffs
    mapped onto [0, 1]. That ranks actions as beliefs about the others' choices would.

    Parameters
    ----------
    discount
        The weight of a round relative to the next. 1 is classic fictitious play, and 0 is the
        best reply to the last round.
    prior_weight
        The first belief, that the others play at random, counts as so many rounds.
    tremble
        The probability of choosing at random instead.

    Examples
    --------
    >>> import learngames as lg
    >>> dilemma = lg.MatrixGame([[3, 0], [5, 1]], [[3, 5], [0, 1]])
    >>> lg.simulate(dilemma, lg.FictitiousPlay(discount=0.95), periods=10).policies["row"]
    array([[[0., 1.]]])
    """

    name = "fictitious-play"
    version = 1
    feedback = "forgone"

    discount: Probability = 1.0
    prior_weight: NonNegative = 1.0
    tremble: Probability = 0.0

    @override
    def weight(self, values: Value, period: Value) -> Value:
        return among(values >= largest(values) - _TIE * largest(abs(values)), self.tremble)

    @override
    def update(self, values: Value, outcome: Outcome) -> Value:
        return self.discount * values + outcome.rescaled(outcome.forgone)

    @override
    def start(self, player: Player, uniforms: Uniforms) -> NDArray[np.float64] | float:
        if player.random_play_values is None:
            return 0.0
        lowest, highest = player.game_payoffs
        return self.prior_weight * (player.random_play_values() - lowest) / (highest - lowest or 1)
