"""Loads and stores in which each lane has an address of its own.

Lane `l` works at `start + l * lane_stride` bytes, plus `index[l]` entries. Plain loads and
shuffles are used throughout, since gather instructions are slow on many processors.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from learngames.simd.lanes import I32, LLVM_TYPES, Lanes, Value, as_lanes
from learngames.simd.program import Operand, Program


def gather(
    program: Program, dtype: np.dtype[Any], start: str, index: Value, lane_stride: int
) -> Lanes:
    kind, vector = LLVM_TYPES[dtype], "poison"
    for lane, address in enumerate(_addresses(program, dtype, start, index, lane_stride)):
        entry = program.assign(f"load {kind}, ptr {address}, align 4")
        if program.width == 1:
            return _adopt(program, dtype, entry)
        vector = program.assign(
            f"insertelement {program.type_of(dtype)} {vector}, {kind} {entry}, i32 {lane}"
        )
    return _adopt(program, dtype, vector)


def scatter(value: Lanes, start: str, index: Value, lane_stride: int) -> None:
    program, vector = value.program, value.program.operand(value)
    for lane, address in enumerate(_addresses(program, value.dtype, start, index, lane_stride)):
        entry = vector.ref
        if program.width > 1:
            entry = program.assign(f"extractelement {vector}, i32 {lane}")
        program.write(f"store {LLVM_TYPES[value.dtype]} {entry}, ptr {address}, align 4")


def prefetch(
    program: Program, dtype: np.dtype[Any], start: str, index: Value, lane_stride: int
) -> None:
    for address in _addresses(program, dtype, start, index, lane_stride):
        program.write(f"call void @llvm.prefetch.p0(ptr {address}, i32 0, i32 3, i32 1)")


def load_across(
    program: Program, dtype: np.dtype[Any], start: str, index: Value, lane_stride: int
) -> list[Lanes]:
    """The 16 bytes at each lane's address, as one `Lanes` for each entry in them."""
    chunk = 16 // dtype.itemsize
    pieces = _load_each(
        program, dtype, chunk, _addresses(program, dtype, start, index, lane_stride)
    )
    size = chunk
    while size < program.width:
        size *= 2
        pairs = [
            (i + j, i + j + chunk) for i in range(0, len(pieces), 2 * chunk) for j in range(chunk)
        ]
        pieces = [_shuffle(program, dtype, pieces[a], pieces[b], range(size)) for a, b in pairs]
    return [_adopt(program, dtype, vector.ref) for vector in _transpose(program, dtype, pieces)]


def load_lines(
    program: Program, dtype: np.dtype[Any], start: str, index: Value, lane_stride: int
) -> list[Lanes]:
    """`load_across` for 64 bytes, in fewer steps where registers are as wide as that."""
    chunk = 16 // dtype.itemsize
    addresses = _addresses(program, dtype, start, index, lane_stride)
    lines = _load_each(program, dtype, 4 * chunk, addresses)

    def quarters(first: Operand, second: Operand, *picked: int) -> Operand:
        picks = [quarter * chunk + entry for quarter in picked for entry in range(chunk)]
        return _shuffle(program, dtype, first, second, picks)

    def by_quarter(a: Operand, b: Operand, c: Operand, d: Operand) -> list[Operand]:
        halves = [
            [quarters(*pair, k, k + 1, k + 4, k + 5) for pair in ((a, b), (c, d))] for k in (0, 2)
        ]
        return [quarters(ab, cd, k, k + 2, k + 4, k + 6) for ab, cd in halves for k in (0, 1)]

    parts = [
        [by_quarter(*lines[first + j : first + 4 * chunk : chunk]) for j in range(chunk)]
        for first in range(0, program.width, 4 * chunk)
    ]
    entries = []
    for quarter in range(4):
        vectors = [[each[quarter] for each in part] for part in parts]
        if len(parts) > 1:
            whole = range(program.width)
            vectors = [
                [_shuffle(program, dtype, a, b, whole) for a, b in zip(*vectors, strict=True)]
            ]
        entries += [_adopt(program, dtype, v.ref) for v in _transpose(program, dtype, vectors[0])]
    return entries


def store_across(entries: list[Lanes], start: str, index: Value, lane_stride: int) -> None:
    """The reverse of `load_across`."""
    program, dtype, chunk = entries[0].program, entries[0].dtype, len(entries)
    vectors = _transpose(program, dtype, [program.operand(entry) for entry in entries])
    for lane, address in enumerate(_addresses(program, dtype, start, index, lane_stride)):
        vector, first = vectors[lane % chunk], lane - lane % chunk
        piece = _shuffle(program, dtype, vector, vector, range(first, first + chunk))
        program.write(f"store {piece}, ptr {address}, align 16")


def _load_each(
    program: Program, dtype: np.dtype[Any], count: int, addresses: Iterable[str]
) -> list[Operand]:
    kind = f"<{count} x {LLVM_TYPES[dtype]}>"
    return [Operand(kind, program.assign(f"load {kind}, ptr {at}, align 4")) for at in addresses]


def _transpose(program: Program, dtype: np.dtype[Any], vectors: list[Operand]) -> list[Operand]:
    """Transpose each 16-byte column of the vectors, by interleaving them once or twice."""
    chunk, width = len(vectors), program.width
    half = chunk // 2
    low = [
        first + entry + side
        for first in range(0, width, chunk)
        for entry in range(half)
        for side in (0, width)
    ]
    for _ in range(half):
        vectors = [
            _shuffle(program, dtype, vectors[k], vectors[k + half], (i + shift for i in low))
            for k in range(half)
            for shift in (0, half)
        ]
    return vectors


def _shuffle(
    program: Program, dtype: np.dtype[Any], first: Operand, second: Operand, picks: Iterable[int]
) -> Operand:
    mask = [f"i32 {pick}" for pick in picks]
    ref = program.assign(
        f"shufflevector {first}, {second}, <{len(mask)} x i32> <{', '.join(mask)}>"
    )
    return Operand(f"<{len(mask)} x {LLVM_TYPES[dtype]}>", ref)


def _adopt(program: Program, dtype: np.dtype[Any], ref: str) -> Lanes:
    kind = program.type_of(dtype)
    return program.define(f"bitcast {kind} {ref} to {kind}", dtype)


def _each_lane(index: Lanes) -> Iterator[str]:
    """Each lane's index. They pass through memory, two to a load, which keeps vector units free."""
    program = index.program
    if index.uniform or program.width == 1:
        yield from [program.operand(index, index.uniform).ref] * program.width
        return

    def load(pair: int) -> list[str]:
        address = program.address(program.spill(index) + 8 * pair)
        both = program.assign(f"load volatile i64, ptr {address}, align 4")
        halves = both, program.assign(f"lshr i64 {both}, 32")
        return [program.assign(f"trunc i64 {half} to i32") for half in halves]

    for pair in range(program.width // 2):
        yield from program.once_a_stage(("lanes", index.ref, pair), partial(load, pair))


def _addresses(
    program: Program, dtype: np.dtype[Any], start: str, index: Value, lane_stride: int
) -> Iterator[str]:
    """Each is traced as it is needed, so that few are held at a time."""
    for lane, count in enumerate(_each_lane(as_lanes(program, index, I32))):
        origin = program.address(lane * lane_stride, start)
        yield program.assign(f"getelementptr {LLVM_TYPES[dtype]}, ptr {origin}, i32 {count}")
