"""Which models to fit, and which of their parameters to hold or to bound."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from learngames.agents.rule import Rule
from learngames.errors import InputError, unknown
from learngames.fitting.data.panel import Choices
from learngames.fitting.models import learning_models as learning
from learngames.fitting.models import static_models as static
from learngames.fitting.models.model import LeftOut, Model
from learngames.fitting.models.ranges import Range

Builder = Callable[[Choices, bool | None], Model]
"""Takes the data, and whether the user asked for payoffs to be rescaled."""

MODELS: dict[str, Builder] = {
    "random": lambda choices, _: static.random(choices),
    "mean": lambda choices, _: static.mean(choices),
    "equilibrium": lambda choices, _: static.equilibrium(choices),
    "quantal-response": lambda choices, _: static.quantal_response(choices),
    "rps": learning.rps,
    "power-rps": learning.power_rps,
    "exp-rps": learning.exponential_rps,
    "erev-roth": learning.erev_roth,
    "cross": learning.cross,
    "softmax-q": learning.softmax_q,
    "fictitious-play": learning.fictitious_play,
    "ewa": learning.ewa,
}

Wanted = str | Rule | Sequence[str | Rule] | Mapping[str, str | Rule]


def builders(wanted: Wanted | None) -> dict[str, Builder]:
    """The models that were asked for, by the names of their rows."""
    if wanted is None:
        return MODELS
    if not isinstance(wanted, Mapping):
        listed = [wanted] if isinstance(wanted, str | Rule) else list(wanted)
        wanted = {_title(model): model for model in listed}
        if len(wanted) < len(listed):
            raise InputError("models lists one name twice; give a dict, with a name for each")
    if not wanted:
        raise InputError("models should list at least one model")
    for model in wanted.values():
        if not isinstance(model, Rule) and str(model) not in MODELS:
            raise InputError(unknown("model", model, MODELS))
    return {
        name: learning.given_rule(model) if isinstance(model, Rule) else MODELS[model]
        for name, model in wanted.items()
    }


def build(
    wanted: Mapping[str, Builder],
    choices: Choices,
    fixed: Mapping[str, Any],
    bounds: Mapping[str, tuple[float, float]],
) -> tuple[dict[str, Model], dict[str, str]]:
    """The models that the data allows, checked; and why each of the others is left out."""
    models, left_out = {}, {}
    for name, builder in wanted.items():
        try:
            models[name] = builder(choices, fixed.get(f"{name}.rescale", fixed.get("rescale")))
        except LeftOut as reason:
            left_out[name] = str(reason)
    for target, (low, high) in bounds.items():
        if not low < high:
            raise InputError(f"bounds of {target} should rise (got {low} and {high})")
        for name, parameter in _addressed("bounds", target, models, left_out):
            span = models[name].ranges.get(parameter, Range(low, high)).within(low, high)
            models[name] = _changed(models[name], parameter, {parameter: span}, {})
    plain = dict(models)
    for target, value in fixed.items():
        for name, parameter in _addressed("fixed", target, plain, left_out):
            models[name] = _changed(models[name], parameter, {}, {parameter: value})
    for model in models.values():
        _check(model, choices)
    return models, left_out


def _title(model: Any) -> str:
    return getattr(model, "name", type(model).__name__) if isinstance(model, Rule) else str(model)


def _addressed(
    option: str, target: str, models: Mapping[str, Model], left_out: Mapping[str, str]
) -> Iterable[tuple[str, str]]:
    """A bare parameter means the models that estimate it or, if none does, that have it."""
    name, _, parameter = target.rpartition(".")
    if name in left_out:
        raise InputError(f"{option}: {name} cannot be fitted: {left_out[name]}")
    if name and name not in models:
        raise InputError(f"{option}: {unknown('model', name, models)}")
    among = {name: models[name]} if name else models
    found = [name for name, model in among.items() if parameter in model.ranges]
    found = found or [name for name, model in among.items() if parameter in model.settable]
    if not found:
        known = {key: None for model in among.values() for key in (*model.ranges, *model.settable)}
        raise InputError(f"{option}: {unknown('parameter', parameter, known or ['none'])}")
    return [(name, parameter) for name in found]


def _changed(model: Model, parameter: str, ranges: dict[str, Range], held: dict[str, Any]) -> Model:
    def others(settings: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in settings.items() if name != parameter}

    return replace(model, ranges=others(model.ranges) | ranges, held=others(model.held) | held)


def _check(model: Model, choices: Choices) -> None:
    """Meet a bad value now, and not after other models have been fitted."""
    for share in (0, 1):
        settings = model.held | {name: span.at(share) for name, span in model.ranges.items()}
        for panel in choices.panels:
            model.rule(settings, panel).check(panel.player)
