"""Random streams. Each depends on the seed, the run and the stream's name, and on nothing else."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from learngames.simd.lanes import F32, F64, I32, U32, Lanes, Value, as_lanes, select
from learngames.simd.program import Program
from learngames.simd.rows import Row
from learngames.simd.tables import Table

_WORD = 0xFFFFFFFF
DRAW_BITS = 31


def _generator(seed: int, runs: range, name: str, blocks_per_run: int) -> np.random.Philox:
    # Philox can jump to any run at once, where a SeedSequence for each run would be slow.
    generator = np.random.Philox(np.random.SeedSequence(seed, spawn_key=tuple(name.encode())))
    return generator.advance(runs.start * blocks_per_run)


def first_states(seed: int, runs: range, name: str) -> NDArray[np.uint32]:
    """The four words with which the named stream starts in each run."""
    return _generator(seed, runs, name, 1).random_raw((len(runs), 4)).astype(np.uint32)


def uniforms(seed: int, runs: range, name: str, count: int) -> NDArray[np.float64]:
    """`count` numbers in (0, 1) for each run."""
    blocks = -(-count // 4)
    words = _generator(seed, runs, name, blocks).random_raw((len(runs), 4 * blocks))
    return ((words[:, :count] >> 12) + 0.5) * 2.0**-52


def advance(state: Sequence[Value]) -> tuple[Value, tuple[Value, ...]]:
    """One step of xoshiro128+ (Blackman and Vigna 2021): its top 31 bits, and the next state."""
    a, b, c, d = state
    c_mixed, d_mixed = c ^ a, d ^ b
    rotated = (d_mixed << 11 | d_mixed >> 21) & _WORD
    return ((a + d) & _WORD) >> 1, (a ^ d_mixed, b ^ c_mixed, (c_mixed ^ b << 9) & _WORD, rotated)


def to_uniform(draw: Lanes, dtype: np.dtype[Any]) -> Value:
    """The midpoint of the draw's cell in (0, 1). At an endpoint, any tiny weight could be hit."""
    if dtype == F64:
        return (draw.astype(F64) + 0.5) * 2.0**-DRAW_BITS
    return (draw.view(U32) >> 8 | 0x3F800000).view(F32) - (1 - 2.0**-24)


class Streams:
    """Several streams of each run in a traced program."""

    def __init__(self, program: Program, name: str, count: int = 1) -> None:
        self._states = Table(program, name, U32, count, 4)

    def draw(self, stream: Value = 0, wanted: Value = True) -> Lanes:
        """31 random bits. The stream stands still in lanes where the draw is not wanted."""
        program, row = self._states.program, self._states.fetch(stream)
        state = [row.at(word) for word in range(4)]
        bits, following = advance(state)
        if wanted is not True:
            mask = as_lanes(program, wanted, np.dtype(bool))
            following = tuple(
                select(mask, new, old) for new, old in zip(following, state, strict=True)
            )
        self._states.store(stream, Row(program, 4, following.__getitem__))
        return bits.view(I32)
