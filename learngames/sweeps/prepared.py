"""An experiment that has passed every check, and its way into a folder."""

import platform
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import learngames
from learngames.errors import InputError
from learngames.results.store.description import digest, known_classes, parts, plain
from learngames.results.store.folder import Store, claim
from learngames.results.store.manifest import MANIFEST, Manifest
from learngames.results.sweep import Sweep, stored_cells
from learngames.runners.options import Options
from learngames.runners.simulate import count_workers, make_engine
from learngames.sweeps.experiment import Experiment
from learngames.sweeps.fingerprint import changes, probe, probe_again
from learngames.sweeps.packing import Packer
from learngames.sweeps.plan import Plan
from learngames.sweeps.progress import show_progress
from learngames.sweeps.workers import compute, open_workers
from learngames.terminal import say

_LIBRARIES = ("numpy", "numba", "llvmlite", "pyarrow")
_CHANGE_NO_RESULT = ("runs", "engine")
_DIFFERENCES_NAMED = 4


class PreparedSweep:
    """Checks every cell and compiles every form. Nothing is written until `run`."""

    def __init__(self, experiment: Experiment) -> None:
        settings = dict(experiment.options)
        self._threads = count_workers(settings.pop("workers", None))
        self._lanes = settings.pop("lanes", None)
        self._options = options = Options(**settings)
        self._plan = plan = Plan(experiment, options)
        if self._lanes is not None:
            make_engine(plan.cell(plan.forms[0].points[0]), options, self._lanes)  # checks them
        self._probes, self._last_probes = [], []
        kinds: set[Any] = set()
        for form in plan.forms:
            cell = plan.cell(form.points[0])
            kinds.update(map(type, parts(cell.game, cell.agents).values()))
            self._probes.append(probe(cell, options))
            # An edit to a user's untraced code, such as `start`, may leave the first cell alone.
            if self._probes[-1].code and len(form.points) > 1:
                self._last_probes.append(probe(plan.cell(form.points[-1]), options))
        self._classes = known_classes(kinds)

    def run(self, folder: Path, executor: Any = None, progress: bool = True) -> Sweep:
        """Compute the runs that the folder lacks."""
        plan, tell = self._plan, say if progress else lambda message: None
        threads = 1 if self._options.engine == "env" else self._threads  # it holds the GIL
        with open_workers(executor, threads) as workers, claim(folder, MANIFEST, tell):
            store = Store(folder.absolute(), self.record_for(folder))
            for path in store.damaged:
                tell(f"The piece {path.name} is damaged; its runs count as missing")
            store.prepare()
            expected = [None if workers.local else each for each in self._probes]
            packer = Packer(plan, store, self._lanes, expected)
            if packer and not workers.size():
                tell("Waiting for workers to join the scheduler")
            total = plan.request.size * plan.request.runs
            with show_progress(total - packer.missing, total, progress) as advance:
                compute(packer, workers, store, advance)
            store.manifest.finish()
            store.manifest.write(folder)
        return Sweep(folder, stored_cells(store, [plan.request]), self._classes)

    def record_for(self, folder: Path) -> Manifest:
        """The folder's record with this request in it. A different experiment is refused."""
        new = self._new_record()
        if not (folder / MANIFEST).exists():
            return new
        stored = Manifest.read(folder)
        if differences := stored.differences(new) or [*dict.fromkeys(self._changes(stored, new))]:
            raise InputError(
                f"out: {folder} holds a different experiment, so use another folder: "
                + "; ".join(differences[:_DIFFERENCES_NAMED])
            )
        stored.extend(new)
        return stored

    def _new_record(self) -> Manifest:
        settings = self._options.settings()
        options = plain({key: settings[key] for key in settings if key not in _CHANGE_NO_RESULT})
        models, probes = list(self._plan.models()), self._probes + self._last_probes
        versions = {"learngames": learngames.__version__, "python": platform.python_version()}
        return Manifest(
            id=digest([options, [each.model_dump() for each in (*models, *probes)]]),
            versions=[versions | {name: version(name) for name in _LIBRARIES}],
            options=options,
            requests=[self._plan.request],
            models=models,
            probes=probes,
        )

    def _changes(self, stored: Manifest, new: Manifest) -> Iterator[str]:
        fresh = {digest(each.settings): each for each in new.probes}
        for before in stored.probes:
            after = fresh.get(digest(before.settings))
            if after := after or probe_again(before, self._options, self._classes):
                yield from changes(before, after)
