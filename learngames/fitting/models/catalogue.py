"""Which models to fit, and which of their parameters to hold or to bound."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from learngames.agents.rule import Rule, in_force
from learngames.errors import InputError, unknown
from learngames.fitting.data.panel import Panel
from learngames.fitting.models import learning_models as learning
from learngames.fitting.models import static_models as static
from learngames.fitting.models.mixture import MAX_TYPES, Mixture, prefixed
from learngames.fitting.models.model import Basis, LeftOut, Model
from learngames.fitting.models.ranges import Range
from learngames.fitting.options import FitOptions

MODELS: dict[str, Callable[[Basis], Model]] = {
    "random": static.random,
    "mean": static.mean,
    "equilibrium": static.equilibrium,
    "quantal-response": static.quantal_response,
    "rps": learning.rps,
    "power-rps": learning.power_rps,
    "exp-rps": learning.exponential_rps,
    "erev-roth": learning.erev_roth,
    "cross": learning.cross,
    "softmax-q": learning.softmax_q,
    "fictitious-play": learning.fictitious_play,
    "ewa": learning.ewa,
}

type Wanted = dict[str, list[str | Rule]]
"""The types of each model, by the name of its rows. Only a mixture has more than one."""


class _Address(NamedTuple):
    model: str
    type: int
    parameter: str


def wanted_models(models: Any) -> Wanted:
    """The option `models`, checked."""
    if models is None:
        return {name: [name] for name in MODELS}
    if not isinstance(models, Mapping):
        several = isinstance(models, Iterable) and not isinstance(models, str | Rule)
        listed = list(models) if several else [models]
        models = {"+".join(map(_title, _types(model))): model for model in listed}
        if len(models) < len(listed):
            raise InputError("models lists one name twice; give a dict, with a name for each")
    if not models:
        raise InputError("models should list at least one model")
    return {name: _types(model) for name, model in models.items()}


def build(
    wanted: Wanted, panels: list[Panel], all_treatments: list[Panel], options: FitOptions
) -> tuple[dict[str, Model], dict[str, str]]:
    """The models that the data allows, checked; and why each of the others is left out."""
    fixed, types, left_out = options["fixed"] or {}, {}, {}
    for name, kinds in wanted.items():
        rescale = fixed.get(f"{name}.rescale", fixed.get("rescale"))
        basis = Basis(panels, all_treatments, options, rescale)
        try:
            types[name] = [
                (learning.given_rule(kind) if isinstance(kind, Rule) else MODELS[kind])(basis)
                for kind in kinds
            ]
        except LeftOut as reason:
            left_out[name] = str(reason)
    for target, (low, high) in (options["bounds"] or {}).items():
        if not low < high:
            raise InputError(f"bounds of {target} should rise (got {low} and {high})")
        for name, number, parameter in _addressed("bounds", target, types, left_out):
            types[name][number] = _bounded(types[name][number], parameter, low, high)
    addressed = {target: _addressed("fixed", target, types, left_out) for target in fixed}
    for target, addresses in addressed.items():
        for name, number, parameter in addresses:
            model = types[name][number]
            ranges = {each: span for each, span in model.ranges.items() if each != parameter}
            held = model.held | {parameter: _plain(fixed[target])}
            types[name][number] = replace(model, ranges=ranges, held=held)
    for own in types.values():
        for model in own:
            _check(model, panels)
    return {
        name: own[0] if len(own) == 1 else Mixture.of(own, list(map(_title, wanted[name])))
        for name, own in types.items()
    }, left_out


def _types(model: Any) -> list[str | Rule]:
    parts = model.split("+") if isinstance(model, str) else model
    types = [*parts] if isinstance(parts, list | tuple) else [parts]
    types = [kind if isinstance(kind, Rule) else str(kind).strip() for kind in types]
    for kind in types:
        if not isinstance(kind, Rule) and kind not in MODELS:
            raise InputError(unknown("model", kind, MODELS))
    if not 1 <= len(types) <= MAX_TYPES:
        raise InputError(f"a mixture should have 2 to {MAX_TYPES} types (got {len(types)})")
    if len(types) > 1 and "mean" in types:
        raise InputError("mean sees the future, so it cannot be a type in a mixture")
    return types


def _title(kind: str | Rule) -> str:
    return getattr(kind, "name", type(kind).__name__) if isinstance(kind, Rule) else kind


def _addressed(
    option: str, target: str, types: Mapping[str, list[Model]], left_out: Mapping[str, str]
) -> list[_Address]:
    """A bare parameter means the models that estimate it or, if none does, that have it."""
    name, _, parameter = target.rpartition(".")
    if name in left_out:
        raise InputError(f"{option}: {name} cannot be fitted: {left_out[name]}")
    if name and name not in types:
        raise InputError(f"{option}: {unknown('model', name, types)}")
    among = [
        (title, number, model)
        for title in ([name] if name else types)
        for number, model in enumerate(types[title])
    ]
    for attribute in ("ranges", "settable"):
        found = [
            _Address(title, number, own)
            for title, number, model in among
            for own in getattr(model, attribute)
            if parameter == own or parameter == prefixed(number, own) and len(types[title]) > 1
        ]
        if found:
            return found
    known = {own: None for *_, model in among for own in (*model.ranges, *model.settable)}
    raise InputError(f"{option}: {unknown('parameter', parameter, known or ['none'])}")


def _bounded(model: Model, parameter: str, low: float, high: float) -> Model:
    """With a parameter estimated between these ends; or each entry, if it is a table."""
    if isinstance(table := model.held.get(parameter), tuple):
        names = [f"{parameter}[{','.join(map(str, i))}]" for i in np.ndindex(np.shape(table))]
        return replace(model, ranges=model.ranges | dict.fromkeys(names, Range(low, high)))
    span = model.ranges.get(parameter, Range(low, high)).within(low, high)
    held = {name: value for name, value in model.held.items() if name != parameter}
    return replace(model, ranges=model.ranges | {parameter: span}, held=held)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return value


def _check(model: Model, panels: list[Panel]) -> None:
    """Meet a bad value now, and not after other models have been fitted."""
    for share in (0, 1):
        settings = model.held | {name: span.at(share) for name, span in model.ranges.items()}
        for panel in panels:
            in_force(model.rule(settings, panel), panel.player)
