"""A number for each of several runs. Arithmetic on it writes LLVM vector instructions."""

import operator
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from learngames.simd.program import Program, Stage

type Value = Any
"""A Python number, a NumPy array, `Lanes` or a `Row`: the same formula serves them all."""

BOOL, I32, U32, I64, F32, F64 = (np.dtype(code) for code in ("?", "i4", "u4", "i8", "f4", "f8"))
LLVM_TYPES = {BOOL: "i1", I32: "i32", U32: "i32", I64: "i64", F32: "float", F64: "double"}
_WIDENING = list(LLVM_TYPES)

NUMPY_EQUIVALENTS: dict[Any, Callable[..., Value]] = {}


class Traced:
    """What `Lanes` and `Row` share: NumPy's functions work on them, and `if` does not."""

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Value) -> Value:
        return self.__array_function__(ufunc, (), inputs, {})

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Value:
        if function not in NUMPY_EQUIVALENTS or kwargs:
            raise TypeError(f"numpy.{function.__name__} is not available here: use learngames.ops")
        return NUMPY_EQUIVALENTS[function](*map(plain, args))

    def __bool__(self) -> bool:
        raise TypeError(
            "this value differs between runs, so `if`, `and`, `or`, `max` and `min` cannot test "
            "it: use where(condition, a, b), &, |, maximum or minimum from learngames.ops"
        )

    def __float__(self) -> float:
        raise TypeError("`math` and `float` do not work on this value: use learngames.ops")

    def __pow__(self, exponent: Value) -> Value:
        return NUMPY_EQUIVALENTS[np.power](self, exponent)

    def __rpow__(self, base: Value) -> Value:
        return NUMPY_EQUIVALENTS[np.power](base, self)


def plain(value: Value) -> Value:
    """A NumPy scalar as the Python number, which adopts the type of whatever it meets."""
    return value.item() if isinstance(value, np.generic) else value


def _operator(name: str, reflected: bool = False) -> Callable[[Any, Value], Value]:
    def method(self: Lanes, other: Value) -> Value:
        other = plain(other)
        if not isinstance(other, Lanes | int | float):
            return NotImplemented
        return _binary(name, other, self) if reflected else _binary(name, self, other)

    return method


@dataclass(eq=False, repr=False)
class Lanes(Traced):
    """One value of a traced program."""

    program: Program
    ref: str
    dtype: np.dtype[Any]
    uniform: bool = False  # the same in every lane, and held as a scalar
    invariant: bool = False  # a function of parameters alone, so computed ahead of the loops
    nonzero: bool = False
    stage: Stage | None = None
    definition: list[str] | None = None
    slot: int | None = None  # where later stages find it in memory

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", True)
    __truediv__, __rtruediv__ = _operator("truediv"), _operator("truediv", True)
    __floordiv__, __mod__ = _operator("floordiv"), _operator("mod")
    __and__, __rand__ = _operator("and"), _operator("and", True)
    __or__, __ror__ = _operator("or"), _operator("or", True)
    __xor__, __rxor__ = _operator("xor"), _operator("xor", True)
    __lshift__, __rshift__ = _operator("lshift"), _operator("rshift")
    __lt__, __le__ = _operator("lt"), _operator("le")
    __gt__, __ge__ = _operator("gt"), _operator("ge")
    __eq__, __ne__ = _operator("eq"), _operator("ne")

    def __bool__(self) -> bool:
        return self.nonzero or super().__bool__()

    def __neg__(self) -> Value:
        return self * -1

    def __invert__(self) -> Value:
        return self ^ (True if self.dtype == BOOL else -1)

    def __abs__(self) -> Value:
        return select(self < 0, -self, self)

    def astype(self, dtype: np.dtype[Any]) -> Lanes:
        """The same numbers in another type."""
        if dtype == self.dtype:
            return self
        if dtype == BOOL:
            return self != 0
        signed, wider = self.dtype.kind == "i", dtype.itemsize > self.dtype.itemsize
        if self.dtype.kind == "f":
            cast = "fptosi" if dtype.kind != "f" else "fpext" if wider else "fptrunc"
        elif dtype.kind == "f":
            cast = "sitofp" if signed else "uitofp"
        elif dtype.itemsize == self.dtype.itemsize:
            cast = "bitcast"
        else:
            cast = "trunc" if not wider else "sext" if signed else "zext"
        return self.program.emit(cast + " {0} to {type}", dtype, self)

    def view(self, dtype: np.dtype[Any]) -> Lanes:
        """The same bits in another type."""
        return self.program.emit("bitcast {0} to {type}", dtype, self)


def as_lanes(program: Program, value: Value, dtype: np.dtype[Any]) -> Lanes:
    """A number or `Lanes` as `Lanes` of the given type."""
    if isinstance(value, Lanes):
        return value.astype(dtype)
    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            ref = "0x" + struct.pack(">d", float(dtype.type(value))).hex()
    else:
        ref = str(int(value))
    return Lanes(program, ref, dtype, uniform=True, invariant=True)


def _unify(program: Program, *values: Value, at_least: np.dtype[Any] = BOOL) -> list[Lanes]:
    types = [at_least, *(value.dtype for value in values if isinstance(value, Lanes))]
    if any(type(value) is int for value in values):
        types.append(I32)
    if any(type(value) is float for value in values) and not any(t.kind == "f" for t in types):
        types.append(program.real)
    dtype = max(types, key=_WIDENING.index)
    return [as_lanes(program, value, dtype) for value in values]


# For floats, signed integers and unsigned integers. Integer division is for indices, all >= 0.
_INSTRUCTIONS = {
    "add": ("fadd", "add", "add"),
    "sub": ("fsub", "sub", "sub"),
    "mul": ("fmul", "mul", "mul"),
    "truediv": ("fdiv", None, None),
    "floordiv": (None, "udiv", "udiv"),
    "mod": (None, "urem", "urem"),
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


def _binary(name: str, left: Value, right: Value) -> Value:
    if name in ("add", "mul", "and", "or") and not isinstance(left, Lanes):
        left, right = right, left
    if not isinstance(right, Lanes):
        # Folding these is what makes a feature that is switched off cost nothing.
        if right == 0 and name in ("mul", "and"):
            return right
        if right == _NEUTRAL.get(name) and (left.dtype.kind == "f" or type(right) is not float):
            return left
    program = (left if isinstance(left, Lanes) else right).program
    if name == "mul":
        for mask, number in ((left, right), (right, left)):
            if isinstance(mask, Lanes) and mask.dtype == BOOL:
                return select(mask, number, 0)
    operands = _unify(program, left, right, at_least=I32 if name in ("add", "sub") else BOOL)
    if name == "truediv" and operands[0].dtype.kind != "f":
        operands = _unify(program, left, right, at_least=program.real)
    dtype = operands[0].dtype
    instruction = _INSTRUCTIONS[name][{"f": 0, "i": 1}.get(dtype.kind, 2)]
    if instruction is None:
        raise TypeError(f"`{name}` needs whole numbers or conditions; put comparisons in brackets")
    result = BOOL if "cmp" in instruction else dtype
    return program.emit(instruction + " {0}, {1.ref}", result, *operands)


def select(condition: Lanes, if_true: Value, if_false: Value) -> Value:
    """`if_true` in the lanes where the condition holds, and `if_false` in the others."""
    if if_true is if_false:
        return if_true
    choices = _unify(condition.program, plain(if_true), plain(if_false))
    return condition.program.emit(
        "select {0}, {1}, {2}", choices[0].dtype, condition.astype(BOOL), *choices
    )


def fma(factor: Lanes, other: Value, addend: Value) -> Lanes:
    """`factor * other + addend` with one rounding, on every processor."""
    operands = _unify(factor.program, factor, other, addend)
    return factor.program.emit("call {type} @llvm.fma({0}, {1}, {2})", factor.dtype, *operands)


def integer_like(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The signed integer type of the same width."""
    return I64 if dtype.itemsize == 8 else I32


NUMPY_EQUIVALENTS.update(
    {
        np.add: operator.add,
        np.subtract: operator.sub,
        np.multiply: operator.mul,
        np.divide: operator.truediv,
        np.negative: operator.neg,
        np.absolute: abs,
        np.less: operator.lt,
        np.less_equal: operator.le,
        np.greater: operator.gt,
        np.greater_equal: operator.ge,
        np.equal: operator.eq,
        np.not_equal: operator.ne,
    }
)
