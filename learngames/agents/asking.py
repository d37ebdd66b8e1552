"""Calling a rule's functions, so that a mistake in one is reported at its author's line."""

import random
import traceback
from typing import Any

import numpy as np
from numpy.typing import NDArray

from learngames.agents.rule import Rule, Uniforms
from learngames.errors import InputError
from learngames.ops import Value
from learngames.player import Player
from learngames.simd.lanes import Lanes
from learngames.simd.rows import Row


def ask_row(rule: Rule, method: str, values: Row, given: Value) -> Row:
    """Trace `weight`, `update` or `rest`."""
    result = _ask(rule, method, values, given)
    if isinstance(result, Lanes | int | float):
        return Row(values.program, values.size, lambda _: result)
    if not isinstance(result, Row):
        raise mistake(rule, method, f"it should return a value for each action, not {result!r}")
    return result


def ask_start(rule: Rule, player: Player, uniforms: Uniforms, runs: int) -> NDArray[np.float64]:
    """The first values of so many runs."""
    first = _ask(rule, "start", player, uniforms)
    try:
        return np.broadcast_to(np.asarray_chkfinite(first, float), (runs, *player.shape))
    except (TypeError, ValueError):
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


def _ask(rule: Rule, method: str, *arguments: Any) -> Any:
    function, before = getattr(rule, method), rule.built_in() or _global_generators()
    try:
        result = function(*arguments)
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
    if before != (rule.built_in() or _global_generators()):
        raise mistake(
            rule,
            method,
            "a rule cannot draw random numbers of its own. The engine draws each action from "
            "the weights, and start() is given `uniforms`",
        )
    return result


def _global_generators() -> tuple[Any, str]:
    state = np.random.get_state()  # noqa: NPY002
    return random.getstate(), repr([np.asarray(part).tobytes() for part in state])
