"""The tests that end a run, for both engines.

Under "policy" (Condorelli and Furlan 2024) each learner keeps an anchor policy. While its policy
stays within `tolerance` of the anchor, in relative Frobenius norm, its count of steady checks
rises. Otherwise the count goes back to zero and the policy becomes the anchor. Under "greedy"
(Calvano et al. 2020) a run counts the periods since any greedy action changed.

A policy can also stand still because its learner explores too much to tell its values apart. So a
steady run ends only once little of its play is left to exploration.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from learngames.agents.tracing.traced_role import TracedRole
from learngames.ops import Value, largest, maximum, minimum, total, where
from learngames.simd.lanes import I32, Lanes, as_lanes, fma
from learngames.simd.rows import OneChanged, Row
from learngames.simd.tables import Table

CHECK, CONFIRM = 2, 3
"""The numbers of the two tasks."""

STEADY = "steady"
ANCHOR_FIELDS = ("anchors", "anchor sizes", "steady checks")
EXPLORED_MASS = 0.01
RETRIES = 10
"""How often in a window a run with steady greedy actions is asked whether it still explores."""

_STALL = 256
"""Equal averages that were approached from either side differ by fewer roundings than this."""


def count_steady_checks(
    role: str, learners: TracedRole, clock: Callable[[Value], Value], due: Value, tolerance: Lanes
) -> Value:
    """Trace one check of a role in the lanes that are `due`, and return its lowest count."""
    program, dtype, (observations, actions) = (
        learners.program,
        learners.dtype,
        learners.player.shape,
    )
    members = learners.values.rows // observations
    names = (f"{role} {name}" for name in ANCHOR_FIELDS)
    anchors = Table(program, next(names), dtype, members * observations, actions)
    anchor_sizes = Table(program, next(names), dtype, members)
    counts = Table(program, next(names), I32, members)
    fresh = Table(program, None, dtype, observations, actions)
    scales = Table(program, None, dtype, observations)
    distance, size = Table(program, None, dtype), Table(program, None, dtype)  # both squared
    lowest = Table(program, None, I32)
    lowest.set(np.iinfo(I32).max)
    with program.floats(dtype), program.staged_loop(members) as member:
        distance.set(0)
        size.set(0)
        with program.staged_loop(observations) as row:
            given = learners.weights_at(member * observations + row, clock(member))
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
            old = anchors.fetch(member * observations + row)
            policy = fresh.fetch(row) * scales.get(row)
            anchors.store(member * observations + row, where(moves, policy, old))

        program.fold(observations, move_anchor, unroll=1)
        anchor_sizes.set(where(moves, size.get(), anchor_sizes.get(member)), member)
        count = where(moves, 0, counts.get(member) + due)
        counts.set(count, member)
        lowest.set(minimum(lowest.get(), count))
    return lowest.get()


def explored_mass(
    learners: TracedRole, clock: Callable[[Value], Value], horizon: Value, negligible: float
) -> Value:
    """The most probability, in any row, that worse actions will have lost after the `horizon`."""
    program, observations = learners.program, learners.player.observations

    def include(row: Value, so_far: Lanes) -> list[Value]:
        finished = clock(row // observations)
        values = learners.read(row, finished)[1]
        best = largest(values)
        worse = values < best - (negligible + _STALL * np.finfo(learners.dtype).eps * abs(best))
        now, later = (learners.weights_at(row, finished, wait) for wait in (0, horizon))
        lost = now / total(now) - later / total(later)
        return [maximum(total(where(worse & (lost > 0), lost, 0.0)), so_far)]

    with program.floats(learners.dtype):
        none = as_lanes(program, 0, learners.dtype)
        return program.fold(learners.values.rows, include, none, unroll=0)[0]


def greedy(values: Any) -> Value:
    """Which actions have the highest value, in a traced row or in an array of rows."""
    return values == largest(values)


def greedy_changes(before: Row, after: Row) -> Value:
    if isinstance(after, OneChanged):
        rival, old, new = largest(where(after.changed(), -math.inf, before)), after.old, after.new
        return ((old > rival) != (new > rival)) | ((old < rival) != (new < rival))
    return (greedy(before) != greedy(after)).any()


def _add_squares(tally: Table, row: Row) -> None:
    def add(index: Value, so_far: Lanes) -> list[Lanes]:
        return [fma(row.at(index), row.at(index), so_far)]

    tally.set(*row.program.fold(row.size, add, tally.get()))
