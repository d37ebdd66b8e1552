"""Read-only arrays that the runs of a cell share, such as payoff tables."""

import math
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from learngames.simd.lanes import F32, F64, I32, I64, Lanes, Value, select
from learngames.simd.program import Program
from learngames.simd.transfer import gather, load_across

START = "shared start"
_FEW = 9  # choosing among so many is faster than loading one for each lane
_SMALL_TABLE = 16  # larger ones, held by each run, would crowd the first-level cache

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

    def lookup(self, read: Read, of_play: bool = False) -> Lookup:
        """A stand-in for the array that `read` finds in a cell. It takes room only if used.

        A table `of_play` may be laid out for speed: if it is small, each run holds a copy, which
        `Layout.fill` sets.
        """
        return Lookup(self, read, of_play)

    def place(self, read: Read, dtype: np.dtype[Any], index: Hashable) -> tuple[int, int]:
        """Make room for an array. Returns its first word, and which half of a word it has."""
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

    def __init__(self, shared: SharedArrays, read: Read, of_play: bool) -> None:
        self._shared, self._read, self._of_play = shared, read, of_play
        self._places: dict[np.dtype[Any], tuple[int, int]] = {}
        self._turned: dict[int, int] = {}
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
        indices, wide = tuple(indices), self._shared.program.width > 1
        fixed = [axis for axis, index in enumerate(indices) if not isinstance(index, Lanes)]
        candidates = self._like.size // math.prod(self.shape[axis] for axis in fixed)
        if wide and self._of_play and candidates <= _FEW and self._like.size <= _SMALL_TABLE:
            entry = self._choose(indices, dtype)
        elif wide and self._of_play and len(fixed) == 1 and dtype == F64:
            return self._load_with_neighbour(indices, *fixed)
        else:
            entry = self._load(indices, dtype)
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
        index, offset = self._locate(indices, self.shape)
        if dtype not in self._places:
            self._places[dtype] = self._shared.place(self._read, dtype, (index.ref, offset))
        first, half = self._places[dtype]
        words = self._fetch(gather, I64, index, first + offset)
        if dtype.itemsize == 4:
            words = (words >> 32 if half else words).astype(I32)
        return words.view(dtype)

    def _load_with_neighbour(self, indices: tuple[Value, ...], axis: int) -> Lanes:
        """For a loop along one axis, as over forgone payoffs: from a copy with that axis last."""

        def read(cell: Any) -> NDArray[Any]:
            return np.append(np.moveaxis(self._read(cell), axis, -1), 0)

        order = sorted(range(len(indices)), key=lambda each: each == axis)
        index, offset = self._locate([indices[n] for n in order], [self.shape[n] for n in order])
        if axis not in self._turned:
            self._turned[axis] = self._shared.place(read, F64, None)[0]
        pair = self._fetch(load_across, F64, index, self._turned[axis] + offset - offset % 2)
        return pair[offset % 2]

    def _locate(self, indices: Sequence[Value], shape: Sequence[int]) -> tuple[Lanes, int]:
        """An entry's distance from its array's first word: a traced part and a fixed one."""
        index, offset = self._shared.start, 0
        for axis, position in enumerate(indices):
            stride = math.prod(shape[axis + 1 :])
            if isinstance(position, Lanes):
                index = index + position.astype(I32) * stride
            else:
                offset += range(shape[axis])[position] * stride
        self._shared.program.settle(index)
        return index, offset

    def _fetch(
        self, load: Callable[..., Any], dtype: np.dtype[Any], index: Lanes, word: int
    ) -> Any:
        program = self._shared.program
        return program.once_a_stage(
            (load, index.ref, word),
            lambda: load(program, dtype, program.address(8 * word, "%shared"), index, 0),
        )

    @cached_property
    def _like(self) -> NDArray[Any]:
        return self._read(self._shared.example)
