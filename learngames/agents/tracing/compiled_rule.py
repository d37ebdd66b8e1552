"""A rule compiled for one learner at a time."""

import ctypes
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from learngames.agents.rule import Rule
from learngames.agents.tracing.calls import bad_weights
from learngames.agents.tracing.traced_role import TracedRole, Visit
from learngames.parameters import compiled_once
from learngames.player import Player
from learngames.simd.compiler import Executable
from learngames.simd.lanes import F64, I32
from learngames.simd.program import Program
from learngames.simd.tables import Table

ACT, LEARN, WEIGH, EVALUATE = range(4)
ROLE = "own"

_TASK = ctypes.PYFUNCTYPE(ctypes.c_int)


class CompiledRule:
    """The tasks of a policy object, traced at one lane. It serves rules of the same key.

    Unless it `plays`, it can only show weights and values.
    """

    def __init__(self, rule: Rule, player: Player, plays: bool) -> None:
        program = Program(width=1)
        learner = TracedRole(program, ROLE, rule, [player], lambda source: source)
        finished = Table(program, "finished", I32)
        if plays:
            _trace_play(learner, finished, rule.foresight > 0)
        with program.task(WEIGH):
            learner.write_weights("weights", finished.get(), program.first)
        with program.task(EVALUATE):
            self._values = learner.write_values("current values", finished.get())
        self.layout, self.executable = program.layout, Executable(program)

    def bound_to(self, learner: NDArray[Any]) -> Callable[[int, int, int], int]:
        """A quick way to run `(task, first, second)` on one record, which must outlive it."""
        function = _TASK(self.executable.address)
        # Without declared argument types, ctypes takes half the time that numba's dispatch does.
        return partial(function, ctypes.c_void_p(learner.ctypes.data), None, 1)

    def learners(self, count: int, rule: Rule, player: Player) -> NDArray[Any]:
        """Blank records for so many learners, with their parameters set."""
        records = self.layout.named(self.layout.blocks(count))
        self.layout.fill(records, (rule.for_player(player), player))
        return records

    def values(self, learners: NDArray[Any]) -> NDArray[Any]:
        """Each learner's values, with every row brought up to its last period."""
        self.executable.run(learners.view(np.uint32), EVALUATE)
        return learners[self._values]

    def weights(self, learners: NDArray[Any], upcoming: bool = False) -> NDArray[Any]:
        """Each learner's weights, at the temperature of its last period or of the upcoming one."""
        self.executable.run(learners.view(np.uint32), WEIGH, int(upcoming))
        return learners["weights"]


def _trace_play(learner: TracedRole, finished: Table, looks_ahead: bool) -> None:
    """ACT answers at the row `first`. LEARN credits the action `second` there."""
    program, row = learner.program, learner.program.first
    payoff, ahead = Table(program, "payoff", F64), Table(program, "next observation", I32)
    forgone = Table(program, "forgone", F64, 1, learner.player.actions)
    with program.task(ACT):
        learner.distrust(row)
        program.answer(learner.choose(0, row, finished.get() + 1).action)
    with program.task(LEARN):
        learner.distrust(row)
        visit = Visit(row, *learner.read(row, finished.get()), program.second)
        next_values = learner.read(ahead.get(), finished.get())[1] if looks_ahead else None
        learner.learn(
            visit, payoff.get(), finished.get() + 1, lambda: forgone.fetch(0), next_values
        )


def compile_rule(rule: Rule, player: Player, plays: bool = False) -> CompiledRule:
    rule = rule.for_player(player)
    key = CompiledRule, rule.key_for(player), player.shape, player.grid, plays
    return compiled_once(lambda: CompiledRule(rule, player, plays), key, rule)


def to_policy(weights: NDArray[Any], rule: Rule) -> NDArray[np.float64]:
    """Weights as probabilities, in float64."""
    weights = weights.astype(np.float64)
    totals = weights.sum(axis=-1, keepdims=True)
    if not (weights.min() >= 0 and totals.min() > 0 and np.isfinite(totals.max())):
        raise bad_weights(rule)
    return weights / totals
