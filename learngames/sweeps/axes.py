"""The keys of a sweep, and the values that each takes."""

import math
import reprlib
from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import islice
from typing import Any

import numpy as np

from learngames.errors import InputError, unknown

MAX_CELLS = 100_000

_RANGE = ("start", "stop", "step")


def flatten(name: str, table: Any, prefix: str = "") -> dict[str, Any]:
    """Nested tables as one table with dotted keys. A range stays a table."""
    if not isinstance(table, Mapping):
        raise InputError(f"{name} should be a table of keys and values (got {reprlib.repr(table)})")
    flat: dict[str, Any] = {}
    for key, value in table.items():
        nested = isinstance(value, Mapping) and not _is_range(value)
        entries = flatten(name, value, f"{prefix}{key}.") if nested else {f"{prefix}{key}": value}
        if twice := flat.keys() & entries.keys():
            raise InputError(f"{name}: {twice.pop()} is given twice")
        flat |= entries
    return flat


def read_axes(over: Any) -> dict[str, list[Any]]:
    return {key: _values(key, values) for key, values in flatten("sweep", over).items()}


def check_size(what: str, cells: int) -> None:
    if cells > MAX_CELLS:
        count = f"{cells:,}" if cells < 10**18 else "countless"
        raise InputError(f"{what} would make {count} cells; the limit is {MAX_CELLS:,}")


def _is_range(table: Mapping[str, Any]) -> bool:
    # A rule may have a parameter called "step", but then it stands alone or has a list of values.
    return "start" in table or "stop" in table


def _values(key: str, given: Any) -> list[Any]:
    if isinstance(given, Mapping):
        return _range(key, given)
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise InputError(
            f"sweep: {key} should be a list of values, or a table of start, stop and step "
            f"(got {reprlib.repr(given)})"
        )
    values = list(islice(given, MAX_CELLS + 1))
    if not 1 <= len(values) <= MAX_CELLS:
        raise InputError(f"sweep: {key} should have from 1 value to the limit of {MAX_CELLS:,}")
    return [v.tolist() if isinstance(v, np.ndarray | np.generic) else v for v in values]


def _range(key: str, table: Mapping[str, Any]) -> list[Any]:
    """Counted in exact decimals, so that the third step of 0.1 is 0.3."""
    for name in table:
        if name not in _RANGE:
            raise InputError(f"sweep: {key}: {unknown('key', name, _RANGE)}")
    for name in _RANGE:
        value = table.get(name)
        is_number = isinstance(value, int | float | np.number) and not isinstance(value, bool)
        if not is_number or not abs(table[name]) < math.inf:
            raise InputError(f"sweep: {key} needs a finite number for {name} (got {value!r})")
    start, stop, step = (Fraction(str(table[name])) for name in _RANGE)
    if step == 0 or (stop - start) / step < 0:
        raise InputError(f"sweep: {key} needs a step that leads from start to stop")
    steps = (stop - start) / step
    check_size(f"sweep: {key} with step {table['step']}", int(steps) + 1)
    if steps.denominator != 1:
        raise InputError(
            f"sweep: {key} includes both ends, but no whole number of steps of {table['step']} "
            f"leads from {table['start']} to {table['stop']}"
        )
    kind = int if all(isinstance(table[name], int) for name in _RANGE) else float
    return [kind(start + count * step) for count in range(int(steps) + 1)]
