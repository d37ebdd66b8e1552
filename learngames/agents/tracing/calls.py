"""Calling a rule's functions, so that a mistake in one is reported at its author's line."""

import random
import traceback
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from learngames.agents.rule import Rule, Uniforms
from learngames.errors import InputError
from learngames.ops import Value
from learngames.player import Player
from learngames.simd.lanes import Lanes
from learngames.simd.rows import Row

_REPEATS = 50


def trace_row(rule: Rule, method: str, values: Row, given: Value) -> Row:
    """Trace `weight`, `update` or `rest`."""
    result = _ask(rule, method, values.program.trial, values, given)
    if isinstance(result, Lanes | int | float):
        return Row(values.program, values.size, lambda _: result)
    if not isinstance(result, Row):
        raise mistake(rule, method, f"it should return a value for each action, not {result!r}")
    return result


def first_values(rule: Rule, player: Player, uniforms: Uniforms, runs: int) -> NDArray[np.float64]:
    """The first values of so many runs."""
    first = _ask(rule, "start", nullcontext, player, uniforms)
    try:
        return np.broadcast_to(np.asarray_chkfinite(first, float), (runs, *player.shape))
    except TypeError, ValueError:
        raise mistake(
            rule, "start", f"it should return finite numbers that fit the shape {player.shape}"
        ) from None


def bad_weights(rule: Rule) -> InputError:
    return mistake(
        rule,
        "weight",
        "it should give finite weights, none negative and not all zero, in every period; "
        "check it, the update and the first values",
    )


def mistake(rule: Rule, method: str, problem: str, line: int | None = None) -> InputError:
    code = getattr(rule, method).__code__
    place = f'in "{code.co_filename}", line {line or code.co_firstlineno}'
    return InputError(f"{type(rule).__name__}.{method}, {place}: {problem}")


def _ask(rule: Rule, method: str, without_trace: Callable[[], Any], *arguments: Any) -> Any:
    if rule.built_in():
        return _call(rule, method, arguments)
    before = _global_generators()
    result = _call(rule, method, arguments)
    # Other threads draw from these generators too, so blame the rule only if it does every time.
    for _ in range(_REPEATS):
        before, earlier = _global_generators(), before
        if before == earlier:
            return result
        with without_trace():
            _call(rule, method, arguments)
    raise mistake(
        rule,
        method,
        "a rule cannot draw random numbers of its own. The engine draws each action from "
        "the weights, and start() is given `uniforms`",
    )


def _call(rule: Rule, method: str, arguments: tuple[Any, ...]) -> Any:
    function = getattr(rule, method)
    try:
        return function(*arguments)
    except NotImplementedError:
        raise InputError(f"{type(rule).__name__}.{method} is not defined") from None
    except InputError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.filename == function.__code__.co_filename]
        if not own:
            raise mistake(rule, method, str(error)) from error
        raise mistake(rule, method, f"{error}\n    {own[-1].line}", own[-1].lineno) from error


def _global_generators() -> tuple[Any, str]:
    state = np.random.get_state()  # noqa: NPY002
    return random.getstate(), repr([np.asarray(part).tobytes() for part in state])
