"""Calling a rule's functions, so that a mistake in one is reported at its author's line."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from learngames.agents.rule import Rule
from learngames.errors import InputError
from learngames.ops import Value
from learngames.parameters import VETTED
from learngames.simd.lanes import Lanes
from learngames.simd.rows import EAGER, Row
from learngames.simd.softmax import as_weights
from learngames.user_code import blamed, vetted
from learngames.user_code import mistake as mistake

_ADVICE = "The engine draws each action from the weights, and start() is given `uniforms`"


def ask(
    rule: Rule,
    method: str,
    without_trace: Callable[[], AbstractContextManager[Any]],
    *arguments: Any,
    **tables: Any,
) -> Any:
    """What a method returns. An exponential that `weight` returns is scaled to peak at 1.

    A user's method is first tried `without_trace`, whose context gives the lines written in it.
    """

    def call(model: Rule) -> Any:
        result = getattr(model, method)(*arguments, **tables)
        if method == "weight" and isinstance(result, Row):
            return as_weights(result)
        for part in result.values() if isinstance(result, dict) else [result]:
            if isinstance(part, Row):
                part.ready()
        return result

    def try_out(model: Rule) -> Any:
        with without_trace() as lines, EAGER.set(True):
            return _summary(call(model)), lines

    if not rule.built_in():
        known = vars(rule).get(VETTED, {})
        if method not in known:
            known[method] = vetted(rule, method, try_out, _ADVICE)[0]
        rule = known[method]
    with blamed(rule, method):
        return call(rule)


def trace_row(rule: Rule, method: str, values: Row, given: Value, **tables: Any) -> Row:
    """Trace `weight`, `update` or `rest`."""
    result = ask(rule, method, values.program.trial, values, given, **tables)
    if isinstance(result, Lanes | int | float):
        return Row(values.program, values.size, lambda _: result)
    if not isinstance(result, Row):
        raise mistake(rule, method, f"it should return a value for each action, not {result!r}")
    return result


def bad_weights(rule: Rule) -> InputError:
    return mistake(
        rule,
        "weight",
        "it should give finite weights, none negative and not all zero, in every period; "
        "check it, the update and the first values",
    )


def _summary(result: Any) -> Any:
    """Equal for two results of the same instructions."""
    if isinstance(result, dict):
        return {name: _summary(part) for name, part in result.items()}
    if isinstance(result, Row):
        return _summary(result.at(0))
    if isinstance(result, Lanes):
        return result.ref
    if isinstance(result, np.ndarray):
        return result.tobytes()
    return repr(result) if isinstance(result, int | float | list | tuple) else None
