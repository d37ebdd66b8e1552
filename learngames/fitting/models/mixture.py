"""Subjects of several types, each of which follows a model of its own."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self, override

import numpy as np

from learngames.agents.rule import Rule
from learngames.errors import InputError
from learngames.fitting.data.panel import Panel
from learngames.fitting.models.model import Model, Settings, Values, Vector
from learngames.fitting.models.ranges import Range
from learngames.fitting.models.replay import LOG_LIKELIHOOD

MAX_TYPES = 10
# A share stays above 0, or a held-out subject of that type would have no chance at all.
_SHARE = Range(1e-6, 1 - 1e-6, start="guessed")


@dataclass(frozen=True, kw_only=True)
class Mixture(Model):
    """Each history is of one type throughout.

    Type 2's `precision` is the parameter ``type2_precision``. In the search, ``type2_share`` is
    its share of the subjects who are of no earlier type.
    """

    types: list[Model]
    kinds: list[str]
    _fit_of: Callable[..., Vector] = field(repr=False)

    @classmethod
    def of(cls, types: list[Model], kinds: list[str]) -> Self:
        @functools.lru_cache(maxsize=64)  # a step of the search moves only one type
        def fit_of(number: int, panel: Panel, *values: float) -> Vector:
            own = types[number]
            return own.score(own.held | dict(zip(own.ranges, values, strict=True)), panel)

        def guess(repeats: Vector) -> Values:
            guesses = _joined([own.guess(repeats) for own in types])
            return guesses | _sticks([1 / len(types)] * len(types))

        shares = dict.fromkeys(_sticks([1] * len(types)), _SHARE)
        return cls(
            types=types,
            kinds=kinds,
            ranges=shares | _joined([own.ranges for own in types]),
            held=_joined([own.held for own in types]),
            notes=tuple(
                f"type {number} {note}"
                for number, own in enumerate(types, start=1)
                for note in own.notes
            ),
            guess=guess,
            _fit_of=fit_of,
        )

    def own_settings(self, settings: Settings, number: int) -> Settings:
        """The settings of a type, which is numbered from 0."""
        own = self.types[number]
        return own.held | {name: settings[prefixed(number, name)] for name in own.ranges}

    def posteriors(self, settings: Settings, panel: Panel) -> Vector:
        """Each history's probability of being of each type."""
        joint = self._joint(settings, panel)
        return np.exp(joint - np.logaddexp.reduce(joint)).T

    @override
    def rule(self, settings: Settings, panel: Panel) -> Rule:
        raise InputError(f"a mixture has a rule for each type: give type, 1 to {len(self.types)}")

    @override
    def rough(self) -> Model:
        return self.of([own.rough() for own in self.types], self.kinds)

    @override
    def score(self, settings: Settings, panel: Panel, kind: int = LOG_LIKELIHOOD) -> Vector:
        if kind == LOG_LIKELIHOOD:
            return np.logaddexp.reduce(self._joint(settings, panel))
        errors = self.probabilities(settings, panel)
        errors[np.arange(len(errors)), panel.actions] -= 1
        return np.bincount(panel.histories, (errors**2).sum(axis=1))

    @override
    def probabilities(self, settings: Settings, panel: Panel) -> Vector:
        """The types' predictions, weighted by how well each explains the earlier choices."""
        predictions = [
            own.probabilities(self.own_settings(settings, number), panel)
            for number, own in enumerate(self.types)
        ]
        chosen = [each[np.arange(len(each)), panel.actions].clip(1e-300) for each in predictions]
        joint = np.log(self._shares(settings))[:, None] + [panel.earlier(np.log(c)) for c in chosen]
        return np.einsum("tc,tca->ca", np.exp(joint - np.logaddexp.reduce(joint)), predictions)

    @override
    def reported(self, values: Values) -> Values:
        return _joined(
            [
                {"share": share} | {name: values[prefixed(number, name)] for name in own.ranges}
                for number, (own, share) in enumerate(
                    zip(self.types, self._shares(values), strict=True)
                )
            ]
        )

    @override
    def ordered(self, values: Values) -> Values:
        """Of types that are alike in all but their estimates, the commonest comes first."""
        shares, order = self._shares(values), list(range(len(self.types)))
        forms = [
            (kind, own.ranges, own.held) for kind, own in zip(self.kinds, self.types, strict=True)
        ]
        for form in forms:
            alike = [number for number, other in enumerate(forms) if other == form]
            for place, number in zip(alike, sorted(alike, key=lambda n: -shares[n]), strict=True):
                order[place] = number
        if order == sorted(order):
            return values
        own = [{name: values[prefixed(n, name)] for name in self.types[n].ranges} for n in order]
        return _sticks([shares[number] for number in order]) | _joined(own)

    def _joint(self, settings: Settings, panel: Panel) -> Vector:
        """For each type and history, the log probability of both."""
        fits = [
            self._fit_of(number, panel, *(settings[prefixed(number, name)] for name in own.ranges))
            for number, own in enumerate(self.types)
        ]
        return np.log(self._shares(settings))[:, None] + fits

    def _shares(self, settings: Settings) -> list[float]:
        shares, rest = [], 1.0
        for number in range(len(self.types) - 1):
            shares.append(rest * settings[prefixed(number, "share")])
            rest -= shares[-1]
        return [*shares, rest]


def prefixed(number: int, name: str) -> str:
    return f"type{number + 1}_{name}"


def _joined[T](by_type: list[dict[str, T]]) -> dict[str, T]:
    return {prefixed(n, name): x for n, own in enumerate(by_type) for name, x in own.items()}


def _sticks(shares: list[float]) -> Values:
    """Each type's share of those who are of no earlier type."""
    return {
        prefixed(number, "share"): share / math.fsum(shares[number:])
        for number, share in enumerate(shares[:-1])
    }
