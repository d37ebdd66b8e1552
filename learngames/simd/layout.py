"""Where each run's numbers lie in a program's memory, and how NumPy reaches them."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_CACHE_LINE = 64
_OVERREAD = 128  # the padding of a whole row may lie past the last block


class Field(NamedTuple):
    """A table of each run: its offset in a block, and its byte strides by lane, row and column."""

    dtype: np.dtype[Any]
    shape: tuple[int, int]
    offset: int
    strides: tuple[int, int, int]


class Layout:
    """The block of memory of one group of runs. A *record* is one run's named fields, packed."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.fields: dict[str, Field] = {}
        self._parameters: dict[str, Callable[[Any], Any]] = {}
        self._used = 0

    @property
    def block_size(self) -> int:
        # An odd number of cache lines, so that the groups do not compete for the same cache sets.
        return (-(-self._used // _CACHE_LINE) | 1) * _CACHE_LINE

    def reserve(self, size: int) -> int:
        alignment = min(_CACHE_LINE, max(8, 4 * self.width, size & -size))
        offset = -(-self._used // alignment) * alignment
        self._used = offset + size
        return offset

    def add(
        self,
        name: str | None,
        dtype: np.dtype[Any],
        shape: tuple[int, int],
        by_lane: bool = False,
        room: int = 0,
    ) -> Field:
        """Make room for a table, with the lanes of an entry adjacent or, if `by_lane`, its rows.

        A row has `room` for so many entries, if that is more than it has.
        """
        rows, columns = shape
        if by_lane:
            row_size = -(-columns * dtype.itemsize // 16) * 16
            # No row straddles cache lines needlessly, and the lanes fall into different cache sets.
            unit = min(row_size & -row_size, _CACHE_LINE)
            strides = ((rows * row_size // unit | 1) * unit, row_size, dtype.itemsize)
        else:
            entry_size = self.width * dtype.itemsize
            strides = (dtype.itemsize, max(columns, room) * entry_size, entry_size)
        size = max(self.width * strides[0], rows * strides[1])
        field = Field(dtype, shape, self.reserve(size), strides)
        if name is not None:
            self.fields[name] = field
        return field

    def add_parameter(self, dtype: np.dtype[Any], read: Callable[[Any], Any], name: str) -> int:
        name = name or f"parameter {len(self._parameters)}"
        self._parameters[name] = read
        return self.add(name, dtype, (1, 1)).offset

    def fill(self, records: NDArray[Any], source: Any) -> None:
        """Set the parameters of these records from `source`."""
        with np.errstate(over="ignore"):
            for name, read in self._parameters.items():
                records[name] = read(source)

    def records(self, count: Any, names: Iterable[str] | None = None) -> NDArray[Any]:
        """Blank records of the named fields, by default all."""
        fields = {name: self.fields[name] for name in (self.fields if names is None else names)}
        return np.zeros(count, [(name, f.dtype, f.shape) for name, f in fields.items()])

    def blocks(self, count: int) -> NDArray[np.uint32]:
        """Zeroed, aligned memory for `count` groups."""
        words = count * self.block_size // 4
        memory = np.zeros(words + (_CACHE_LINE + _OVERREAD) // 4, np.uint32)
        start = -memory.ctypes.data % _CACHE_LINE // 4
        return memory[start : start + words]

    def named(self, blocks: NDArray[np.uint32]) -> NDArray[Any]:
        """The blocks of a one-lane program, viewed as records."""
        layout = {name: ((f.dtype, f.shape), f.offset) for name, f in self.fields.items()}
        formats, offsets = zip(*layout.values(), strict=True)
        spec: Any = {"names": list(layout), "formats": formats, "offsets": offsets}
        return blocks.view(np.dtype(spec | {"itemsize": self.block_size}))

    def view(self, blocks: NDArray[np.uint32], name: str) -> NDArray[Any]:
        """A field in these blocks, with the axes (groups, lanes, rows, columns)."""
        dtype, shape, offset, strides = self.fields[name]
        lanes = blocks.nbytes // self.block_size, self.width
        return np.ndarray((*lanes, *shape), dtype, blocks, offset, (self.block_size, *strides))

    def word_map(self, names: Iterable[str]) -> NDArray[np.int32]:
        """Word `w` of a record lies at `map[0, w] + lane * map[1, w]` in its group's block."""
        parts: list[Any] = [np.zeros((2, 0))]
        for dtype, shape, offset, (lane, row, column) in map(self.fields.__getitem__, names):
            rows, columns, halves = np.indices((*shape, dtype.itemsize // 4)).reshape(3, -1)
            start = (offset + rows * row + columns * column) // 4 + halves
            parts.append([start, np.full_like(start, lane // 4)])
        return np.concatenate(parts, axis=1).astype(np.int32, order="C")
