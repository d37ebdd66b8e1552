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
from learngames.simd.compiler import NOTHING_SHARED, compile_program, run_task
from learngames.simd.lanes import I32, Lanes, as_lanes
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
    policy = Table(program, None, dtype, observations, like.columns)

    def check(member: Value, lowest: Value) -> list[Value]:
        first_row = member * observations

        def compare(row: Value, *squares: Value) -> list[Value]:
            policy.store(row, weights(member, first_row + row))
            policy.store(row, policy.fetch(row) * (1 / total(policy.fetch(row))))
            new, old = policy.fetch(row), anchors.fetch(first_row + row)
            return [s + total(x * x) for s, x in zip(squares, (new - old, new, old), strict=True)]

        def move_anchor(row: Value) -> None:
            old = anchors.fetch(first_row + row)
            anchors.store(first_row + row, where(due & ~close, policy.fetch(row), old))

        zero = as_lanes(program, 0, dtype)
        distance, size, anchor_size = program.fold(
            observations, compare, zero, zero, zero, unroll=1
        )
        close = distance < (tolerance * tolerance).astype(dtype) * maximum(size, anchor_size)
        program.fold(observations, move_anchor, unroll=1)
        count = where(due, where(close, counts.get(member) + 1, 0), counts.get(member))
        counts.set(count, member)
        return [minimum(lowest, count)]

    with program.floats(dtype):
        return program.fold(members, check, as_lanes(program, np.iinfo(I32).max, I32), unroll=1)[0]


class Watcher:
    """The same check, on the weights of one policy object."""

    def __init__(self, weights: NDArray[Any], tolerance: float) -> None:
        program = Program(width=1)
        given = Table(program, "weights", weights.dtype, *weights.shape)
        with program.task(0):
            program.answer(
                count_steady_checks(given, 1, lambda _, row: given.fetch(row), True, program.number)
            )
        self._address, self._tolerance = compile_program(program), tolerance
        self._work = program.layout.blocks(1)
        self._weights = program.layout.named(self._work)["weights"]
        self.check(weights)

    def check(self, weights: NDArray[Any]) -> int:
        """How many checks in a row have found the policy steady."""
        self._weights[0] = weights
        return int(run_task(self._address, self._work, NOTHING_SHARED, 1, 0, 0, 0, self._tolerance))
