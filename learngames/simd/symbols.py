"""Python's arithmetic on unknown numbers, recorded as a graph that cannot fail.

Each node has one type and known bounds. An operation that Python could refuse, such as a division
by zero, is recorded in a safe form, beside a *fault*: a further node, which gives the number of the
mistake where there is one and 0 elsewhere. `where` drops the fault of the side that it drops.
"""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from types import FrameType
from typing import Any, override

import numpy as np
from numpy.typing import NDArray

from learngames.simd import bounds
from learngames.simd.bounds import UNBOUNDED, Bounds
from learngames.simd.places import Place, calling_line
from learngames.simd.traced import COMPARISONS, OPERATORS, Traced, Value, operand

type Kind = type[bool | int | float]

_LARGEST_ROUNDED = 2.0**52
_NEUTRAL = {"add": 0, "sub": 0, "mul": 1}


@dataclass(slots=True, eq=False)
class Node:
    """An operation on earlier nodes. Where `kind` is not float, the bounds are ints."""

    name: str
    operands: tuple[Node, ...]
    detail: Hashable
    kind: Kind
    bounds: Bounds


@dataclass
class Graph:
    """Nodes in the order of their making. Floats and tables are kept apart, as data."""

    frame: FrameType | None = None  # of the function that runs the user's code
    nodes: dict[Any, Node] = field(default_factory=dict)
    floats: dict[str, float] = field(default_factory=dict)
    tables: dict[Hashable, tuple[NDArray[Any], Bounds]] = field(default_factory=dict)
    mistakes: dict[tuple[str, Place | None], int] = field(default_factory=dict)

    def node(
        self, name: str, operands: tuple[Node, ...], kind: Kind, known: Bounds, detail: Any = None
    ) -> Node:
        """The node of an operation, made only if it is new."""
        if kind is not float:
            bounds.bits(known)
            if known[0] == known[1] and name != "constant":
                return self.constant(kind(known[0]))
        elif not -math.inf < known[0] <= known[1] < math.inf:
            known = UNBOUNDED
        else:
            known = float(known[0]), float(known[1])
        key = name, operands, kind, known, detail
        if key not in self.nodes:
            self.nodes[key] = Node(name, operands, detail, kind, known)
        return self.nodes[key]

    def constant(self, number: float) -> Node:
        if not isinstance(number, float):
            return self.node("constant", (), type(number), (int(number),) * 2, number)
        self.floats[number.hex()] = number
        return self.node("float", (), float, (number, number), number.hex())

    def symbol(self, value: Value) -> Symbol:
        """A number or symbol as a symbol."""
        if isinstance(value := operand(value), Symbol):
            return value
        result = Symbol(self, self.constant(value))
        if value != value:
            return result.failing(True, "this is not a number, perhaps from a division by zero")
        return result


class Symbol(Traced):
    """An unknown number. `origin` is the line from which on it may be infinite."""

    __slots__ = ("fault", "graph", "node", "origin")

    def __init__(
        self, graph: Graph, node: Node, fault: Node | None = None, origin: Place | None = None
    ) -> None:
        self.graph, self.node, self.fault, self.origin = graph, node, fault, origin
        if origin is None and node.bounds is UNBOUNDED:
            self.origin = calling_line(graph.frame)

    @override
    def operate(self, name: str, left: Value, right: Value) -> Symbol:
        left, right = self.graph.symbol(left), self.graph.symbol(right)
        kinds = left.node.kind, right.node.kind
        if name in ("and", "or", "xor", "lshift", "rshift") and float in kinds:
            raise TypeError(
                f"`{name}` needs whole numbers or conditions; put comparisons in brackets"
            )
        if name in ("and", "or", "xor") and kinds == (bool, bool):
            return _logic(name, left, right)
        if name in ("lshift", "rshift"):
            right = right.confined(0, None, "a shift is negative")
            return left * 2**right if name == "lshift" else left // 2**right
        kind: Kind = float if float in kinds else int
        if name in ("truediv", "floordiv", "mod"):
            return _divide(name, left, right, float if name == "truediv" else kind)
        if name in COMPARISONS:
            return _compare(name, left.cast(kind), right.cast(kind))
        return _arithmetic(name, left, right, kind)

    def __invert__(self) -> Symbol:
        return self ^ True if self.node.kind is bool else -1 - self

    def __abs__(self) -> Symbol:
        (low, high), x = self.node.bounds, +self
        known = UNBOUNDED if math.isinf(low) else (max(0, low, -high), max(-low, high))
        if x.node.kind is float:
            return apply("fabs", float, known, x)
        return where(x < 0, -x, x, known)

    @override
    def __pos__(self) -> Symbol:
        return self.cast(int) if self.node.kind is bool else self

    @override
    def __floor__(self) -> Symbol:
        return self.rounded("floor").cast(int)

    @override
    def __ceil__(self) -> Symbol:
        return self.rounded("ceil").cast(int)

    @override
    def __round__(self, digits: None = None) -> Symbol:
        return super().__round__(digits).cast(int)

    # A symbol that can have only one value serves as that number.
    @override
    def __bool__(self) -> bool:
        return bool(self.node.detail) if self._is_known() else super().__bool__()

    @override
    def __hash__(self) -> int:
        return hash(self.node.detail) if self._is_known() else super().__hash__()

    def __index__(self) -> int:
        if not self._is_known():
            raise TypeError(
                "this value differs between matches, so it cannot index a list or a plain array, "
                "or end a range: return the array from a method marked @lg.table, or use where()"
            )
        return self.node.bounds[0]

    @override
    def __int__(self) -> int:
        return self.__index__() if self._is_known() else super().__int__()

    def _is_known(self) -> bool:
        return self.node.name == "constant" and self.fault is None

    def cast(self, kind: Kind) -> Symbol:
        """As `bool`, `int` or `float` gives it; but a float must be whole to become an int."""
        node, x = self.node, self
        if node.kind is kind:
            return self
        if kind is bool:
            if node.name == "sub" and node.bounds[1] < 0 and node.operands[0].detail == -1:
                raise TypeError("`~` of a whole number, even of 0 or 1, is never 0: write x == 0")
            return self != 0
        if node.name == "constant":
            return Symbol(self.graph, self.graph.constant(kind(node.bounds[0])), self.fault)
        if kind is int and bounds.size(node.bounds) > _LARGEST_ROUNDED and node.kind is float:
            x = self.confined(-_LARGEST_ROUNDED, _LARGEST_ROUNDED, "this is too large to round")
        low, high = x.node.bounds
        return apply("cast", kind, (kind(low), kind(high)), x)

    def failing(self, condition: Value, problem: str, place: Place | None = None) -> Symbol:
        """The same number, with a mistake wherever the condition holds."""
        graph = self.graph
        mistake = problem, place or calling_line(graph.frame)
        number = graph.mistakes.setdefault(mistake, len(graph.mistakes) + 1)
        fault = where(Symbol(graph, graph.symbol(condition).node), number, 0).node
        return Symbol(graph, self.node, _either(graph, self.fault, fault), self.origin)

    def confined(self, low: Any, high: Any, problem: str, place: Place | None = None) -> Symbol:
        """A number within these limits: this one, or else a mistake."""
        least, most = self.node.bounds
        high = max(low, most) if high is None else high
        if low <= least and most <= high:
            return self
        inside = (self >= low) & (self <= high)
        known = max(low, min(least, high)), min(high, max(most, low))
        return where(inside, self, known[0], known).failing(~inside, problem, place)

    def rounded(self, name: str) -> Symbol:
        """The "floor", "ceil" or "rint", as a float if this is one."""
        if self.node.kind is not float:
            return +self
        return apply(name, float, tuple(getattr(np, name)(self.node.bounds)), self)

    def with_fault_of(self, other: Symbol) -> Symbol:
        fault = _either(self.graph, self.fault, other.fault)
        return Symbol(self.graph, self.node, fault, self.origin)


def apply(name: str, kind: Kind, known: Bounds, *operands: Symbol, detail: Any = None) -> Symbol:
    """An operation that passes on the mistakes of all its operands."""
    graph, fault, origin = operands[0].graph, None, None
    for each in operands:
        fault, origin = _either(graph, fault, each.fault), origin or each.origin
    node = graph.node(name, tuple([each.node for each in operands]), kind, known, detail)
    return Symbol(graph, node, fault, origin if node.bounds is UNBOUNDED else None)


def where(
    condition: Symbol, if_true: Value, if_false: Value, known: Bounds | None = None
) -> Symbol:
    graph, condition = condition.graph, condition.cast(bool)
    first, second = graph.symbol(if_true), graph.symbol(if_false)
    if condition.node.name == "constant":
        return (first if condition.node.detail else second).with_fault_of(condition)
    first, second = _alike(first, second)
    known = known or bounds.union(
        _given(condition.node, True, first.node), _given(condition.node, False, second.node)
    )
    result = apply("where", first.node.kind, known, condition, first, second)
    if first.fault is not second.fault:
        ours, theirs = (Symbol(graph, each.fault or graph.constant(0)) for each in (first, second))
        chosen = where(Symbol(graph, condition.node), ours, theirs)
        result.fault = _either(graph, condition.fault, chosen.node)
    return result


def extreme(name: str, first: Symbol, second: Symbol) -> Symbol:
    """The "maximum" or the "minimum"."""
    first, second = _alike(first, second)
    return apply(name, first.node.kind, bounds_of(name, first, second), first, second)


def _alike(first: Symbol, second: Symbol) -> tuple[Symbol, Symbol]:
    kind = max(first.node.kind, second.node.kind, key=(bool, int, float).index)
    return first.cast(kind), second.cast(kind)


def _either(graph: Graph, first: Node | None, second: Node | None) -> Node | None:
    if first is None or second is None or first is second:
        fault = first or second
        return fault if fault and fault.bounds[1] else None
    return graph.node(
        "maximum", (first, second), int, bounds.of("maximum", first.bounds, second.bounds)
    )


def bounds_of(name: str, left: Symbol, right: Symbol) -> Bounds:
    if left.node.bounds is UNBOUNDED or right.node.bounds is UNBOUNDED:
        return UNBOUNDED
    return bounds.of(name, left.node.bounds, right.node.bounds)


def _given(condition: Node, holds: bool, node: Node) -> Bounds:
    """A node's bounds, if a comparison of it with another holds or fails."""
    low, high = node.bounds
    if (
        condition.name in ("lt", "le", "gt", "ge")
        and node.kind is int
        and node in condition.operands
    ):
        on_left = node is condition.operands[0]
        least, most = condition.operands[on_left].bounds
        strict = (condition.name in ("lt", "gt")) == holds
        if ((condition.name in ("lt", "le")) == holds) == on_left:
            return low, max(low, min(high, most - strict))
        return min(high, max(low, least + strict)), high
    return low, high


def _logic(name: str, left: Symbol, right: Symbol) -> Symbol:
    # As in Python's `and` and `or`, the right side counts only if the left does not settle it.
    if name != "xor" and (right.fault or left.node.name == "constant"):
        return where(left, right, False) if name == "and" else where(left, True, right)
    values = [OPERATORS[name](x, y) for x in left.node.bounds for y in right.node.bounds]
    return apply(name, bool, (min(values), max(values)), left, right)


def _compare(name: str, left: Symbol, right: Symbol) -> Symbol:
    values = [False, True]
    if left.node.kind is int:  # floats are data, and decide nothing that need not be decided
        low, high = bounds.of("sub", left.node.bounds, right.node.bounds)
        values = [OPERATORS[name](gap, 0) for gap in (low, high, min(max(low, 0), high))]
    return apply(name, bool, (int(min(values)), int(max(values))), left, right)


def _arithmetic(name: str, left: Symbol, right: Symbol, kind: Kind) -> Symbol:
    for one, other in ((left, right), (right, left)):
        if name == "mul" and one.node.kind is bool and other.node.bounds is not UNBOUNDED:
            return where(one, other.cast(kind), kind(0)).with_fault_of(other)
        neutral = one.node.name == "constant" and one.node.detail == _NEUTRAL.get(name)
        if neutral and (name != "sub" or one is right):
            return other.cast(kind).with_fault_of(one)
    left, right = left.cast(kind), right.cast(kind)
    return apply(name, kind, bounds_of(name, left, right), left, right)


def _divide(name: str, left: Symbol, right: Symbol, kind: Kind) -> Symbol:
    left, (low, high) = left.cast(kind), right.node.bounds
    if low <= 0 <= high:
        right = where(right == 0, 1, +right).failing(right == 0, "division by zero")
    known = bounds_of(name, left, right)
    signed = kind is float or min(left.node.bounds[0], low) < 0
    return apply(name, kind, known, left, right.cast(kind), detail=signed and name != "truediv")
