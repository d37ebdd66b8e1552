"""What all traced values share: Python's operators and NumPy's functions work, `if` does not."""

import operator
from collections.abc import Callable
from typing import Any, override

import numpy as np

type Value = Any
"""A Python number, a NumPy array or a `Traced` value: the same formula serves them all."""

NUMPY_EQUIVALENTS: dict[Any, Callable[..., Value]] = {}
"""Filled by `learngames.ops`."""

COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")
OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    name: getattr(operator, f"__{name}__")
    for name in ("add", "sub", "mul", "truediv", "floordiv", "mod", *COMPARISONS)
    + ("and", "or", "xor", "lshift", "rshift")
}


def _operators(name: str) -> tuple[Callable[[Any, Value], Value], Callable[[Any, Value], Value]]:
    return (
        lambda self, other: self.operate(name, self, other),
        lambda self, other: self.operate(name, other, self),
    )


class Traced:
    """A stand-in for numbers that are not known yet. It records what is computed from it."""

    __slots__ = ()

    def operate(self, name: str, left: Value, right: Value) -> Value:
        """One of the `OPERATORS`, with this value on either side."""
        raise NotImplementedError

    __add__, __radd__ = _operators("add")
    __sub__, __rsub__ = _operators("sub")
    __mul__, __rmul__ = _operators("mul")
    __truediv__, __rtruediv__ = _operators("truediv")
    __floordiv__, __rfloordiv__ = _operators("floordiv")
    __mod__, __rmod__ = _operators("mod")
    __and__, __rand__ = _operators("and")
    __or__, __ror__ = _operators("or")
    __xor__, __rxor__ = _operators("xor")
    __lshift__, __rlshift__ = _operators("lshift")
    __rshift__, __rrshift__ = _operators("rshift")
    __lt__, __gt__ = _operators("lt")[0], _operators("gt")[0]
    __le__, __ge__ = _operators("le")[0], _operators("ge")[0]
    __eq__, __ne__ = _operators("eq")[0], _operators("ne")[0]

    def __neg__(self) -> Value:
        return self * -1

    def __pos__(self) -> Value:
        return self * 1

    def __divmod__(self, divisor: Value) -> tuple[Value, Value]:
        return self // divisor, self % divisor

    def __rdivmod__(self, dividend: Value) -> tuple[Value, Value]:
        return dividend // self, dividend % self

    def __pow__(self, exponent: Value) -> Value:
        return NUMPY_EQUIVALENTS[np.power](self, exponent)

    def __rpow__(self, base: Value) -> Value:
        return NUMPY_EQUIVALENTS[np.power](base, self)

    def __floor__(self) -> Value:
        return NUMPY_EQUIVALENTS[np.floor](self)

    def __ceil__(self) -> Value:
        return NUMPY_EQUIVALENTS[np.ceil](self)

    def __round__(self, digits: None = None) -> Value:
        if digits is not None:
            raise TypeError("round() cannot keep digits here: write round(100 * x) / 100")
        return NUMPY_EQUIVALENTS[np.rint](self)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Value, **options: Any) -> Value:
        return self.__array_function__(ufunc, (), inputs, options or method != "__call__")

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Value:
        if function not in NUMPY_EQUIVALENTS or kwargs:
            raise TypeError(f"numpy.{function.__name__} is not available here: use learngames.ops")
        return NUMPY_EQUIVALENTS[function](*map(operand, args))

    def __bool__(self) -> bool:
        raise TypeError(
            "this value differs between runs, so `if`, `and`, `or`, `not`, `max` and `min` cannot "
            "test it: use where(condition, a, b), &, |, ~, maximum or minimum from learngames.ops"
        )

    def __float__(self) -> float:
        raise TypeError("`math` and `float` do not work on this value: use learngames.ops")

    def __int__(self) -> int:
        raise TypeError("`int` does not work on this value: use round(x), math.floor(x) or 1 * x")

    @override
    def __hash__(self) -> int:
        raise TypeError("this value differs between runs, so it cannot be the key of a dict or set")


def plain(value: Value) -> Value:
    """A number of any kind as the Python number, which adopts the type of whatever it meets."""
    if isinstance(value, Traced) or type(value) in (bool, int, float):
        return value
    if isinstance(value, np.generic | np.ndarray | _Logical) and not getattr(value, "ndim", 0):
        return value.item()
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value)
    return value


def operand(value: Value) -> Value:
    """`plain`, and refuse what is no number."""
    if not isinstance(value := plain(value), Traced | int | float):
        raise TypeError(f"a traced value cannot be combined with {type(value).__name__}")
    return value


class _Logical:
    """A Python number that behaves as traced ones do in two ways: `~` on a truth value is "not",
    and a division by zero is not a number, which `where` can discard."""

    def item(self) -> Any:
        return float(self) if isinstance(self, float) else int(self)  # type: ignore[call-overload]


class _Whole(_Logical, int):
    pass


class _Real(_Logical, float):
    pass


class _Truth(_Logical, int):
    @override
    def item(self) -> bool:
        return bool(self)

    @override
    def __invert__(self) -> Any:
        return _Truth(not self)


def logical(value: Value) -> Value:
    """A plain number as one that has the meaning of traced ones; anything else as it is."""
    kind = {bool: _Truth, int: _Whole, float: _Real}.get(type(value))
    return kind(value) if kind else value


def _logically(function: Callable[..., Any], order: int = 1) -> Callable[..., Any]:
    def method(*operands: Value) -> Value:
        if not all(isinstance(each, int | float) for each in operands):
            return NotImplemented
        try:
            return logical(function(*map(plain, operands[::order])))
        except ZeroDivisionError:
            return _Real("nan")

    return method


for _name in (*OPERATORS, "pow", "neg", "abs"):
    _function = getattr(operator, f"__{_name}__")
    setattr(_Logical, f"__{_name}__", _logically(_function))
    if hasattr(int, f"__r{_name}__"):
        setattr(_Logical, f"__r{_name}__", _logically(_function, order=-1))
for _kind, _base in ((_Whole, int), (_Real, float), (_Truth, int)):
    setattr(_kind, "__hash__", _base.__hash__)  # noqa: B010
