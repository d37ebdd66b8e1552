"""Many cells of a game, stored as they finish."""

import os
import platform
from collections.abc import Mapping
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import learngames
from learngames.errors import InputError, unknown
from learngames.games.base import Game
from learngames.results.description import Classes, digest, known_classes, parts, plain
from learngames.results.manifest import MANIFEST, Manifest
from learngames.results.store import Store, claim
from learngames.results.sweep import Sweep, stored_cells
from learngames.runners.experiment import OPTIONS, Experiment, read_experiment
from learngames.runners.options import Options
from learngames.runners.packing import Packer
from learngames.runners.plan import Plan
from learngames.runners.probe import changes, probe, probe_again
from learngames.runners.progress import show_progress
from learngames.runners.recipe import Recipe
from learngames.runners.simulate import count_workers, make_engine
from learngames.runners.workers import compute, hire
from learngames.terminal import say

_LIBRARIES = ("numpy", "numba", "llvmlite", "pyarrow")
_DIFFERENCES_NAMED = 4


def sweep(
    game: Game | str | os.PathLike[str],
    agents: Any = None,
    over: Mapping[str, Any] | None = None,
    *,
    out: str | os.PathLike[str],
    variants: Mapping[str, Mapping[str, Any]] | None = None,
    executor: Any = None,
    progress: bool = True,
    **options: Any,
) -> Sweep:
    """Simulate every combination of some parameters' values, and store the runs in a folder.

    Only the runs that the folder lacks are computed, so the same call resumes a sweep that was
    cut short. A folder that holds a different experiment is refused.

    Parameters
    ----------
    game, agents
        As for `simulate`. Or give only the path of a TOML file, which other arguments override.
    over
        For keys such as "game.bias", "agents.decay" and "agents.sender.rule": a list of values,
        or a mapping with "start", "stop" (which is included) and "step".
    out
        The folder.
    variants
        Named sets of changes under such keys. Each is crossed with `over`.
    executor
        Where to compute, if not on this machine's threads: a `concurrent.futures.Executor`, a
        Dask client, or the address of a Dask scheduler.
    progress
        Whether to report on standard error.
    **options
        Those of `simulate`, such as `runs` (for each cell), `seed`, `periods` and `workers`.

    Examples
    --------
    >>> import tempfile, learngames as lg
    >>> with tempfile.TemporaryDirectory() as out:
    ...     over = {"game.bias": [0, 0.25]}
    ...     table = lg.sweep(lg.CheapTalk(), lg.SoftmaxQ(), over, runs=2, out=out).table
    >>> table["game.bias"].tolist()
    [0.0, 0.0, 0.25, 0.25]
    """
    experiment = _gather(game, agents, over, variants, options)
    settings = dict(experiment.options)
    threads, lanes = count_workers(settings.pop("workers", None)), settings.pop("lanes", None)
    plan, folder = Plan(experiment, Options(**settings)), Path(out).expanduser()
    manifest, classes = _describe(plan)
    if lanes is not None:
        make_engine(plan.cell(plan.forms[0].points[0]), plan.options, lanes)  # which checks them
    tell = say if progress else lambda message: None
    with (
        hire(executor, 1 if plan.options.engine == "env" else threads) as workers,
        claim(folder, MANIFEST, tell),
    ):
        probes = [None if workers.local else each for each in manifest.probes]
        store = Store(folder.absolute(), _join(folder, manifest, plan.options, classes))
        for path in store.damaged:
            tell(f"The piece {path.name} is damaged, and is set aside")
        store.prepare()
        packer, total = Packer(plan, store, lanes, probes), plan.request.size * plan.options.runs
        if packer and not workers.size():
            tell("Waiting for workers to join the scheduler")
        with show_progress(total - packer.missing, total, progress) as advance:
            compute(packer, workers, store, advance)
        store.manifest.finish()
        store.manifest.write(folder)
    return Sweep(folder, stored_cells(store, [plan.request]), classes)


def _gather(game: Any, agents: Any, over: Any, variants: Any, options: Any) -> Experiment:
    for name in options:
        if name not in OPTIONS:
            raise InputError(unknown("option", name, (*OPTIONS, "over", "variants", "executor")))
    if not isinstance(game, str | os.PathLike):
        base = Experiment(Recipe.of(game, agents), {}, {}, {})
    elif agents is None:
        base = read_experiment(game)
    else:
        raise InputError("agents cannot be given together with a TOML file, which has its own")
    return replace(
        base,
        over=base.over if over is None else over,
        variants=base.variants if variants is None else variants,
        options=base.options | options,
    )


def _describe(plan: Plan) -> tuple[Manifest, Classes]:
    """The record of a new store for this plan, and the classes that it may name."""
    models, probes = list(plan.models()), []
    kinds: list[Any] = []
    for form in plan.forms:
        cell = plan.cell(form.points[0])
        probes.append(probe(cell, plan.options))
        kinds += map(type, parts(cell.game, cell.agents).values())
    # Neither the number of runs nor the engine changes any run's result.
    options = plain(
        {k: v for k, v in plan.options.settings().items() if k not in ("runs", "engine")}
    )
    versions = {"learngames": learngames.__version__, "python": platform.python_version()}
    manifest = Manifest(
        id=digest([options, [each.model_dump() for each in (*models, *probes)]]),
        versions=[versions | {name: version(name) for name in _LIBRARIES}],
        options=options,
        requests=[plan.request],
        models=models,
        probes=probes,
    )
    return manifest, known_classes(kinds)


def _join(folder: Path, new: Manifest, options: Options, classes: Classes) -> Manifest:
    """The folder's record with the new request in it, unless the experiments differ."""
    if not (folder / MANIFEST).exists():
        return new
    stored = Manifest.read(folder)
    differences = stored.differences(new)
    fresh = {digest(each.settings): each for each in new.probes}
    for before in stored.probes:
        if differences:
            break
        after = fresh.pop(digest(before.settings), None) or probe_again(before, options, classes)
        differences += changes(before, after or before)
    if differences:
        raise InputError(
            f"out: {folder} holds a different experiment, so use another folder: "
            + "; ".join(differences[:_DIFFERENCES_NAMED])
        )
    stored.extend(new.model_copy(update={"probes": list(fresh.values())}))
    return stored
