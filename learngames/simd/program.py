"""The text of one LLVM function, written as Python code is traced.

Memory is a row of equal blocks, one for each *group* of `width` runs. A task is a sequence of
*stages*, and each stage is a loop over the groups. The iterations of such a loop are independent,
so the processor overlaps them; that hides the long chain of dependent steps within one run.
"""

from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, override

import numpy as np

from learngames.simd.lanes import BOOL, F64, I32, LLVM_TYPES, Lanes, Value, as_lanes
from learngames.simd.layout import Layout

UNROLL_LIMIT = 32
ARGUMENTS = (
    "ptr noalias %work, ptr noalias %shared, i32 %groups, i32 %task, i32 %first, i32 %second, "
    "double %number"
)


class Operand(NamedTuple):
    type: str
    ref: str

    @override
    def __str__(self) -> str:
        return f"{self.type} {self.ref}"


@dataclass(eq=False)
class Stage:
    block: str  # the address of the current group's memory
    lines: list[Any] = field(default_factory=list)


class Program:
    """A function `(work, shared, groups, task, first, second, number) -> int` being traced."""

    def __init__(self, width: int, pads_rows: bool = False) -> None:
        """With `pads_rows` one lane is quicker, but its blocks cannot be seen as records."""
        self.width, self.pads_rows = width, pads_rows
        self.layout = Layout(width)
        self.real: np.dtype[Any] = F64  # what Python floats become when nothing else decides
        self.first = Lanes(self, "%first", I32, uniform=True)
        self.second = Lanes(self, "%second", I32, uniform=True)
        self.number = Lanes(self, "%number", F64, uniform=True)
        self.lengths: dict[str, int] = {}  # of the values that are whole rows: see `whole_rows`
        self._names_used = 0
        self._variables: list[str] = []
        self._body: list[Any] = []
        self._tasks: list[int] = []
        self._known: ChainMap[Any, Any] = ChainMap()
        self._stage = self._prologue = Stage("%work")
        self._folding, self._trial = 0, False

    def type_of(self, dtype: np.dtype[Any], uniform: bool = False) -> str:
        kind = LLVM_TYPES[dtype]
        return kind if uniform or self.width == 1 else f"<{self.width} x {kind}>"

    def write(self, line: str) -> None:
        self._stage.lines.append(line)

    def assign(self, instruction: str) -> str:
        """Write an instruction, and return the name of its result."""
        ref = self._name("%v")
        self.write(f"{ref} = {instruction}")
        return ref

    def define(
        self, instruction: str, dtype: np.dtype[Any], uniform: bool = False, length: int = 0
    ) -> Lanes:
        """Write an instruction whose result later stages may use."""
        ref = self._name("%row" if length else "%v")
        if length:
            self.lengths[ref] = length
        definition = [f"{ref} = {instruction}"]
        self._stage.lines.append(definition)
        return Lanes(self, ref, dtype, uniform, stage=self._stage, definition=definition)

    def emit(self, template: str, dtype: np.dtype[Any], *operands: Lanes) -> Lanes:
        """The result of an instruction without side effects, written only if it is new."""
        key = (template, dtype, *((operand.ref, operand.dtype) for operand in operands))
        if key not in self._known:
            uniform = all(operand.uniform for operand in operands)
            invariant = all(operand.invariant for operand in operands)
            stage = self._stage
            if invariant:
                self._stage = self._prologue
            typed = [self.operand(operand, uniform) for operand in operands]
            kind = self.type_of(dtype, uniform)
            if length := max((self.lengths.get(operand.ref, 0) for operand in operands), default=0):
                pairs = zip(operands, typed, strict=True)
                typed = [self._splat(t, length, o.ref in self.lengths) for o, t in pairs]
                kind = f"<{length} x {kind}>"
            self._known[key] = self.define(
                template.format(*typed, type=kind), dtype, uniform, length
            )
            self._known[key].invariant = invariant
            self._stage = stage
        return self._known[key]

    def once_a_stage(self, key: Any, make: Callable[[], Any]) -> Any:
        if (self._stage, key) not in self._known:
            self._known[self._stage, key] = make()
        return self._known[self._stage, key]

    def operand(self, value: Lanes, uniform: bool = False) -> Operand:
        """The value as the current stage can use it."""
        kind = self.type_of(value.dtype, uniform)
        if uniform or value.stage is self._stage and not value.uniform:
            return Operand(kind, value.ref)
        if not value.uniform:
            return Operand(kind, self.once_a_stage(value.ref, lambda: self._reload(value)))
        scalar = self.operand(value, uniform=True)
        return scalar if self.width == 1 else self._splat(scalar, self.width)

    def _splat(self, scalar: Operand, length: int, is_vector: bool = False) -> Operand:
        kind = f"<{length} x {scalar.type}>"
        if is_vector or not scalar.ref.startswith("%"):
            return Operand(kind, scalar.ref if is_vector else f"splat ({scalar})")
        head = self.assign(f"insertelement {kind} poison, {scalar}, i32 0")
        mask = f"<{length} x i32> zeroinitializer"
        return Operand(kind, self.assign(f"shufflevector {kind} {head}, {kind} poison, {mask}"))

    def address(self, offset: int, base: str | None = None) -> str:
        return self.assign(f"getelementptr i8, ptr {base or self._stage.block}, i64 {offset}")

    def spill(self, value: Lanes) -> int:
        """Have the value stored where it is defined, and return its offset in the block."""
        if value.slot is None and not self._trial:
            assert value.stage is not None
            assert value.definition is not None
            stage, self._stage = self._stage, Stage(value.stage.block, value.definition)
            kind, ref = self.type_of(value.dtype), value.ref
            if value.dtype == BOOL:
                kind, ref = (
                    self.type_of(I32),
                    self.assign(f"sext {kind} {ref} to {self.type_of(I32)}"),
                )
            value.slot = self.layout.reserve(self.width * max(value.dtype.itemsize, 4))
            self.write(f"store {kind} {ref}, ptr {self.address(value.slot)}, align 4")
            self._stage = stage
        return value.slot or 0

    def _reload(self, value: Lanes) -> str:
        kind = self.type_of(I32 if value.dtype == BOOL else value.dtype)
        ref = self.assign(f"load {kind}, ptr {self.address(self.spill(value))}, align 4")
        return (
            self.assign(f"icmp slt {kind} {ref}, zeroinitializer") if value.dtype == BOOL else ref
        )

    def parameter(self, dtype: np.dtype[Any], read: Callable[[Any], Any], name: str = "") -> Lanes:
        """A number that is fixed for a run. `read` finds it in what `Layout.fill` is given."""
        slot = self.layout.add_parameter(dtype, read, name)
        return Lanes(self, f"parameter{slot}", dtype, invariant=True, slot=slot)

    @contextmanager
    def task(self, number: int) -> Iterator[None]:
        """Trace what the function does when it is called with this task number."""
        self._tasks.append(number)
        self._body.append(f"task{number}:")
        with self._scope():
            self._open_stage()
            self._prologue = self._stage
            self._open_stage()
            yield
        self._body.append("br label %done")

    def answer(self, value: Lanes) -> None:
        """Make a whole number the result of a function of one lane."""
        self.write(f"store {self.operand(value.astype(I32))}, ptr %answer")

    def next_stage(self) -> None:
        """Finish what was traced so far for every group, before going on.

        It changes no result. It pays where a long chain of steps would fill the processor's queue.
        """
        if self.width > 1 and not (self._folding or self._trial):
            self._open_stage()

    def settle(self, index: Value) -> None:
        """Have a fresh index ready a stage ahead of its use, since it passes through memory."""
        if isinstance(index, Lanes) and not index.uniform and index.stage is self._stage:
            self.next_stage()

    @contextmanager
    def trial(self) -> Iterator[list[Any]]:
        """Trace only to find mistakes: the program's text stays as it would be without."""
        outer = self._stage, self._prologue, self._trial, self._names_used, self._variables
        self._variables = []
        self._stage = self._prologue = Stage("%work")
        self._trial = True
        try:
            with self._scope():
                yield self._stage.lines
        finally:
            self._stage, self._prologue, self._trial, self._names_used, self._variables = outer

    def _open_stage(self) -> None:
        with self._repeat(self._body, "%groups") as group:
            stride, offset, block = (self._name("%v") for _ in range(3))
            self._stage = Stage(block)
            self._body += [
                f"{stride} = load i64, ptr @stride",
                f"{offset}.wide = zext i32 {group} to i64",
                f"{offset} = mul i64 {offset}.wide, {stride}",
                f"{block} = getelementptr i8, ptr %work, i64 {offset}",
                self._stage.lines,
            ]

    @contextmanager
    def staged_loop(self, count: Value) -> Iterator[Lanes]:
        """A loop of at least one iteration, whose body may have several stages."""
        with self._scope(), self._repeat(self._body, as_lanes(self, count, I32).ref) as index:
            self._open_stage()
            yield Lanes(self, index, I32, uniform=True)
        self._open_stage()

    def fold(
        self,
        count: Value,
        step: Callable[..., Sequence[Value] | None],
        *state: Lanes,
        unroll: int = UNROLL_LIMIT,
    ) -> Sequence[Value]:
        """`state = step(index, *state)` for each index below `count`, within one stage."""
        if isinstance(count, int) and count <= unroll:
            for index in range(count):
                state = tuple(step(index, *state) or ())
            return state
        cells = [(self._variable(self.type_of(value.dtype)), value.dtype) for value in state]

        def save(values: Sequence[Value]) -> None:
            for (cell, dtype), value in zip(cells, values, strict=True):
                self.write(f"store {self.operand(as_lanes(self, value, dtype))}, ptr {cell}")

        def restore() -> list[Lanes]:
            return [self.define(f"load {self.type_of(t)}, ptr {cell}", t) for cell, t in cells]

        save(state)
        self._folding += 1
        with self._scope(), self._repeat(self._stage.lines, as_lanes(self, count, I32).ref) as ref:
            save(step(Lanes(self, ref, I32, uniform=True), *restore()) or ())
        self._folding -= 1
        return restore()

    @contextmanager
    def if_any(self, condition: Lanes) -> Iterator[None]:
        """Skip what is traced here, within one stage, unless the condition holds in some lane."""
        name, mask = self._name("branch"), self.operand(condition)
        some = mask.ref
        if self.width > 1:
            some = self.assign(f"call i1 @llvm.vector.reduce.or.v{self.width}i1({mask})")
        self.write(f"br i1 {some}, label %{name}, label %{name}.end")
        self.write(f"{name}:")
        self._folding += 1
        with self._scope():
            yield
        self._folding -= 1
        self.write(f"br label %{name}.end")
        self.write(f"{name}.end:")

    @contextmanager
    def floats(self, dtype: np.dtype[Any]) -> Iterator[None]:
        """Let Python floats become `dtype`."""
        outer, self.real = self.real, dtype
        try:
            yield
        finally:
            self.real = outer

    def text(self) -> str:
        """The finished LLVM module, with the function named `@program`."""
        cases = " ".join(f"i32 {number}, label %task{number}" for number in self._tasks)
        module = [
            f"@stride = private constant i64 {self.layout.block_size}",
            f"define i32 @program({ARGUMENTS}) nounwind {{",
            "%answer = alloca i32",
            self._variables,
            "store i32 0, ptr %answer",
            f"switch i32 %task, label %done [{cases}]",
            self._body,
            "done:",
            "%result = load i32, ptr %answer",
            "ret i32 %result",
            "}",
            '!0 = distinct !{!0, !{!"llvm.loop.unroll.disable"}}',
        ]
        return "\n".join(_flatten(module))

    def _name(self, prefix: str) -> str:
        self._names_used += 1
        return f"{prefix}{self._names_used}"

    def _variable(self, kind: str) -> str:
        ref = self._name("%cell")
        self._variables.append(f"{ref} = alloca {kind}")
        return ref

    @contextmanager
    def _scope(self) -> Iterator[None]:
        self._known = self._known.new_child()
        try:
            yield
        finally:
            self._known = self._known.parents

    @contextmanager
    def _repeat(self, lines: list[Any], count: str) -> Iterator[str]:
        counter, loop = self._variable("i32"), self._name("loop")
        lines += [f"store i32 0, ptr {counter}", f"br label %{loop}", f"{loop}:"]
        lines.append(f"%{loop}.index = load i32, ptr {counter}")
        yield f"%{loop}.index"
        lines += [
            f"%{loop}.next = add nuw nsw i32 %{loop}.index, 1",
            f"store i32 %{loop}.next, ptr {counter}",
            f"%{loop}.again = icmp slt i32 %{loop}.next, {count}",
            f"br i1 %{loop}.again, label %{loop}, label %{loop}.end, !llvm.loop !0",
            f"{loop}.end:",
        ]


def _flatten(lines: list[Any]) -> Iterator[str]:
    for line in lines:
        if isinstance(line, str):
            yield line
        else:
            yield from _flatten(line)
