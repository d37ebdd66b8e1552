"""Read-only arrays that the runs of a cell share, such as payoff tables."""

import math
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from learngames.simd.lanes import F32, F64, I32, I64, Lanes, Value, select
from learngames.simd.program import Program
from learngames.simd.transfer import gather

START = "shared start"
_FEW_ENTRIES = 9  # choosing among so many is faster than loading one for each lane
_SMALL_TABLE = 81

type Read = Callable[[Any], NDArray[Any]]


class SharedArrays:
    """Each cell's arrays lie end to end in words of 8 bytes, from its runs' field `START` on.

    Two arrays of 4-byte numbers that are read at the same index share their words, and one load.
    """

    def __init__(self, program: Program, example: Any) -> None:
        self.program, self.example = program, example
        self.start = program.parameter(I32, lambda _: 0, START)
        self._parts: list[tuple[Read, np.dtype[Any], int, int]] = []
        self._half_empty: dict[Hashable, int] = {}
        self._size = 0

    def lookup(self, read: Read, as_parameters: bool = False) -> Lookup:
        """A stand-in for the array that `read` finds in a cell. It takes room only if used.

        `as_parameters` lets a small one be held by each run, for `Layout.fill` to set.
        """
        return Lookup(self, read, as_parameters)

    def place(self, read: Read, dtype: np.dtype[Any], index: Hashable) -> tuple[int, int]:
        """Make room for an array. Returns its first word, and which half of each word is its own."""
        size = read(self.example).size
        if dtype.itemsize == 4 and (size, index) in self._half_empty:
            first, half = self._half_empty.pop((size, index)), 1
        else:
            first, half, self._size = self._size, 0, self._size + size
            if dtype.itemsize == 4:
                self._half_empty[size, index] = first
        self._parts.append((read, dtype, first, half))
        return first, half

    def contents(self, cell: Any) -> NDArray[np.float64]:
        words = np.zeros(self._size)
        with np.errstate(over="ignore"):
            for read, dtype, first, half in self._parts:
                entries = read(cell).ravel()
                words[first : first + entries.size].view(dtype)[half :: 8 // dtype.itemsize] = (
                    entries
                )
        return words


class Lookup:
    """An array that traced code can index, within its shape."""

    def __init__(self, shared: SharedArrays, read: Read, as_parameters: bool) -> None:
        self._shared, self._read, self._as_parameters = shared, read, as_parameters
        self._places: dict[np.dtype[Any], tuple[int, int]] = {}
        self._parameters: dict[Hashable, Lanes] = {}

    @property
    def shape(self) -> tuple[int, ...]:
        return self._like.shape

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, indices: Value) -> Lanes:
        indices = indices if isinstance(indices, tuple) else (indices,)
        return self.entry(indices, F64 if self._like.dtype.kind == "f" else I32)

    def entry(self, indices: Sequence[Value], dtype: np.dtype[Any]) -> Lanes:
        """The entry at an index for each axis, in a type of 4 or 8 bytes."""
        pairs = zip(indices, self.shape, strict=True)
        candidates = math.prod(length for index, length in pairs if isinstance(index, Lanes))
        few = candidates <= _FEW_ENTRIES and self._like.size <= _SMALL_TABLE
        chooses = few and self._as_parameters and self._shared.program.width > 1
        entry = (self._choose if chooses else self._load)(tuple(indices), dtype)
        if dtype == F64:
            entry.narrowed = partial(self.entry, indices, F32)
        return entry

    def _choose(self, indices: tuple[Value, ...], dtype: np.dtype[Any]) -> Lanes:
        for axis, index in enumerate(indices):
            if isinstance(index, Lanes):
                entry, *others = (
                    self._choose((*indices[:axis], position, *indices[axis + 1 :]), dtype)
                    for position in range(self.shape[axis])
                )
                for position, other in enumerate(others, 1):
                    entry = select(index == position, other, entry)
                return entry
        if (indices, dtype) not in self._parameters:
            parameter = self._shared.program.parameter(
                dtype, lambda cell: self._read(cell)[indices]
            )
            self._parameters[indices, dtype] = parameter
        return self._parameters[indices, dtype]

    def _load(self, indices: tuple[Value, ...], dtype: np.dtype[Any]) -> Lanes:
        program, index, offset = self._shared.program, self._shared.start, 0
        for axis, position in enumerate(indices):
            stride = math.prod(self.shape[axis + 1 :])
            if isinstance(position, Lanes):
                index = index + position.astype(I32) * stride
            else:
                offset += range(self.shape[axis])[position] * stride
        program.settle(index)
        if dtype not in self._places:
            self._places[dtype] = self._shared.place(self._read, dtype, (index.ref, offset))
        first, half = self._places[dtype]
        words = program.once_a_stage(
            ("words", index.ref, first + offset),
            lambda: gather(
                program, I64, program.address(8 * (first + offset), "%shared"), index, 0
            ),
        )
        if dtype.itemsize == 4:
            words = (words >> 32 if half else words).astype(I32)
        return words.view(dtype)

    @cached_property
    def _like(self) -> NDArray[Any]:
        return self._read(self._shared.example)
