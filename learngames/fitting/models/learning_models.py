"""The learning rules as models. Ranges follow the payoffs' scale, so units do not matter."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from learngames.agents.cross import Cross
from learngames.agents.erev_roth import ErevRoth
from learngames.agents.ewa import EWA
from learngames.agents.exponential_rps import ExponentialRPS
from learngames.agents.fictitious_play import FictitiousPlay
from learngames.agents.power_rps import PowerRPS
from learngames.agents.rule import Rule
from learngames.agents.softmax_q import SoftmaxQ
from learngames.fitting.data.panel import Panel
from learngames.fitting.models.first_play import PREFIX, FirstPlay
from learngames.fitting.models.model import Basis, Learning, LeftOut, Model, Settings, Vector
from learngames.fitting.models.ranges import TREMBLE, Range
from learngames.fitting.models.spread import SpreadSoftmaxQ

_FORGETTING = Range(0, 0.99, pole=-0.02)
_SHARE = Range(0, 1)
_LEAST_LOG_SHARE = -200  # of a first propensity

type Leaning = Callable[[Settings, Vector], dict[str, Any]]
"""Given a rule's other settings, those that make it start with these log odds."""


def rps(basis: Basis) -> Model:
    model = _propensities(ErevRoth, basis)
    model = replace(model, make=lambda settings, _: ErevRoth.rps(**settings))
    return _leaning(model, basis, _shares)


def power_rps(basis: Basis) -> Model:
    least = 0 if basis.options["initial"] == "equal" else 0.01
    model = _propensities(PowerRPS, basis, exponent=Range(least, 20, pole=-0.2))
    return _leaning(model, basis, lambda s, odds: _shares(s, odds / (s["exponent"] or 1)))


def erev_roth(basis: Basis) -> Model:
    model = _propensities(ErevRoth, basis, experimentation=Range(0, 1, pole=-0.1))
    return _leaning(model, basis, _shares)


def exponential_rps(basis: Basis) -> Model:
    def lean(settings: Settings, odds: Vector) -> dict[str, Any]:
        # Every row of propensities has the same sum, so each is raised to the largest.
        sums = (odds - odds.min(axis=1, keepdims=True)).sum(axis=1, keepdims=True)
        table = odds - odds.min(axis=1, keepdims=True) + (1 + sums.max() - sums) / odds.shape[1]
        return {"initial": table, "strength": (1 + sums.max()) / (settings["precision"] or 1)}

    precision = _precision(basis, *((0, 1) if basis.rescale else _payoffs(basis)))
    model = _model(ExponentialRPS, basis, precision=precision, forgetting=_FORGETTING)
    return _leaning(model, basis, lean)


def cross(basis: Basis) -> Model:
    rescale = basis.rescale is not False
    longest = 1 if rescale else (1 - 1e-12) / (_payoffs(basis)[1] or 1)
    model = _model(Cross, basis, step=Range(1e-6 * longest, longest, pole=-1e-3 * longest))
    return _leaning(_rescaled(model, basis) if rescale else model, basis, _shares)


def softmax_q(basis: Basis) -> Model:
    def make(settings: Settings, panel: Panel) -> Rule:
        first = settings["initial"]
        row = (first,) * panel.player.actions if isinstance(first, int | float) else first
        own: dict[str, Any] = {**settings, "initial": row}
        spread = own.pop("spread")
        return SpreadSoftmaxQ(**own, spread=spread) if spread else SoftmaxQ(**own)

    def lean(settings: Settings, odds: Vector) -> dict[str, Any]:
        offsets = settings["temperature"] * (odds - odds.mean(axis=1, keepdims=True))
        return {"initial": settings["initial"] + offsets}

    lowest, highest = _payoffs(basis)
    span, rounds = _span(lowest, highest), max(int(p.periods.max()) for p in basis.all_treatments)
    model = _model(
        SoftmaxQ,
        basis,
        learning_rate=Range(1e-4, 1, pole=-0.01),
        temperature=Range(1e-3 * span, 1e2 * span, pole=0),
        decay=Range(0, min(1, 10 / rounds), pole=-0.5 / rounds),
        initial=Range(min(lowest, 0) - span, max(highest, 0) + span),
        spread=Range(0, 3 * span, pole=-0.1 * span, start="costly"),
    )
    return _leaning(replace(model, make=make), basis, lean)


def fictitious_play(basis: Basis) -> Model:
    model = _model(FictitiousPlay, basis, discount=Range(0, 1, steps=200), tremble=TREMBLE)
    note = "starts from the belief that the others play at random, whatever initial says"
    return replace(model, notes=(note,) * (basis.options["initial"] != "equal"))


def ewa(basis: Basis) -> Model:
    ranges = {
        "retention": Range(0, 1, pole=1.05),
        "imagination": _SHARE,
        "cumulation": Range(0, 1, pole=-0.05),
        "precision": _precision(basis, *_payoffs(basis)),
    }
    if basis.options["initial"] != "equal":
        ranges["experience"] = Range(0, 100, pole=-1)
    model = _model(EWA, basis, **ranges)
    return _leaning(model, basis, lambda s, odds: {"initial": odds / (s["precision"] or 1)})


def given_rule(rule: Rule) -> Callable[[Basis], Model]:
    """A rule as it stands. Bounds turn its parameters into estimated ones."""

    def make(settings: Settings, panel: Panel) -> Rule:
        return type(rule)(**_gathered(settings))

    return lambda basis: replace(_model(type(rule), basis), held=rule.settings(), make=make)


def _gathered(settings: Settings) -> dict[str, Any]:
    """With entries that are estimated under names such as ``initial[0]`` put into their table."""
    whole = {name: value for name, value in settings.items() if "[" not in name}
    for name in settings.keys() - whole.keys():
        table, _, index = name.removesuffix("]").partition("[")
        whole[table] = np.array(whole[table], float)
        whole[table][tuple(map(int, index.split(",")))] = settings[name]
    return whole


def _model(kind: type[Rule], basis: Basis, **ranges: Range) -> Learning:
    if kind.replies():
        raise LeftOut("it needs the other player's policy, which choices do not show")
    if kind.feedback == "forgone" and any(panel.forgone is None for panel in basis.panels):
        raise LeftOut(
            "it needs a game in which all move at once, and the others' choices (the option "
            "opponent, group or total)"
        )
    if any(panel.payoffs is None for panel in basis.panels):
        raise LeftOut("it needs payoffs")
    return Learning(
        make=lambda settings, _: kind(**settings),
        ranges=ranges,
        settable=tuple(kind.model_fields),
        draws=basis.options["draws"],
    )


def _leaning(model: Learning, basis: Basis, lean: Leaning) -> Learning:
    """The model with first attractions of its own, if the user asked for them."""
    if basis.options["initial"] == "equal":
        return model
    first = FirstPlay(basis.panels, estimated=basis.options["initial"] == "estimated")

    def make(settings: Settings, panel: Panel) -> Rule:
        own = {name: value for name, value in settings.items() if not name.startswith(PREFIX)}
        return model.make(own | lean(own, first.log_odds(settings, panel)), panel)

    return replace(model, make=make, ranges=model.ranges | first.ranges, guess=first.guess)


def _shares(settings: Settings, odds: Vector) -> dict[str, Any]:
    return {"initial": np.exp((odds - odds.max(axis=1, keepdims=True)).clip(_LEAST_LOG_SHARE))}


def _propensities(kind: type[Rule], basis: Basis, **ranges: Range) -> Learning:
    lowest, highest = _payoffs(basis)
    rescale = lowest < 0 if basis.rescale is None else basis.rescale
    size = 1 if rescale else highest or 1
    strength = Range(1e-3 * size, 1e5 * size, pole=0)
    model = _model(kind, basis, **ranges, forgetting=_FORGETTING, strength=strength)
    return _rescaled(model, basis) if rescale else model


def _rescaled(model: Learning, basis: Basis) -> Learning:
    panel = basis.panels[0]
    whose = "the game's" if panel.game else "the data's"
    ends = ", from {:g} to {:g},".format(*panel.player.game_payoffs)
    alike = len({each.player.game_payoffs for each in basis.all_treatments}) == 1
    note = f"has rescale=True: {whose} payoffs{ends * alike} count as 0 to 1"
    return replace(model, held={"rescale": True}, notes=(note,))


def _precision(basis: Basis, lowest: float, highest: float) -> Range:
    """First attractions are log odds over the precision, which must then stay above 0."""
    span = _span(lowest, highest)
    pole = -1e-2 / max(span, -lowest, highest)
    return Range(0 if basis.options["initial"] == "equal" else -1e-4 * pole, 1e3 / span, pole)


def _payoffs(basis: Basis) -> tuple[float, float]:
    lows, highs = zip(*(panel.player.payoffs for panel in basis.all_treatments), strict=True)
    return min(lows), max(highs)


def _span(lowest: float, highest: float) -> float:
    return highest - lowest or abs(highest) or 1
