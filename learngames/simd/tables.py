"""Each run's own tables in a traced program's memory."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from learngames.simd import whole_rows
from learngames.simd.lanes import I32, LLVM_TYPES, Lanes, Value, as_lanes
from learngames.simd.layout import Field
from learngames.simd.program import UNROLL_LIMIT, Program
from learngames.simd.rows import Row
from learngames.simd.transfer import (
    gather,
    load_across,
    load_lines,
    prefetch,
    scatter,
    store_across,
)

_STAYS_CACHED = 2**16  # bytes of one lane


def varies(index: Value) -> bool:
    return isinstance(index, Lanes) and not index.uniform


class Table:
    """A `rows` by `columns` table of each run. A named one is part of the run's record.

    Its first use settles its layout. Where all lanes read the same row, an entry's lanes lie
    together and load as one vector. Otherwise each lane's rows lie together, and a row is fetched
    by transposing, at a cost that does not grow with the number of rows.
    """

    def __init__(
        self,
        program: Program,
        name: str | None,
        dtype: np.dtype[Any],
        rows: int = 1,
        columns: int = 1,
    ) -> None:
        self.program, self.name, self.dtype = program, name, dtype
        self.rows, self.columns = rows, columns
        self._field: Field | None = None

    def get(self, row: Value = 0, column: Value = 0) -> Lanes:
        program = self.program
        index, offset, lane_stride = self._locate(row, column)
        if varies(index) or lane_stride != self.dtype.itemsize:
            return gather(program, self.dtype, program.address(offset), index, lane_stride)
        address = self._address(index, offset)
        return program.define(
            f"load {program.type_of(self.dtype)}, ptr {address}, align 4", self.dtype
        )

    def set(self, value: Value, row: Value = 0, column: Value = 0) -> None:
        program, value = self.program, as_lanes(self.program, value, self.dtype)
        if self._room and varies(column):
            # The row's address is known long before the entry's, so later loads need not wait.
            index, offset, _ = self.aim(row, 0)
            whole_rows.store_entry(self._whole(row), self._address(index, offset), column, value)
            return
        index, offset, lane_stride = self._locate(row, column)
        if varies(index) or lane_stride != self.dtype.itemsize:
            scatter(value, program.address(offset), index, lane_stride)
        else:
            address = self._address(index, offset)
            # Volatile, or LLVM would fold a select into a masked store, which is slow on AMD.
            kind = "store volatile" if program.width > 1 else "store"
            program.write(f"{kind} {program.operand(value)}, ptr {address}, align 4")

    def fetch(self, row: Value) -> Row:
        """A row, to be read before the table is next written."""
        if not self._by_lane(row):
            in_one = whole_rows.padded(self.program, self.columns)
            whole = partial(self._whole, row) if in_one else None
            return Row(self.program, self.columns, partial(self.get, row), whole=whole)
        lines = (self._chunks + 2) // 4 if self.program.width == 16 else 0
        chunks = max(self._chunks, 4 * lines)
        copy = Buffer(self.program, self.dtype, chunks * self._chunk)

        def fetch_chunks(load: Callable[..., list[Lanes]], chunk: Value) -> None:
            entries = load(self.program, self.dtype, *self._chunk_place(row, chunk))
            for position, entry in enumerate(entries):
                copy[chunk * self._chunk + position] = entry

        unroll = UNROLL_LIMIT // self._chunk
        self.program.fold(lines, lambda k: fetch_chunks(load_lines, 4 * k), unroll=unroll // 4)
        self.program.fold(
            chunks - 4 * lines, lambda k: fetch_chunks(load_across, k + 4 * lines), unroll=unroll
        )

        def at(column: Value) -> Value:
            return copy[column] if copy.reaches(column) else self.get(row, column)

        return Row(self.program, self.columns, at)

    def prefetch(self, row: Value) -> None:
        """Have the start of a row on its way into the cache, if the table is too large to stay."""
        if self._by_lane(row) and self._placed(row).strides[0] > _STAYS_CACHED:
            prefetch(self.program, self.dtype, *self._chunk_place(row, 0))

    def store(self, row: Value, entries: Row) -> None:
        if not self._by_lane(row):
            self.program.fold(
                self.columns, lambda column: self.set(entries.at(column), row, column)
            )
            return

        def store_chunk(chunk: Value, count: int = self._chunk) -> None:
            values = [entries.at(chunk * self._chunk + position) for position in range(count)]
            padded = [as_lanes(self.program, v, self.dtype) for v in values + [0] * self._chunk]
            store_across(padded[: self._chunk], *self._chunk_place(row, chunk))

        whole, rest = divmod(self.columns, self._chunk)
        self.program.fold(whole, store_chunk, unroll=UNROLL_LIMIT // self._chunk * self._short)
        if rest:
            store_chunk(whole, rest)

    def _whole(self, row: Value) -> Lanes:
        index, offset, _ = self.aim(row, 0)
        return whole_rows.load(self.program, self.dtype, self._address(index, offset), self.columns)

    @property
    def _room(self) -> int:
        return whole_rows.padded(self.program, self.columns) if self.program.pads_rows else 0

    @property
    def _short(self) -> bool:
        return self.columns <= UNROLL_LIMIT

    @property
    def _chunk(self) -> int:
        return 16 // self.dtype.itemsize

    @property
    def _chunks(self) -> int:
        return -(-self.columns // self._chunk)

    def _placed(self, row: Value) -> Field:
        if self._field is None:
            by_lane = varies(row) and self.columns > 1 and self.program.width > 1
            shape = (self.rows, self.columns)
            self._field = self.program.layout.add(self.name, self.dtype, shape, by_lane, self._room)
        return self._field

    def _by_lane(self, row: Value) -> bool:
        return self._placed(row).strides[0] != self.dtype.itemsize

    def _locate(self, row: Value, column: Value) -> tuple[Value, int, int]:
        place = self.aim(row, column)
        self.program.settle(place[0])
        return place

    def aim(self, row: Value, column: Value) -> tuple[Value, int, int]:
        """An entry's place: a traced count of entries, a fixed byte offset, and the lane stride.

        Aiming at several entries first lets one stage read or write them all.
        """
        _, _, offset, (lane_stride, *strides) = self._placed(row)
        index = 0
        for position, stride in zip((row, column), strides, strict=True):
            if isinstance(position, Lanes):
                index = index + position.astype(I32) * (stride // self.dtype.itemsize)
            else:
                offset += position * stride
        return index, offset, lane_stride

    def _address(self, index: Value, offset: int) -> str:
        start, kind = self.program.address(offset), LLVM_TYPES[self.dtype]
        index = as_lanes(self.program, index, I32)
        count = self.program.operand(index, index.uniform).ref
        return self.program.assign(f"getelementptr {kind}, ptr {start}, i32 {count}")

    def _chunk_place(self, row: Value, chunk: Value) -> tuple[str, Value, int]:
        index, offset, lane_stride = self._locate(row, 0)
        return self._address(chunk * self._chunk, offset), index, lane_stride


class Buffer:
    """Scratch room for a row: registers if loops over it are unrolled, and memory otherwise."""

    def __init__(self, program: Program, dtype: np.dtype[Any], size: int) -> None:
        self._registers: dict[int, Value] = {}
        self._memory = Table(program, None, dtype, 1, size) if size > UNROLL_LIMIT else None

    def reaches(self, index: Value) -> bool:
        return not varies(index) if self._memory else isinstance(index, int)

    def __getitem__(self, index: Value) -> Value:
        return self._memory.get(0, index) if self._memory else self._registers[index]

    def __setitem__(self, index: Value, value: Value) -> None:
        if self._memory:
            self._memory.set(value, 0, index)
        else:
            self._registers[index] = value


def held(row: Row, dtype: np.dtype[Any]) -> Row:
    """A copy of the row, which stays as it is when the tables that it came from are written."""
    program = row.program
    if row.whole:
        whole = row.whole()
        return Row(program, row.size, partial(whole_rows.entry, whole), whole=lambda: whole)
    buffer = Buffer(program, dtype, row.size)
    program.fold(row.size, lambda index: buffer.__setitem__(index, row.at(index)))
    return Row(program, row.size, buffer.__getitem__)
