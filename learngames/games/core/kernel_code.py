"""A plan as instructions on a program's lanes."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, override

from learngames.games.core.moves import Chance, Choice, End, Match, Pick
from learngames.games.core.recording import MOVES, Plan, Recording, Step, positions
from learngames.ops import Value, maximum, minimum, where
from learngames.simd import elementary
from learngames.simd.lanes import (
    BOOL,
    F64,
    I32,
    I64,
    Lanes,
    as_lanes,
    floor_divide,
    instruction,
    intrinsic,
)
from learngames.simd.shared import SharedArrays
from learngames.simd.tables import Table
from learngames.simd.traced import OPERATORS

MISTAKE = "mistake"
"""The field in which a run keeps the number of a mistake, if the plan has checks."""

_MOVES: dict[str, Any] = dict(zip(MOVES, (Choice, Chance, Pick), strict=True))


class TracedScript:
    """Plays the matches of all games with one plan. `find` picks out each run's recording."""

    def __init__(self, plan: Plan, shared: SharedArrays, find: Callable[[Any], Recording]) -> None:
        self.plan, self.program = plan, shared.program
        self._mistake = Table(self.program, MISTAKE, I32)
        self._floats = {
            number: self.program.parameter(F64, partial(_datum, find, "floats", number))
            for number in (plan.steps[n].detail for n in positions(plan.steps, "float"))
        }
        self._tables = {
            number: shared.lookup(partial(_datum, find, "tables", number), of_play=True)
            for number, _ in (plan.steps[n].detail for n in positions(plan.steps, "lookup"))
        }

    def match(self, members: Sequence[Value], state: Value = 0) -> Match:
        """Yield the moves of a match. A payoff is traced when it is asked for."""
        steps = self.plan.steps
        known = dict.fromkeys(positions(steps, "state"), state)
        known |= {n: members[steps[n].detail] for n in positions(steps, "member")}
        result = partial(self._result, known)
        for position in positions(steps, "require", *MOVES):
            step = steps[position]
            operands = [result(operand) for operand in step.operands]
            if step.name == "choice" and operands[1] is False:  # `reached` is True, or a mask
                operands[1] = as_lanes(self.program, False, BOOL)
            if step.name == "require":
                self._mistake.set(maximum(self._mistake.get(), *operands))
            else:
                known[position] = yield _MOVES[step.name](step.detail, *operands)
        return End(_Payoffs(self.plan.payoffs, result), result(self.plan.state))

    def _result(self, known: dict[int, Value], wanted: int) -> Value:
        steps, pending = self.plan.steps, [wanted]
        while pending:
            step = steps[position := pending[-1]]
            if position in known:
                pending.pop()
            elif missing := [operand for operand in step.operands if operand not in known]:
                pending += reversed(missing)
            else:
                known[position] = self._trace(step, [known[operand] for operand in step.operands])
        return known[wanted]

    def _trace(self, step: Step, operands: list[Value]) -> Value:
        name, program = step.name, self.program
        if name in ("constant", "float"):
            return step.detail if name == "constant" else self._floats[step.detail]
        if name == "lookup":
            dtype = I32 if step.dtype == BOOL else step.dtype
            return self._tables[step.detail[0]].entry(operands, dtype).astype(step.dtype)
        if name in OPERATORS and not any(isinstance(operand, Lanes) for operand in operands):
            return OPERATORS[name](*operands)
        if name == "cast":
            return as_lanes(program, operands[0], step.dtype)
        if name == "where" and not isinstance(operands[0], Lanes):
            return where(*operands)
        condition = [operands.pop(0)] if name == "where" else []
        # Whole numbers are as wide as the widest on either side, and so nothing wraps.
        types = [step.dtype, *(self.plan.steps[n].dtype for n in step.operands)]
        dtype = next(dtype for dtype in (F64, I64, I32, BOOL) if dtype in types)
        typed = [as_lanes(program, operand, dtype) for operand in operands]
        return _operation(step, *condition, *typed).astype(step.dtype)


def _operation(step: Step, *operands: Lanes) -> Lanes:
    if step.name in ("floordiv", "mod") and step.detail:
        return floor_divide(step.name, *operands)
    if step.name in OPERATORS:
        return instruction(step.name, *operands)
    if step.name in ("exp", "log", "power"):
        return getattr(elementary, step.name)(*operands)
    choices: dict[str, Any] = {"where": where, "maximum": maximum, "minimum": minimum}
    return choices.get(step.name, partial(intrinsic, step.name))(*operands)


def _datum(find: Callable[[Any], Recording], kind: str, number: int, source: Any) -> Any:
    return getattr(find(source), kind)[number]


class _Payoffs(Sequence[Value]):
    def __init__(self, steps: Sequence[int], result: Callable[[int], Value]) -> None:
        self._steps, self._result = steps, result

    @override
    def __len__(self) -> int:
        return len(self._steps)

    @override
    def __getitem__(self, seat: Any) -> Value:
        return self._result(self._steps[seat])
