"""Notice that a model behaves differently from when its runs were stored."""

import hashlib
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from learngames.results.store.description import classes_of, describe, digest, label, plain
from learngames.results.store.manifest import Fingerprint
from learngames.runners.cell import Cell
from learngames.runners.kernel.fusion import Fusion, Variant
from learngames.sweeps.phases import CheckedCell, PhasedEngine, in_force

_PERIODS = 200
_RUNS = range(2)
# Processors may round a sum of products differently; a changed model moves far more than this.
_TOLERANCE = 1e-10


def take_fingerprint(cell: CheckedCell) -> Fingerprint:
    """Play a few periods of each phase with the sweep's own kernels, and sum up the outcome."""
    brief = [
        phase._replace(
            options=phase.options.replace(
                periods=None if phase.options.periods is None else _PERIODS,
                max_periods=_PERIODS * len(cell),
                log=[_PERIODS * place + 1] if phase.options.log else [],
                record=[],
                average_over=None,
            )
        )
        for place, phase in enumerate(cell)
    ]
    (result,) = PhasedEngine(brief).run([(brief, _RUNS)])
    arrays = result.columns | {f"policy_{role}": each for role, each in result.policies.items()}
    outcomes = {
        name: float(np.average(array.ravel(), weights=_uneven(array.size)))
        for name, array in arrays.items()
        if array.dtype.kind in "biuf"
    }
    asked = [phase.asked for phase in cell]
    kinds: list[Any] = classes_of(asked)
    # Users do not raise versions, and their edit may show only late in a run.
    edited = not all(kind.built_in() for kind in kinds)
    code = [Fusion(phase.cell, Variant(1)).program.text() for phase in cell if edited]
    return Fingerprint(
        settings=plain(describe(asked)),
        in_force=in_force(cell),
        versions={label(kind): kind.version for kind in kinds},
        outcomes={name: value for name, value in outcomes.items() if math.isfinite(value)},
        code=digest(code) if edited else None,
    )


def digest_inputs(cell: CheckedCell) -> str:
    """What a cell's classes work out in plain Python, which a kernel's code does not show."""
    schedules = [rule.decay_rate for phase in cell for rule in phase.cell.agents.values()]
    scripts = [repr(phase.cell.game.script.key) for phase in cell]
    summed = hashlib.sha256(digest([in_force(cell), schedules, scripts]).encode())
    for phase in cell:
        for array in map(np.asarray, _inputs(phase.cell)):
            summed.update(repr(array.shape).encode() + array.astype(np.float64).tobytes())
    return summed.hexdigest()[:16]


def changes(before: Fingerprint, after: Fingerprint) -> Iterator[str]:
    for name, version in before.versions.items():
        if after.versions.get(name) != version:
            yield f"{name} had version {version} and now has version {after.versions.get(name)}"
    model = " with ".join(before.versions)
    if before.code != after.code:
        yield f"the code of {model} has changed, or the code that learngames makes of it"
    moved = [
        name
        for name in before.outcomes | after.outcomes
        if not math.isclose(
            before.outcomes.get(name, math.nan),
            after.outcomes.get(name, math.nan),
            rel_tol=_TOLERANCE,
            abs_tol=_TOLERANCE,
        )
    ]
    if moved:
        yield f"the behaviour of {model} has changed (a short test run gives another {moved[0]})"


def _inputs(cell: Cell) -> Iterator[Any]:
    game = cell.game
    yield game.script.recording.floats
    yield from game.script.recording.tables
    yield from game.lotteries.values()
    policies = {}
    for role, rule in cell.agents.items():
        shape = 1, *game.player(role).shape
        uneven = _uneven(math.prod(shape)).reshape(shape) / 10  # in place of random numbers
        for player in game.players[role]:
            first = rule.start(player, uneven.copy)
            yield from first.values() if isinstance(first, Mapping) else [first]
        # With a state, a game measures the play of one round.
        rows = uneven if game.state_count == 1 else uneven[:, :1]
        policy = rows / rows.sum(axis=-1, keepdims=True)
        policies[role] = policy[:, None].repeat(game.members[role], axis=1)
    measures = game.stage_game.measures(policies) | game.stage_game.state_measures(
        np.arange(game.own_states)
    )
    # Rounded, since these are sums that processors may add up in another order.
    for column in map(np.asarray, measures.values()):
        if column.dtype.kind in "biuf":
            yield column.astype(np.float32).astype(np.float64).round(12) + 0.0


def _uneven(size: int) -> NDArray[np.float64]:
    """Weights from 1 to 10. With even ones a policy's sum would always be the same."""
    return np.sqrt(np.arange(size) % 97 + 1)
