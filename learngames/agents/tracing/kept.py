"""The tables that a rule keeps: their shapes, their first entries, and their rows in a trace."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from learngames.agents.rule import Rule, Uniforms
from learngames.agents.tracing.calls import ask, mistake
from learngames.agents.tracing.writing import (
    Move,
    flushed,
    for_any_index,
    others_change,
    plan_write,
)
from learngames.errors import unknown
from learngames.ops import Value, maximum
from learngames.player import Player
from learngames.simd.lanes import I32, Lanes, as_lanes
from learngames.simd.program import Program
from learngames.simd.rows import Row
from learngames.simd.tables import Table

LAST_ACTION = "last action"
"""The table of the action last played at each observation, which is -1 before the first."""


def table_shapes(rule: Rule, player: Player) -> dict[str, tuple[int, ...]]:
    """The shape of each table of floats that a learner keeps, beginning with its values."""
    shapes = {
        "per action": player.shape,
        "per row": (player.observations, 1),
        "per pair": (*player.shape, player.actions),
    }
    further = {name: shapes[kind] for name, kind in rule.keeps.items() if kind in shapes}
    return {"values": player.shape} | further


def first_tables(
    rule: Rule, player: Player, uniforms: Uniforms, runs: int
) -> dict[str, NDArray[Any]]:
    """What a learner keeps at the start of so many runs, as arrays (runs, rows, columns)."""
    rule = rule.for_player(player)
    shapes = table_shapes(rule, player)
    first = by_table(rule, "start", ask(rule, "start", nullcontext, player, uniforms))
    tables = {}
    for name, shape in shapes.items():
        try:
            table = np.broadcast_to(np.asarray_chkfinite(first.get(name, 0), float), (runs, *shape))
        except TypeError, ValueError:
            problem = f"it should return finite numbers that fit the shape {shape}"
            raise mistake(rule, "start", problem) from None
        tables[name] = table.reshape(runs, -1, shape[-1])
    if _keeps_last_action(rule):
        tables[LAST_ACTION] = np.full((runs, player.observations, 1), -1)
    return tables


def by_table(rule: Rule, method: str, result: Any) -> Mapping[str, Any]:
    """What `start` or `update` returned, by the name of the table."""
    if not isinstance(result, Mapping):
        return {"values": result}
    names = ["values", *(name for name, kind in rule.keeps.items() if kind != LAST_ACTION)]
    for name in result.keys() - names:
        raise mistake(rule, method, unknown("table", name, names))
    return result


def as_row(rule: Rule, method: str, result: Any, like: Row) -> Row:
    """What a rule's method returned, as a row."""
    if isinstance(result, Lanes | int | float):
        return Row(like.program, like.size, lambda _: result)
    if not isinstance(result, Row):
        raise mistake(rule, method, f"it should return a value for each action, not {result!r}")
    return result


class FurtherTables:
    """A role's tables beside its values, with their rows numbered as those are."""

    def __init__(self, role: str, rule: Rule, values: Table) -> None:
        self._program: Program = values.program
        self._rule, self._dtype, self._actions = rule, values.dtype, values.columns
        self._tables = {
            name: Table(
                self._program,
                f"{role} {name}",
                values.dtype,
                values.rows * (values.columns if kind == "per pair" else 1),
                1 if kind == "per row" else values.columns,
            )
            for name, kind in rule.keeps.items()
            if kind != LAST_ACTION
        }
        self._last = Table(self._program, f"{role} {LAST_ACTION}", I32, values.rows)

    def arguments(self, method: str, row: Value, action: Value = None) -> dict[str, Value]:
        """The tables that a method names. Of pairs it gets those of `action`, or of the last."""
        return {name: self._read(name, row, action) for name in self._named_by(method)}

    def placeholders(self, method: str, row: Row) -> dict[str, Value]:
        """`arguments` that read no table, made of the entries of `row`."""
        kinds = {"per row": row.at(0), LAST_ACTION: row > 0}
        return {name: kinds.get(self._rule.keeps[name], row) for name in self._named_by(method)}

    def plan_writes(
        self, row: Value, move: Move, given: Mapping[str, Value], updated: Mapping[str, Any]
    ) -> list[Callable[[], object]]:
        """Trace what `update` made of the tables `given`, and return what writes it."""
        writes: list[Callable[[], object]] = []
        for name in self._tables:
            old = given[name] if name in given else self._read(name, row, move.action)
            if (new := updated.get(name, old)) is old:
                continue
            if isinstance(old, Row):
                table, place = self._tables[name], self._place(name, row, move.action)
                new = as_row(self._rule, "update", new, old)
                writes.append(
                    plan_write(table, place, old, new, move, others_change(old, new), first=False)
                )
            elif isinstance(new, Lanes | int | float):
                writes.append(self._plan_number(self._tables[name], row, move, new))
            else:
                raise mistake(self._rule, "update", f"{name} should be one number, not {new!r}")
        if _keeps_last_action(self._rule):
            writes.append(self._plan_number(self._last, row, move, move.action))
        return writes

    def _plan_number(self, table: Table, row: Value, move: Move, new: Value) -> Callable[[], None]:
        number = as_lanes(self._program, new, table.dtype)
        number = move.if_reached(flushed(number), table, row)
        return lambda: table.set(number, row)

    def _named_by(self, method: str) -> list[str]:
        parameters = inspect.signature(getattr(self._rule, method)).parameters
        takes_all = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
        return [name for name in self._rule.keeps if takes_all or name in parameters]

    def _read(self, name: str, row: Value, action: Value) -> Value:
        kind = self._rule.keeps[name]
        if kind == LAST_ACTION:
            return for_any_index(Move(self._last.get(row), self._actions).played())
        if kind == "per row":
            return self._tables[name].get(row)
        return for_any_index(self._tables[name].fetch(self._place(name, row, action)))

    def _place(self, name: str, row: Value, action: Value) -> Value:
        if self._rule.keeps[name] != "per pair":
            return row
        return row * self._actions + (maximum(self._last.get(row), 0) if action is None else action)


def _keeps_last_action(rule: Rule) -> bool:
    return not {"per pair", LAST_ACTION}.isdisjoint(rule.keeps.values())
