"""The stopping rule of Condorelli and Furlan (2024), for both engines.

Each learner keeps an anchor policy. While its policy stays within `tolerance` of the anchor, in
relative Frobenius norm, its count of steady checks rises. Otherwise the count goes back to zero and
the policy becomes the anchor.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from learngames.ops import Value, maximum, minimum, total, where
from learngames.simd.compiler import Executable
from learngames.simd.lanes import I32, Lanes, fma
from learngames.simd.program import Program
from learngames.simd.rows import Row
from learngames.simd.tables import Table


def count_steady_checks(
    like: Table, members: int, weights: Callable[[Value, Value], Row], due: Value, tolerance: Lanes
) -> Value:
    """Trace one check of a role in the lanes that are `due`, and return its lowest count.

    The role's policies have the shape and type of `like`; `weights(member, row)` gives each row.
    """
    program, dtype, observations = like.program, like.dtype, like.rows // members
    anchors = Table(program, f"{like.name} anchors", dtype, like.rows, like.columns)
    counts = Table(program, f"{like.name} counts", I32, members)
    anchor_sizes = Table(program, f"{like.name} anchor sizes", dtype, members)
    fresh = Table(program, None, dtype, observations, like.columns)
    scales = Table(program, None, dtype, observations)
    distance, size = Table(program, None, dtype), Table(program, None, dtype)  # both squared
    lowest = Table(program, None, I32)
    lowest.set(np.iinfo(I32).max)
    with program.floats(dtype), program.staged_loop(members) as member:
        distance.set(0)
        size.set(0)
        with program.staged_loop(observations) as row:
            given = weights(member, member * observations + row)
            program.next_stage()
            fresh.store(row, given)
            scales.set(1 / total(fresh.fetch(row)), row)
            program.next_stage()
            policy = fresh.fetch(row) * scales.get(row)
            _add_squares(distance, policy - anchors.fetch(member * observations + row))
            _add_squares(size, policy)
        larger = maximum(size.get(), anchor_sizes.get(member))
        close = distance.get() < (tolerance * tolerance).astype(dtype) * larger
        moves = due & ~close

        def move_anchor(row: Value) -> None:
            old, policy = (
                anchors.fetch(member * observations + row),
                fresh.fetch(row) * scales.get(row),
            )
            anchors.store(member * observations + row, where(moves, policy, old))

        program.fold(observations, move_anchor, unroll=1)
        anchor_sizes.set(where(moves, size.get(), anchor_sizes.get(member)), member)
        count = where(moves, 0, counts.get(member) + due)
        counts.set(count, member)
        lowest.set(minimum(lowest.get(), count))
    return lowest.get()


def _add_squares(tally: Table, row: Row) -> None:
    def add(index: Value, so_far: Lanes) -> list[Lanes]:
        return [fma(row.at(index), row.at(index), so_far)]

    tally.set(*row.program.fold(row.size, add, tally.get()))


class Watcher:
    """The same check, on the weights of one policy object."""

    def __init__(self, weights: NDArray[Any], tolerance: float) -> None:
        program = Program(width=1)
        given = Table(program, "weights", weights.dtype, *weights.shape)
        with program.task(0):
            program.answer(
                count_steady_checks(given, 1, lambda _, row: given.fetch(row), True, program.number)
            )
        self._executable, self._tolerance = Executable(program), tolerance
        self._work = program.layout.blocks(1)
        self._weights = program.layout.named(self._work)["weights"]
        self.check(weights)

    def check(self, weights: NDArray[Any]) -> int:
        """How many checks in a row have found the policy steady."""
        self._weights[0] = weights
        return self._executable.run(self._work, number=self._tolerance)
