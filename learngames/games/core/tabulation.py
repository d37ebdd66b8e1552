"""For kernels: a payoff that is slow to compute, and has few cases, is worked out ahead."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from learngames.games.core.moves import play_out
from learngames.games.core.python_code import as_python
from learngames.games.core.recording import INPUTS, MOVES, Recording, Step, positions
from learngames.simd.lanes import F64
from learngames.simd.traced import Value

_MOST_ENTRIES = 4096
_MOST_AXES = 4
_SLOW = ("lookup", "exp", "log", "power")


def tabulated(recording: Recording) -> Recording:
    """The same match, with such payoffs looked up by the moves that they depend on."""
    steps, payoffs, tables = [*recording.plan.steps], [*recording.plan.payoffs], [*recording.tables]
    worked_out: dict[tuple[int, ...], Sequence[Value]] = {}
    for seat, (payoff, axes) in enumerate(zip(payoffs, _axes(recording), strict=True)):
        if axes:
            shape = tuple(steps[axis].cases for axis in axes)
            if axes not in worked_out:
                grids = dict(zip(axes, np.indices(shape, sparse=True), strict=True))
                worked_out[axes] = _payoffs(recording, grids)
            payoffs[seat] = len(steps)
            steps.append(Step("lookup", axes, F64, (len(tables), shape), steps[payoff].finite))
            tables.append(np.broadcast_to(worked_out[axes][seat], shape))
    plan = recording.plan._replace(steps=tuple(steps), payoffs=tuple(payoffs))
    return replace(recording, plan=plan, tables=tables)


def _axes(recording: Recording) -> list[tuple[int, ...]]:
    """For each seat, the unknowns by which to look up its payoff, if that pays."""
    steps, unknowns, slow = recording.plan.steps, list[frozenset[int]](), list[bool]()
    for position, (name, operands, dtype, *_) in enumerate(steps):
        inner = () if name in INPUTS else operands
        own = [position] if name in INPUTS else []
        unknowns.append(frozenset(own).union(*(unknowns[n] for n in inner)))
        divides = name in ("floordiv", "mod") and dtype == F64
        slow.append(name in _SLOW or divides or any(slow[n] for n in inner))

    def pays(payoff: int) -> bool:
        step, axes = steps[payoff], unknowns[payoff]
        is_table = step.name == "lookup" and all(steps[n].name in INPUTS for n in step.operands)
        few = len(axes) <= _MOST_AXES and math.prod(steps[n].cases for n in axes) <= _MOST_ENTRIES
        return slow[payoff] and few and not is_table

    return [tuple(sorted(unknowns[p])) if pays(p) else () for p in recording.plan.payoffs]


def _payoffs(recording: Recording, given: dict[int, Value]) -> Sequence[Value]:
    """Some of these cases may be impossible, so their faults do not count."""
    steps = recording.plan.steps
    answers = (given.get(n, 0) for n in positions(steps, *MOVES))
    members = {steps[n].detail: given.get(n, 0) for n in positions(steps, "member")}
    state = sum(given.get(n, 0) for n in positions(steps, "state"))
    match = as_python(recording, lambda faults: None)(members, state)
    return play_out(match, lambda move: next(answers)).payoffs
