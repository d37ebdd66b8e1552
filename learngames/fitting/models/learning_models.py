"""The learning rules as models. Ranges follow the payoffs' scale, so units do not matter."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from learngames.agents.cross import Cross
from learngames.agents.erev_roth import ErevRoth
from learngames.agents.ewa import EWA
from learngames.agents.exponential_rps import ExponentialRPS
from learngames.agents.fictitious_play import FictitiousPlay
from learngames.agents.power_rps import PowerRPS
from learngames.agents.rule import Rule
from learngames.agents.softmax_q import SoftmaxQ
from learngames.fitting.data.panel import Choices, Panel
from learngames.fitting.models.model import Learning, LeftOut, Model, Settings
from learngames.fitting.models.ranges import TREMBLE, Range

_FORGETTING = Range(0, 0.99, pole=-0.02)
_SHARE = Range(0, 1)


def rps(choices: Choices, rescale: bool | None) -> Model:
    return replace(
        _propensities(ErevRoth, choices, rescale),
        make=lambda settings, _: ErevRoth.rps(**settings),
    )


def power_rps(choices: Choices, rescale: bool | None) -> Model:
    return _propensities(PowerRPS, choices, rescale, exponent=Range(0, 20, pole=-0.2))


def erev_roth(choices: Choices, rescale: bool | None) -> Model:
    return _propensities(ErevRoth, choices, rescale, experimentation=Range(0, 1, pole=-0.1))


def exponential_rps(choices: Choices, rescale: bool | None) -> Model:
    precision = _precision(*((0, 1) if rescale else _payoffs(choices)))
    return _model(ExponentialRPS, choices, precision=precision, forgetting=_FORGETTING)


def cross(choices: Choices, rescale: bool | None) -> Model:
    lowest, highest = _payoffs(choices)
    rescale = (lowest < 0 or highest > 1) if rescale is None else rescale
    longest = 1 if rescale else 1 / max(highest, 1)
    model = _model(Cross, choices, step=Range(1e-6 * longest, longest, pole=-1e-3 * longest))
    return _rescaled(model, choices) if rescale else model


def softmax_q(choices: Choices, rescale: bool | None) -> Model:
    lowest, highest = _payoffs(choices)
    span, rounds = _span(lowest, highest), max(int(p.lengths.max()) for p in choices.panels)

    def make(settings: Settings, panel: Panel) -> Rule:
        first = settings["initial"]
        row = (first,) * panel.player.actions if isinstance(first, int | float) else first
        return SoftmaxQ(**{**settings, "initial": row})

    model = _model(
        SoftmaxQ,
        choices,
        learning_rate=Range(1e-4, 1, pole=-0.01),
        temperature=Range(1e-3 * span, 1e2 * span, pole=0),
        decay=Range(0, min(1, 10 / rounds), pole=-0.5 / rounds),
        initial=Range(min(lowest, 0) - span, max(highest, 0) + span),
    )
    return replace(model, make=make)


def fictitious_play(choices: Choices, rescale: bool | None) -> Model:
    return _model(FictitiousPlay, choices, discount=Range(0, 1, steps=200), tremble=TREMBLE)


def ewa(choices: Choices, rescale: bool | None) -> Model:
    return _model(
        EWA,
        choices,
        retention=Range(0, 1, pole=1.05),
        imagination=_SHARE,
        cumulation=Range(0, 1, pole=-0.05),
        precision=_precision(*_payoffs(choices)),
    )


def given_rule(rule: Rule) -> Callable[[Choices, bool | None], Model]:
    """A rule as it stands. Bounds turn its parameters into estimated ones."""
    return lambda choices, _: replace(_model(type(rule), choices), held=rule.settings())


def _model(kind: type[Rule], choices: Choices, **ranges: Range) -> Learning:
    panel = choices.panels[0]
    if kind.feedback == "values":
        raise LeftOut("it needs the other player's policy, which choices do not show")
    if kind.feedback == "forgone" and panel.forgone is None:
        raise LeftOut("it needs a game of two players and the opponent's choices")
    if panel.payoffs is None:
        raise LeftOut("it needs payoffs")
    return Learning(
        make=lambda settings, _: kind(**settings), ranges=ranges, settable=tuple(kind.model_fields)
    )


def _propensities(
    kind: type[Rule], choices: Choices, rescale: bool | None, **ranges: Range
) -> Learning:
    lowest, highest = _payoffs(choices)
    rescale = lowest < 0 if rescale is None else rescale
    size = 1 if rescale else highest or 1
    strength = Range(1e-3 * size, 1e5 * size, pole=0)
    model = _model(kind, choices, **ranges, forgetting=_FORGETTING, strength=strength)
    return _rescaled(model, choices) if rescale else model


def _rescaled(model: Learning, choices: Choices) -> Learning:
    lowest, highest = choices.panels[0].player.game_payoffs
    held: dict[str, Any] = {"rescale": True}
    whose = "the game's" if choices.game else "the data's"
    note = f"has rescale=True: {whose} payoffs, from {lowest:g} to {highest:g}, count as 0 to 1"
    return replace(model, held=held, note=note)


def _precision(lowest: float, highest: float) -> Range:
    span = _span(lowest, highest)
    return Range(0, 1e3 / span, pole=-1e-2 / max(span, -lowest, highest))


def _payoffs(choices: Choices) -> tuple[float, float]:
    lows, highs = zip(*(panel.player.payoffs for panel in choices.panels), strict=True)
    return min(lows), max(highs)


def _span(lowest: float, highest: float) -> float:
    return highest - lowest or abs(highest) or 1
