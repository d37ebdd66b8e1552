"""Experience-weighted attraction learning."""

from typing import Any, override

import numpy as np
from numpy.typing import NDArray

from learngames.agents.rule import Rule, Uniforms, given_table
from learngames.agents.tracing.outcome import Outcome
from learngames.ops import Value, pow, softmax, where
from learngames.parameters import Matrix, NonNegative, Probability
from learngames.player import Player


class EWA(Rule):
    """Camerer and Ho's rule: logit choice over attractions ``A``, with experience ``N``.

    ``N' = φ (1 - κ) N + 1`` and ``A' = (φ N A + w payoff) / N'``, where ``w`` is 1 for the played
    action and δ for the others, and ``payoff`` is what the action paid or would have paid.

    Parameters
    ----------
    retention
        φ: the share of the past that is kept from round to round.
    imagination
        δ: the weight of payoffs that were not received.
    cumulation
        κ: attractions are averages at 0 and sums at 1.
    precision
        λ: actions are chosen in proportion to ``exp(λ A)``. By default 10 over the payoff range.
    experience, initial
        The first ``N``, and the first attractions (by default 0).

    Examples
    --------
    >>> import learngames as lg
    >>> dilemma = lg.MatrixGame([[3, 0], [5, 1]], [[3, 5], [0, 1]])
    >>> agent = lg.Agent(lg.EWA(retention=1, imagination=0.5), dilemma.player("row"))
    >>> action = agent.act(0)
    >>> agent.learn(4, forgone=[4, 4])
    >>> sorted(agent.values[0].tolist())
    [1.0, 2.0]
    """

    name = "ewa"
    version = 1
    feedback = "forgone"

    retention: Probability = 0.9
    imagination: Probability = 0.5
    cumulation: Probability = 0.0
    precision: NonNegative | None = None
    experience: NonNegative = 1.0
    initial: Matrix | tuple[float, ...] | None = None

    @override
    def weight(self, values: Value, period: Value) -> Value:
        return softmax(values, self.precision)

    @override
    def update(self, values: Value, outcome: Outcome) -> Value:
        kept = self.retention * self._experience_after(outcome.period - 1)
        gained = where(outcome.played, outcome.payoff, self.imagination * outcome.forgone)
        return (kept * values + gained) * (1 / (kept * (1 - self.cumulation) + 1))

    @override
    def start(self, player: Player, uniforms: Uniforms) -> NDArray[np.float64] | float:
        return 0.0 if self.initial is None else given_table("initial", self.initial, player)

    @override
    def defaults(self, player: Player) -> dict[str, Any]:
        return {"precision": 10 / player.payoff_scale()}

    @override
    def check(self, player: Player) -> None:
        if self.initial is not None:
            given_table("initial", self.initial, player)

    def _experience_after(self, rounds: Value) -> Value:
        """``N`` does not depend on play: it is a geometric series in ``φ (1 - κ)``."""
        ratio = self.retention * (1 - self.cumulation)
        power, gap = pow(ratio, rounds), 1 - ratio
        # Near a ratio of 1 the closed form is 0 / 0, and two terms of its expansion take over.
        expansion = rounds * (1 - (rounds - 1) * gap / 2)
        series = where(gap * rounds < 1e-5, expansion, (1 - power) / gap)
        return power * self.experience + series
