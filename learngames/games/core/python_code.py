"""A plan as straight Python, which serves plain ints and NumPy arrays alike."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from learngames.games.core.moves import Chance, Choice, End, Match, Pick
from learngames.games.core.recording import Plan, Recording, Step
from learngames.simd import on_arrays
from learngames.simd.lanes import F64
from learngames.simd.traced import OPERATORS, Value

_SIGNS = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%"}
_SIGNS |= {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}
_SIGNS |= {"and": "&", "or": "|", "xor": "^"}
_WHERE = "({1} if c else {2}) if type(c := {0}) is bool else np.where(c, {1}, {2})"
_WHOLE = "x if type(x := {}) is int else np.asarray(x, np.int64)"
_MOVES = {"choice": Choice, "chance": Chance, "pick": Pick}


def as_python(recording: Recording, report: Callable[[Value], None]) -> Callable[..., Match]:
    """A generator function of the members and the state. It gives any fault to `report`."""
    return _compiled(recording.plan)(recording.floats, recording.tables, report)


@functools.lru_cache(256)
def _compiled(plan: Plan) -> Callable[..., Any]:
    names: dict[str, Any] = {"np": np, "End": End, "OPERATORS": OPERATORS, **_MOVES}
    names |= {"exactly": on_arrays.evaluate, "quietly": _quietly, "to_int": _to_int}
    # The text holds only our own words and numbers: a move's name is read from `details`.
    names["details"] = [step.detail for step in plan.steps]
    exec(compile("\n".join(_lines(plan)), "<a game's play>", "exec"), names)
    return names["bind"]


def _lines(plan: Plan) -> Iterator[str]:
    steps, fixed = plan.steps, ("constant", "float")
    names = [f"({s.detail})" if s.name == "constant" else f"v{n}" for n, s in enumerate(steps)]
    last_use = {operand: n for n, step in enumerate(steps) for operand in step.operands}
    last_use |= dict.fromkeys([*plan.payoffs, plan.state], len(steps))
    ahead, body = [], []
    for n, step in enumerate(steps):
        operands = [names[operand] for operand in step.operands]
        if step.name == "float":
            ahead.append(f"v{n} = floats[{step.detail}]")
        elif step.name == "require":
            body.append(f"if type(x := {operands[0]}) is not int or x: report(x)")
        elif step.name in _MOVES:
            move = f"{step.name}({', '.join([f'details[{n}]', *operands])})"
            if all(steps[operand].name == "constant" for operand in step.operands):
                ahead.append(f"move{n} = {move}")
                move = f"move{n}"
            body.append(f"v{n} = {_WHOLE.format(f'(yield {move})')}")
        elif step.name == "lookup":
            table, index = step.detail[0], ", ".join(operands)
            ahead.append(f"table{table} = tables[{table}]; view{table} = table{table}.data")
            plain = " is ".join(f"type({operand})" for operand in operands)
            body.append(f"v{n} = view{table}[{index}] if {plain} is int else table{table}[{index}]")
        elif step.name != "constant":
            body.append(f"v{n} = {_expression(step, operands, steps)}")
        # Arrays over a million histories must not pile up.
        spent = {k for k in step.operands if last_use[k] == n and steps[k].name not in fixed}
        body += [f"del v{k}" for k in sorted(spent)]
    payoffs = ", ".join(names[payoff] for payoff in plan.payoffs)
    yield "def bind(floats, tables, report):"
    yield from (f"    {line}" for line in ahead)
    yield "    def match(members, state=0):"
    yield from (f"        {line}" for line in body)
    yield f"        return tuple.__new__(End, ([{payoffs}], {names[plan.state]}))"
    yield "        yield"
    yield "    return match"


def _expression(step: Step, operands: Sequence[str], steps: Sequence[Step]) -> str:
    name, listed = step.name, ", ".join(operands)
    if name in ("member", "state"):
        return _WHOLE.format("state" if name == "state" else f"members[{step.detail}]")
    if name == "where":
        return _WHERE.format(*operands)
    if name in ("maximum", "minimum"):
        return _WHERE.format((" > " if name == "maximum" else " < ").join(operands), *operands)
    if name == "cast" and steps[step.operands[0]].dtype == F64:
        return f"to_int({listed})"
    if name == "cast":
        return f"{listed} * 1.0" if step.dtype == F64 else f"{listed} + 0"
    if name in ("exp", "log", "power"):
        return f"exactly({name!r}, {listed})"
    if name not in _SIGNS:
        return f"abs({listed})" if name == "fabs" else f"quietly(np.{name}, {listed})"
    if step.finite:
        return f" {_SIGNS[name]} ".join(operands)
    plain = " is ".join(f"type({operand})" for operand in operands)
    fast = f" {_SIGNS[name]} ".join(operands)
    return f"{fast} if {plain} is float else quietly(OPERATORS[{name!r}], {listed})"


def _quietly(function: Callable[..., Value], *operands: Value) -> Value:
    with np.errstate(all="ignore"):
        result = function(*operands)
    return float(result) if isinstance(result, float) else result


def _to_int(x: Value) -> Value:
    return int(x) if isinstance(x, float) else x.astype(np.int64)
