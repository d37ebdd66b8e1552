"""What the fixed policies share."""

from typing import override

from learngames.agents.rule import Rule
from learngames.agents.tracing.outcome import Outcome
from learngames.ops import Value


class Unchanging(Rule):
    """A rule whose values are its probabilities, and stay as they start."""

    @override
    def weight(self, values: Value, period: Value) -> Value:
        return values

    @override
    def update(self, values: Value, outcome: Outcome) -> Value:
        return values

    @property
    @override
    def settles(self) -> bool:
        return True
