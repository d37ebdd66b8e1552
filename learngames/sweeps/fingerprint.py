"""Notice that a model behaves differently from when its runs were stored."""

import math
from collections.abc import Iterator

import numpy as np

from learngames.results.store.description import (
    Absent,
    Classes,
    describe,
    digest,
    label,
    parts,
    plain,
    rebuild,
)
from learngames.results.store.manifest import Fingerprint
from learngames.runners.cell import Cell, Job
from learngames.runners.kernel.fusion import Fusion
from learngames.runners.options import Options
from learngames.runners.simulate import make_engine

_PERIODS = 200
_RUNS = range(2)
# Processors may round a sum of products differently; a changed model moves far more than this.
_TOLERANCE = 1e-10


def probe(cell: Cell, options: Options) -> Fingerprint:
    """Play a few periods with the kernel that the sweep will use, and sum up the outcome."""
    stops = options.periods is None
    brief = Options(
        periods=None if stops else _PERIODS, max_periods=_PERIODS, engine=options.engine
    )
    result = make_engine(cell, brief).run([Job(cell, _RUNS)])[0]
    arrays = result.columns | {f"policy_{role}": each for role, each in result.policies.items()}
    outcomes = {
        # Uneven weights, since a policy's plain sum is always the same.
        name: float(np.average(array.ravel(), weights=np.sqrt(np.arange(array.size) % 97 + 1)))
        for name, array in arrays.items()
        if array.dtype.kind in "biuf"
    }
    kinds = [type(part) for part in parts(cell.game, cell.agents).values()]
    built_in = all(kind.built_in() for kind in kinds)
    return Fingerprint(
        settings=plain(describe(cell.game, cell.agents)),
        versions={label(kind): getattr(kind, "version") for kind in kinds},  # noqa: B009
        outcomes={name: value for name, value in outcomes.items() if math.isfinite(value)},
        # Users do not raise versions, and their edit may show only late in a run.
        code=None if built_in else digest(Fusion(cell, 1, checks=False).program.text()),
    )


def probe_again(stored: Fingerprint, options: Options, classes: Classes) -> Fingerprint | None:
    """The same probe now, or None if this process lacks one of its classes."""
    game, agents = rebuild(stored.settings, classes)
    if any(isinstance(part, Absent) for part in (game, *agents.values())):
        return None
    settles = all(rule.settles for rule in agents.values())
    return probe(Cell(game, agents), options if settles else Options(periods=_PERIODS))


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
