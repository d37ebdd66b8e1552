"""Running the methods of a game or rule, so that a mistake is reported at its author's line."""

import contextlib
import copy
import inspect
import linecache
import pickle
import random
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from types import FrameType
from typing import Any

import numpy as np
import pydantic

from learngames.errors import InputError
from learngames.parameters import Parameters
from learngames.simd.places import Place, in_library
from learngames.simd.traced import logical

_REPEATS = 50
_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)
_INVERSION = "Bitwise inversion '~' on bool"
_REWORDED = {
    _INVERSION: '`~` does not mean "not" on a plain True or False: write `x == 0` or `not x`',
    "only integers, slices": "an index should be a whole number, and only an array from a method "
    "marked @lg.table can be indexed by a move",
}
_FOREIGN = (
    "<frozen",
    *(module.__file__ or "" for module in (contextlib, random)),
    *pydantic.__path__,
)
_WARNING_FILTERS = threading.RLock()


def mistake(model: Parameters, method: str, problem: str, place: Place | None = None) -> InputError:
    """The error for a problem at a place, by default the method's first line."""
    code = inspect.unwrap(getattr(model, method)).__code__
    file, line = place or (code.co_filename, code.co_firstlineno)
    source = f"\n    {text}" if place and (text := linecache.getline(*place).strip()) else ""
    return InputError(
        f'{type(model).__name__}.{method}, in "{file}", line {line}: {problem}{source}'
    )


@contextmanager
def blamed(model: Parameters, method: str) -> Iterator[None]:
    """Turn an exception into a `mistake` at the last of the user's lines that led to it."""
    try:
        with nullcontext() if model.built_in() else _inversion_raises():
            yield
    except NotImplementedError:
        raise InputError(f"{type(model).__name__}.{method} is not defined") from None
    except InputError:
        raise
    except Exception as error:
        clearer = (text for start, text in _REWORDED.items() if str(error).startswith(start))
        problem = next(clearer, str(error))
        lines = [(f.f_code.co_filename, n) for f, n in traceback.walk_tb(error.__traceback__)]
        own = [place for place in lines if _is_own(place[0])]
        raise mistake(model, method, problem, own[-1] if own else None) from error


def vetted[Model: Parameters, Trace](
    model: Model, method: str, trace: Callable[[Model], Trace], advice: str
) -> tuple[Model, Trace]:
    """Trace a user's method until it is clear that it draws no random numbers.

    Returns the trace, and the model to trace with: a copy with `logical` numbers if the method
    needs those. `advice` says how to do without random numbers.
    """
    before = _states(generators := _generators(model, method))
    with blamed(model, method):
        try:
            first = trace(model)
        except DeprecationWarning, ZeroDivisionError:
            model = copy.copy(model)
            vars(model).update({name: logical(value) for name, value in vars(model).items()})
            first = trace(model)
        # Other threads draw from the same generators, so blame only what happens every time.
        for _ in range(_REPEATS):
            same, earlier, before = trace(model) == first, before, _states(generators)
            if not same or before == earlier:
                break
        else:
            same = False
        if same:
            return model, first
        place = _line_of_draw(lambda: trace(model), generators)
    problem = "it cannot draw random numbers of its own, or change from call to call"
    raise mistake(model, method, f"{problem}. {advice}", place)


@contextmanager
def _inversion_raises() -> Iterator[None]:
    """Python's `~True` is -2, which is never what was meant. It only warns of that."""
    with _WARNING_FILTERS, warnings.catch_warnings():
        warnings.filterwarnings("error", _INVERSION, DeprecationWarning)
        yield


def _is_own(filename: str) -> bool:
    """Whether a file may be the user's: not ours, nor Python's own, nor a library that we call."""
    return not in_library(filename) and not filename.startswith(_FOREIGN)


def _generators(model: Parameters, method: str) -> list[Any]:
    """The global generators, and those that the method has within easy reach."""
    function = inspect.unwrap(getattr(type(model), method))
    near = [*function.__globals__.values(), *vars(model).values(), *vars(type(model)).values()]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # an empty cell
            near.append(cell.cell_contents)
    own = [each for each in near if isinstance(each, _GENERATORS)]
    return [random, np.random, *(each for each in own if not isinstance(each, random.SystemRandom))]


def _states(generators: list[Any]) -> list[Any]:
    def state(generator: Any) -> Any:
        if hasattr(generator, "getstate"):
            return generator.getstate()
        if hasattr(generator, "get_state"):
            return pickle.dumps(generator.get_state(legacy=False))
        return pickle.dumps(generator.bit_generator.state)

    return list(map(state, generators))


def _line_of_draw(run: Callable[[], Any], generators: list[Any]) -> Place | None:
    """Step through the user's lines, and return the first that moves one of the generators."""
    start, outer, lines = _states(generators), sys.gettrace(), list[Place]()

    def step(frame: FrameType, event: str, argument: Any) -> Any:
        if not _is_own(frame.f_code.co_filename):
            return None
        if _states(generators) == start:
            lines.append((frame.f_code.co_filename, frame.f_lineno))
        return step

    sys.settrace(step)
    try:
        run()
    finally:
        sys.settrace(outer)
    return lines[-1] if lines and _states(generators) != start else None
