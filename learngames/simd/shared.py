"""Read-only arrays that the runs of a cell share, such as payoff tables."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from learngames.simd.lanes import F64, I32, Lanes, Value
from learngames.simd.program import Program
from learngames.simd.transfer import gather

START = "shared start"


class SharedArrays:
    """Each cell's arrays lie end to end, as float64, from the entry in its runs' field `START`."""

    def __init__(self, program: Program, example: Any) -> None:
        self.program, self.example = program, example
        self.start = program.parameter(I32, lambda _: 0, START)
        self._reads: list[Callable[[Any], NDArray[Any]]] = []
        self._size = 0

    def lookup(self, read: Callable[[Any], NDArray[Any]]) -> Lookup:
        """A stand-in for the array that `read` finds in a cell. It takes room only if used."""
        return Lookup(self, read)

    def place(self, read: Callable[[Any], NDArray[Any]]) -> int:
        self._reads.append(read)
        offset, self._size = self._size, self._size + read(self.example).size
        return offset

    def contents(self, cell: Any) -> NDArray[np.float64]:
        return np.concatenate([np.zeros(0), *(read(cell).ravel() for read in self._reads)])


class Lookup:
    """An array that traced code can index."""

    def __init__(self, shared: SharedArrays, read: Callable[[Any], NDArray[Any]]) -> None:
        self._shared, self._read = shared, read

    @property
    def shape(self) -> tuple[int, ...]:
        return self._like.shape

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, indices: Value) -> Value:
        indices = indices if isinstance(indices, tuple) else (indices,)
        if len(indices) != len(self.shape):
            raise TypeError(f"a table of shape {self.shape} needs {len(self.shape)} indices")
        program, index, offset = self._shared.program, self._shared.start, self._offset
        for axis, position in enumerate(indices):
            stride = math.prod(self.shape[axis + 1 :])
            if isinstance(position, Lanes):
                index = index + position.astype(I32) * stride
            else:
                offset += range(self.shape[axis])[position] * stride
        program.settle(index)
        entry = gather(program, F64, program.address(8 * offset, "%shared"), index, 0)
        return entry if self._like.dtype.kind == "f" else entry.astype(I32)

    @cached_property
    def _like(self) -> NDArray[Any]:
        return self._read(self._shared.example)

    @cached_property
    def _offset(self) -> int:
        return self._shared.place(self._read)
