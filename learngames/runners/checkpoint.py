"""All that runs carry from one period to the next, in a form that both engines can go on from.

A checkpoint maps names to arrays whose first axis is the runs. A role's tables, such as
"sender values" or "sender finished", have the axes (runs, members, rows, columns).
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from learngames.agents.rule import Rule
from learngames.games.core.game import Game
from learngames.runners.cell import Cell
from learngames.runners.stopping import ANCHOR_FIELDS, STEADY

type Checkpoint = dict[str, NDArray[Any]]

_HIDDEN = (" order", " streams", *ANCHOR_FIELDS)


def is_of_chance(name: str) -> bool:
    """Whether this part of a checkpoint is the environment's."""
    return name == "state" or name.startswith("chance ") or name.endswith(" order")


def is_shown(field: str) -> bool:
    """Whether a kernel's field can bear on the policies that are reported."""
    hidden = field.startswith(("parameter ", "chance ", "(sums) ")) or field.endswith(_HIDDEN)
    return not hidden and field not in ("due", "settled", STEADY)


def by_member(records: NDArray[Any], game: Game, role: str) -> Checkpoint:
    """Views of a role's tables in a kernel's records, under the names that an `Agent` gives."""
    longer = tuple(f"{other} " for other in game.roles if other.startswith(f"{role} "))
    return {
        field.removeprefix(f"{role} "): np.reshape(
            records[field], (len(records), game.members[role], -1, kind.shape[1]), copy=False
        )
        for field, (kind, *_) in (records.dtype.fields or {}).items()
        if field.startswith(f"{role} ") and not field.startswith(longer) and not is_of_chance(field)
    }


def checkpoint_of(records: NDArray[Any], cell: Cell) -> Checkpoint:
    """The checkpoint that a kernel's records hold."""
    names = [n for n in records.dtype.names or () if n in ("finished", STEADY) or is_of_chance(n)]
    checkpoint = {name: records[name].copy() for name in names}
    for role, rule in cell.rules.items():
        tables = by_member(records, cell.game, role)
        # Where the kernel keeps no clock for a member or a row, the run's own clock holds.
        shape = tables["values"].shape
        clocks = tables.setdefault(
            "finished", np.broadcast_to(records["finished"][:, None], (*shape[:2], 1, 1))
        )
        if type(rule).rest is not Rule.rest:
            tables.setdefault("updated", np.broadcast_to(clocks, (*shape[:3], 1)))
        checkpoint |= {f"{role} {name}": table.copy() for name, table in tables.items()}
    return checkpoint


def stack(runs: Sequence[Checkpoint]) -> Checkpoint:
    return {name: np.array([run[name] for run in runs]) for name in (runs[0] if runs else ())}
