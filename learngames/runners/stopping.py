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
from learngames.simd.lanes import I32, Lanes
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
    squares = Table(program, None, dtype, 1, 3)
    lowest = Table(program, None, I32)
    lowest.set(np.iinfo(I32).max)
    with program.floats(dtype), program.staged_loop(members) as member:
        squares.store(0, Row(program, 3, lambda _: 0))
        with program.staged_loop(observations) as row:
            fresh = weights(member, member * observations + row)
            program.next_stage()
            policy.store(row, fresh)
            program.next_stage()
            scale = 1 / total(policy.fetch(row))
            program.next_stage()
            policy.store(row, policy.fetch(row) * scale)
            new, old = policy.fetch(row), anchors.fetch(member * observations + row)
            for column, part in enumerate((new - old, new, old)):
                squares.set(squares.get(0, column) + total(part * part), 0, column)
        distance, *sizes = (squares.get(0, column) for column in range(3))
        close = distance < (tolerance * tolerance).astype(dtype) * maximum(*sizes)

        def move_anchor(row: Value) -> None:
            old = anchors.fetch(member * observations + row)
            anchors.store(member * observations + row, where(due & ~close, policy.fetch(row), old))

        program.fold(observations, move_anchor, unroll=1)
        count = where(due, where(close, counts.get(member) + 1, 0), counts.get(member))
        counts.set(count, member)
        lowest.set(minimum(lowest.get(), count))
    return lowest.get()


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
