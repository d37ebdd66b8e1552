"""A number for each of several runs. Arithmetic on it writes LLVM vector instructions.

Floats, truth values and whole numbers with known `bounds` (all that a rule can make) mean what
they mean in Python. The engines' indices and random words have no bounds: they keep their width,
and are divided as numbers that are not negative.
"""

import ctypes
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, override

import numpy as np

from learngames.simd import bounds
from learngames.simd.bounds import Bounds
from learngames.simd.traced import COMPARISONS, OPERATORS, Traced, logical, operand
from learngames.simd.traced import Value as Value
from learngames.simd.traced import plain as plain

BOOL, I32, U32, I64, F32, F64 = (np.dtype(code) for code in ("?", "i4", "u4", "i8", "f4", "f8"))
LLVM_TYPES = {BOOL: "i1", I32: "i32", U32: "i32", I64: "i64", F32: "float", F64: "double"}
_WIDENING = {dtype: rank for rank, dtype in enumerate(LLVM_TYPES)}


class Emitter(Protocol):
    """What `Lanes` need of their program."""

    real: np.dtype[Any]

    def emit(self, template: str, dtype: np.dtype[Any], *operands: Lanes) -> Lanes: ...


@dataclass(eq=False, repr=False, slots=True)
class Lanes(Traced):
    """One value of a traced program."""

    program: Any  # a `Program`, which is written in terms of `Lanes`
    ref: str
    dtype: np.dtype[Any]
    uniform: bool = False  # the same in every lane, and held as a scalar
    invariant: bool = False  # a function of parameters alone, so computed ahead of the loops
    sign: int | None = None  # if it is the same for every run that the program may be given
    bounds: Bounds | None = None
    factors: tuple[Lanes, Lanes] | None = None  # if it is their exact product
    narrowed: Callable[[], Lanes] | None = None  # a cheaper way to the same number in float32
    stage: Any = None
    definition: list[str] | None = None
    slot: int | None = None  # where later stages find it in memory

    @override
    def operate(self, name: str, left: Value, right: Value) -> Value:
        other = right if left is self else left
        if isinstance(other, Traced) and not isinstance(other, Lanes):
            return NotImplemented
        operands = operand(left), operand(right)
        result = _folded(name, *operands)
        if result is None:
            return _binary(self.program, name, *operands)
        # A rule goes on to compute with a folded number, which must not change what that means.
        from_rule = name == "mul" and (self.dtype.kind in "bf" or self.bounds is not None)
        return logical(result) if from_rule or plain(other) is not other else result

    @override
    def __bool__(self) -> bool:
        return Traced.__bool__(self) if self.sign is None else self.sign != 0

    def __invert__(self) -> Value:
        result = self ^ (True if self.dtype == BOOL else -1)
        if self.dtype == BOOL and self.sign is not None:
            result.sign = 1 - self.sign
        return result

    def __abs__(self) -> Value:
        return intrinsic("fabs", self) if self.dtype.kind == "f" else select(self < 0, -self, self)

    def astype(self, dtype: np.dtype[Any]) -> Lanes:
        """The same numbers in another type."""
        if dtype == self.dtype:
            return self
        if dtype == BOOL:
            return self != 0
        if dtype == F32 and self.narrowed:
            return self.narrowed()
        signed, wider = self.dtype.kind == "i", dtype.itemsize > self.dtype.itemsize
        if self.dtype.kind == "f":
            cast = "fptosi" if dtype.kind != "f" else "fpext" if wider else "fptrunc"
        elif dtype.kind == "f":
            cast = "sitofp" if signed else "uitofp"
        elif dtype.itemsize == self.dtype.itemsize:
            cast = "bitcast"
        else:
            cast = "trunc" if not wider else "sext" if signed else "zext"
        result = self.program.emit(cast + " {0} to {type}", dtype, self)
        if dtype.kind == "i" and cast in ("sext", "zext"):
            result.bounds = _bounds(self)
        return result

    def view(self, dtype: np.dtype[Any]) -> Lanes:
        """The same bits in another type."""
        return self.program.emit("bitcast {0} to {type}", dtype, self)


def as_lanes(program: Emitter, value: Value, dtype: np.dtype[Any]) -> Lanes:
    """A number or `Lanes` as `Lanes` of the given type."""
    if isinstance(value, Lanes):
        return value.astype(dtype)
    if dtype.kind != "f":
        whole = int(bool(value) if dtype == BOOL else value)
        known = None if dtype == U32 else (whole, whole)
        return Lanes(program, str(whole), dtype, uniform=True, invariant=True, bounds=known)
    rounded = ctypes.c_float(value).value if dtype == F32 else float(value)
    ref = "0x" + struct.pack(">d", rounded).hex()
    return Lanes(program, ref, dtype, uniform=True, invariant=True)


def whole_type(known: Bounds) -> np.dtype[Any]:
    """The narrowest integer type for numbers within these bounds."""
    return I32 if bounds.bits(known) == 32 else I64


def _bounds(value: Lanes) -> Bounds | None:
    return (0, 1) if value.dtype == BOOL else value.bounds


def _unify(program: Emitter, *values: Value, at_least: np.dtype[Any] = BOOL) -> list[Lanes]:
    dtype = at_least
    for value in values:
        if isinstance(value, Lanes) and _WIDENING[value.dtype] > _WIDENING[dtype]:
            dtype = value.dtype
    if dtype.kind != "f" and any(type(value) is float for value in values):
        dtype = program.real
    elif dtype.kind in "bi":
        wanted = [whole_type((value, value)) for value in values if type(value) is int]
        dtype = max([dtype, *wanted], key=_WIDENING.__getitem__)
    return [as_lanes(program, value, dtype) for value in values]


# For floats, signed integers and unsigned integers.
_INSTRUCTIONS = {
    "add": ("fadd", "add", "add"),
    "sub": ("fsub", "sub", "sub"),
    "mul": ("fmul", "mul", "mul"),
    "truediv": ("fdiv", None, None),
    "floordiv": (None, "udiv", "udiv"),
    "mod": ("frem", "urem", "urem"),
    "and": (None, "and", "and"),
    "or": (None, "or", "or"),
    "xor": (None, "xor", "xor"),
    "lshift": (None, "shl", "shl"),
    "rshift": (None, "ashr", "lshr"),
    "lt": ("fcmp olt", "icmp slt", "icmp ult"),
    "le": ("fcmp ole", "icmp sle", "icmp ule"),
    "gt": ("fcmp ogt", "icmp sgt", "icmp ugt"),
    "ge": ("fcmp oge", "icmp sge", "icmp uge"),
    "eq": ("fcmp oeq", "icmp eq", "icmp eq"),
    "ne": ("fcmp une", "icmp ne", "icmp ne"),
}
_NEUTRAL = {"add": 0, "sub": 0, "mul": 1, "truediv": 1, "floordiv": 1, "or": 0}
_BITWISE = ("and", "or", "xor")


def instruction(name: str, left: Lanes, right: Lanes) -> Lanes:
    """The machine's own operation on two values of one type."""
    code = _INSTRUCTIONS[name][{"f": 0, "i": 1}.get(left.dtype.kind, 2)]
    if code is None:
        raise TypeError(f"`{name}` needs whole numbers or conditions; put comparisons in brackets")
    dtype = BOOL if name in COMPARISONS else left.dtype
    return left.program.emit(code + " {0}, {1.ref}", dtype, left, right)


def floor_divide(name: str, left: Lanes, right: Lanes) -> Lanes:
    """Python's "floordiv" or "mod" of two values of one type. A whole divisor must not be zero."""
    program, dtype = left.program, left.dtype
    zero, one = as_lanes(program, 0, dtype), as_lanes(program, 1, dtype)
    rest = program.emit(
        ("frem" if dtype.kind == "f" else "srem") + " {0}, {1.ref}", dtype, left, right
    )
    past = (rest != 0) & ((rest < 0) ^ (right < 0))
    if name == "mod":
        return instruction("add", rest, select(past, right, zero))
    if dtype.kind != "f":
        return instruction(
            "sub", program.emit("sdiv {0}, {1.ref}", dtype, left, right), past.astype(dtype)
        )
    quotient = (left - rest) / right - select(past, one, zero)
    whole = intrinsic("floor", quotient)
    return whole + select(quotient - whole > 0.5, one, zero)


def _folded(name: str, left: Value, right: Value) -> Value:
    """The result, if it takes no instruction. This makes a feature that is switched off free."""
    if name in ("add", "mul", "and", "or") and not isinstance(left, Lanes):
        left, right = right, left
    if isinstance(right, Lanes):
        return None
    real = left.dtype.kind == "f" if isinstance(left, Lanes) else False
    if right == 0 and name == "mul":
        return 0.0 if real else right * 1
    if type(right) is float and not real or real and name in ("floordiv", *_BITWISE):
        return None
    if right == 0 and name == "and":
        return right if left.dtype == BOOL else 0
    if right != _NEUTRAL.get(name) or name == "truediv" and not real:
        return None
    return left.astype(I32) if left.dtype == BOOL and (name != "or" or right is not False) else left


def _binary(program: Emitter, name: str, left: Value, right: Value) -> Lanes:
    if name == "mul":
        for mask, number in ((left, right), (right, left)):
            if isinstance(mask, Lanes) and mask.dtype == BOOL:
                return select(mask, number, 0)
    takes_truths = name in COMPARISONS or name in _BITWISE
    first, second = _unify(program, left, right, at_least=BOOL if takes_truths else I32)
    if name in COMPARISONS:
        result = instruction(name, first, second)
        if not isinstance(right, Lanes) and right == 0 and left.sign is not None:
            result.sign = int(OPERATORS[name](left.sign, 0))
        return result
    if first.dtype.kind != "f" and name == "truediv":
        first, second = first.astype(program.real), second.astype(program.real)
    if first.dtype.kind == "i" and first.bounds and second.bounds:
        return _exactly(name, first, second, first.bounds, second.bounds)
    divides = first.dtype.kind == "f" and name in ("floordiv", "mod")
    return (floor_divide if divides else instruction)(name, first, second)


def _exactly(name: str, left: Lanes, right: Lanes, ours: Bounds, theirs: Bounds) -> Lanes:
    """An operation on whole numbers, in a type that holds its result."""
    divides = name in ("floordiv", "mod")
    if divides and theirs[0] <= 0 <= theirs[1]:  # floats do not trap, and `where` can drop a NaN
        if max(bounds.size(ours), bounds.size(theirs)) > 2**53:
            raise OverflowError("so large a whole number needs a divisor that cannot be zero")
        return floor_divide(name, left.astype(F64), right.astype(F64))
    if name.endswith("shift") and not 0 <= theirs[0] <= theirs[1] < 8 * left.dtype.itemsize:
        raise ValueError("this shift may be negative or too long: multiply by a power of 2")
    known = bounds.of(name, ours, theirs)
    operands = _unify(left.program, left, right, at_least=whole_type(known))
    signed = divides and min(ours[0], theirs[0]) < 0
    result = (floor_divide if signed else instruction)(name, *operands)
    result.bounds = known
    return result


def select(condition: Lanes, if_true: Value, if_false: Value) -> Value:
    """`if_true` in the lanes where the condition holds, and `if_false` in the others."""
    if if_true is if_false:
        return if_true
    first, second = _unify(condition.program, operand(if_true), operand(if_false))
    result = condition.program.emit(
        "select {0}, {1}, {2}", first.dtype, condition.astype(BOOL), first, second
    )
    if first.bounds and second.bounds:
        result.bounds = bounds.union(first.bounds, second.bounds)
    return result


def intrinsic(name: str, x: Lanes) -> Lanes:
    """One of LLVM's exact functions of a float, such as "sqrt" or "floor"."""
    return x.program.emit(f"call {{type}} @llvm.{name}({{0}})", x.dtype, x)


def fma(factor: Lanes, other: Value, addend: Value) -> Lanes:
    """`factor * other + addend` with one rounding, on every processor."""
    operands = _unify(factor.program, factor, other, addend)
    return factor.program.emit("call {type} @llvm.fma({0}, {1}, {2})", factor.dtype, *operands)


def integer_like(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The signed integer type of the same width."""
    return I64 if dtype.itemsize == 8 else I32
