"""The policies and values that a checkpoint holds, as a policy object would show them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from learngames.agents.core.unchanging import Unchanging
from learngames.agents.tracing.compiled_rule import ROLE, compile_rule, to_policy
from learngames.games.core.prospects import Policies
from learngames.runners.cell import Cell
from learngames.runners.checkpoint import Checkpoint
from learngames.runners.expected import Expectations


class Readout:
    """With `greedy`, a learner's policy is to take its first action of highest value."""

    def __init__(self, cell: Cell, greedy: bool) -> None:
        self._game, self._greedy = cell.game, greedy
        # A best reply comes after the policy that it answers.
        self._rules = dict(sorted(cell.rules.items(), key=lambda each: each[1].replies()))
        self._compiled = {
            role: compile_rule(rule, cell.game.player(role)) for role, rule in self._rules.items()
        }
        self._expectations = {
            role: Expectations(cell.game, role)
            for role, rule in self._rules.items()
            if rule.replies()
        }

    def __call__(self, tables: Checkpoint) -> tuple[Policies, dict[str, NDArray[Any]]]:
        """Each with the axes (runs, members, observations, actions)."""
        outside = [role for role in self._game.roles if role not in self._rules]
        weights = {role: tables[f"{role} policy"] for role in outside}
        policies, values = dict(weights), {}
        for role, rule in self._rules.items():
            compiled, shape = self._compiled[role], tables[f"{role} values"].shape
            learners = compiled.learners(shape[0] * shape[1], rule, self._game.player(role))
            for field in compiled.layout.fields:
                if (kept := f"{role} {field.removeprefix(f'{ROLE} ')}") in tables:
                    learners[field] = tables[kept].reshape(learners[field].shape)
            if expectations := self._expectations.get(role):
                learners[f"{ROLE} values"] = expectations(weights[expectations.other][:, 0])
            values[role] = compiled.values(learners).reshape(shape).copy()
            weights[role] = compiled.weights(learners).reshape(shape)
            policies[role] = to_policy(weights[role], rule)
            if self._greedy and not isinstance(rule, Unchanging) and not expectations:
                best = values[role].argmax(axis=-1, keepdims=True)
                policies[role] = weights[role] = 1.0 * (best == np.arange(shape[-1]))
        roles = self._game.roles
        return {r: policies[r] for r in roles}, {r: values[r] for r in roles if r in values}
