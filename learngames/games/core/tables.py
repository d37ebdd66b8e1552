"""The arrays that a game's `play` indexes by moves."""

import copy
from collections.abc import Iterator
from functools import cached_property
from typing import Any, override

import numpy as np
from numpy.typing import NDArray

from learngames.parameters import Parameters
from learngames.simd.symbols import Symbol, apply, where
from learngames.simd.traced import Value, logical, plain

_ORIGINAL = "the game itself"
_TYPES: dict[str, Any] = {"b": bool, "i": int, "u": int, "f": float}


class table[Array](cached_property[Array]):
    """Marks a method whose array `play` indexes by moves, as in ``self.payoffs[row, column]``."""

    @override
    def __get__(self, game: Any, owner: Any = None) -> Any:
        if game is not None and _ORIGINAL in vars(game):
            return np.asarray(getattr(vars(game)[_ORIGINAL], self.attrname or "")).view(_Array)
        return super().__get__(game, owner)


def with_indexable_tables[Model: Parameters](game: Model) -> Model:
    """A copy of a game, whose tables and tuples of numbers can be indexed by symbols."""
    result, kind = copy.copy(game), type(game)
    for name, value in vars(game).copy().items():
        if name in kind.model_fields:
            vars(result)[name] = _Tuple(value) if type(value) is tuple else value
        elif isinstance(getattr(kind, name, None), table):
            del vars(result)[name]
    vars(result)[_ORIGINAL] = game
    return result


def _is_symbolic(indices: Any) -> bool:
    return any(isinstance(i, Symbol) for i in (indices if type(indices) is tuple else (indices,)))


class _Array(np.ndarray[Any, Any]):
    """Its single entries, and sums of them, are Python's numbers: NumPy's have other arithmetic."""

    @override
    def __getitem__(self, indices: Any) -> Any:
        if _is_symbolic(indices):
            return TablePart(self.view(np.ndarray), ())[indices]
        indices = indices if type(indices) is tuple else (indices,)
        return _number(super().__getitem__(tuple(+i if type(i) is bool else i for i in indices)))

    @override
    def __array_wrap__(self, array: Any, context: Any = None, scalar: bool = False, /) -> Any:
        return _number(array.view(_Array))


def _number(entry: Any) -> Any:
    return logical(entry) if isinstance(entry := plain(entry), bool) else entry


class _Tuple(tuple[Any, ...]):
    @override
    def __getitem__(self, index: Any) -> Any:
        if _is_symbolic(index):
            return TablePart(np.array(self), ())[index]
        entry = super().__getitem__(index)
        return _Tuple(entry) if type(entry) is tuple else entry


class TablePart:
    """What is left of an array when its first axes have been indexed by symbols."""

    def __init__(self, array: NDArray[Any], indices: tuple[Value, ...]) -> None:
        self._array, self._indices = array, indices

    def __len__(self) -> int:
        return self._array.shape[len(self._indices)]

    def __iter__(self) -> Iterator[Value]:
        return (self[position] for position in range(len(self)))

    def __getitem__(self, more: Any) -> Value:
        array, indices = self._array, self._indices + (more if type(more) is tuple else (more,))
        if len(indices) > array.ndim:
            raise IndexError(f"a table of shape {array.shape} cannot take {len(indices)} indices")
        if sliced := [axis for axis, index in enumerate(indices) if isinstance(index, slice)]:
            array = array[*(i if isinstance(i, slice) else slice(None) for i in indices)]
            array = np.moveaxis(array, sliced, range(len(indices) - len(sliced), len(indices)))
            indices = tuple(index for index in indices if not isinstance(index, slice))
        return TablePart(array, indices) if len(indices) < array.ndim else _entry(array, indices)


def _entry(array: NDArray[Any], indices: tuple[Value, ...]) -> Symbol:
    graph = next(index for index in indices if isinstance(index, Symbol)).graph
    if array.dtype.kind not in _TYPES or not array.size:
        raise TypeError("a table that is indexed by a move should hold numbers")
    if not all(isinstance(plain(index), Symbol | int) for index in indices):
        raise TypeError("beside a move, each index of a table should be one whole number")
    places = [_place(graph.symbol(i), size) for i, size in zip(indices, array.shape, strict=True)]
    # Axes with a known index are cut away, so that several tables can share what is left.
    fixed = [place.node.name == "constant" for place in places]
    part = array[
        *(p.node.bounds[0] if f else slice(None) for p, f in zip(places, fixed, strict=True))
    ]
    kind = _TYPES[array.dtype.kind]
    if all(fixed):
        entry = graph.symbol(part)
    else:
        key = part.__array_interface__["data"][0], part.shape, part.strides, part.dtype
        if key not in graph.tables:
            graph.tables[key] = part, (part.min().item() + 0, part.max().item() + 0)
        moving = (place for place, known in zip(places, fixed, strict=True) if not known)
        entry = apply("lookup", kind, graph.tables[key][1], *moving, detail=key)
    for place in places:
        entry = entry.with_fault_of(place)
    return entry


def _place(index: Symbol, size: int) -> Symbol:
    """An index as Python means it, counted from the start."""
    if index.node.kind is float:
        raise TypeError("an index should be a whole number: use // in place of /, or round()")
    if index.node.kind is int and 0 <= index.node.bounds[0] <= index.node.bounds[1] < size:
        return index
    problem = f"an index is out of range for an axis of length {size}"
    index = (+index).confined(-size, size - 1, problem)
    return where(index < 0, index + size, index, (0, size - 1))
