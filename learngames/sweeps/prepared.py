"""An experiment that has passed every check, and its way into a folder."""

import platform
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any, get_args

from learngames import __version__
from learngames.errors import InputError
from learngames.parameters import Parameters
from learngames.results.store.cells import stored_cells
from learngames.results.store.description import (
    Absent,
    Classes,
    Settings,
    by_label,
    classes_of,
    digest,
    named_classes,
    plain,
    rebuild,
)
from learngames.results.store.folder import Store, claim
from learngames.results.store.manifest import MANIFEST, Keep, Manifest
from learngames.results.sweep import Sweep
from learngames.runners.options import Options, check_lanes, count_workers
from learngames.sweeps.experiment import Experiment
from learngames.sweeps.fingerprint import changes, digest_inputs, take_fingerprint
from learngames.sweeps.packing import Packer
from learngames.sweeps.phases import CheckedCell, kernels_of
from learngames.sweeps.plan import Plan
from learngames.sweeps.progress import show_progress
from learngames.sweeps.workers import compute, open_workers
from learngames.terminal import say

_LIBRARIES = ("numpy", "numba", "llvmlite", "pyarrow")
_CHANGE_NO_RESULT = ("runs", "engine")
_DIFFERENCES_NAMED = 4


class PreparedSweep:
    """Checks every cell and compiles every kernel. Nothing is written until `run`."""

    def __init__(self, experiment: Experiment) -> None:
        settings = dict(experiment.options)
        self._threads = count_workers(settings.pop("workers", None))
        self._lanes = check_lanes(settings.pop("lanes", None))
        self._keep = settings.pop("keep", None)
        if self._keep not in (None, *get_args(Keep.__value__)):
            raise InputError(
                'keep should be "values", or "checkpoint", which includes the values '
                f"(got {self._keep!r})"
            )
        self._plan = plan = Plan(experiment, Options(**settings))
        self._fingerprints, kinds = {}, set()
        for group in plan.groups:
            cell = plan.cell(group.points[0])
            kinds.update(classes_of(phase.asked for phase in cell))
            self._fingerprints[kernels_of(cell)] = take_fingerprint(cell)
        self._own_classes = _tell_apart([kind for kind in kinds if not kind.built_in()])

    def run(self, folder: Path, executor: Any = None, progress: bool = True) -> Sweep:
        """Compute the runs that the folder lacks."""
        plan, tell = self._plan, say if progress else lambda message: None
        threads = 1 if plan.options.engine == "env" else self._threads  # it holds the GIL
        with open_workers(executor, threads) as workers, claim(folder, MANIFEST, tell):
            store = Store(folder.absolute(), self.record_for(folder))
            for path in store.damaged:
                tell(f"The piece {path.name} is damaged; its runs count as missing")
            store.prepare()
            expected = [None if workers.local else each for each in self._fingerprints.values()]
            packer = Packer(plan, store, self._lanes, expected)
            if packer and not workers.size():
                tell("Waiting for workers to join the scheduler")
            total = plan.request.size * plan.request.runs
            with show_progress(total - packer.missing, total, progress) as advance:
                compute(packer, workers, store, advance)
            store.manifest.finish()
            store.manifest.write(folder)
        return Sweep(folder, stored_cells(store, [plan.request]), self._own_classes)

    def record_for(self, folder: Path) -> Manifest:
        """The folder's record with this request in it. A different experiment is refused."""
        new = self._new_record()
        if not (folder / MANIFEST).exists():
            return new
        stored = Manifest.read(folder)
        _refuse(folder, stored.differences(new))
        classes = stored.recognised(named_classes() | self._own_classes)
        fresh = {digest(each.settings): key for key, each in self._fingerprints.items()}
        covered = set()
        for before in stored.fingerprints:
            if key := fresh.get(digest(before.settings)):
                after = self._fingerprints[key]
            elif cell := self._rebuild(before.settings, classes):  # which is not asked for again
                key, after = kernels_of(cell), take_fingerprint(cell)
            else:
                continue
            _refuse(folder, list(changes(before, after)))
            covered.add(key)
        _refuse(folder, list(self._changed_inputs(stored, classes)))
        new.fingerprints = [each for key, each in self._fingerprints.items() if key not in covered]
        stored.extend(new)
        return stored

    def _new_record(self) -> Manifest:
        settings = self._plan.options.settings()
        options = plain({key: settings[key] for key in settings if key not in _CHANGE_NO_RESULT})
        models = list(self._plan.models())
        fingerprints = list(self._fingerprints.values())
        identity = [each.model_dump() for each in (*models, *fingerprints)]
        versions = {"learngames": __version__, "python": platform.python_version()}
        return Manifest(
            id=digest([options, self._keep, identity, self._plan.inputs]),
            versions=[versions | {name: version(name) for name in _LIBRARIES}],
            options=options,
            keep=self._keep,
            requests=[self._plan.request],
            models=models,
            own_classes=sorted(name for _, name in self._own_classes),
            fingerprints=fingerprints,
            inputs=self._plan.inputs,
        )

    def _changed_inputs(self, stored: Manifest, classes: Classes) -> Iterator[str]:
        requests = [*stored.requests, self._plan.request] if stored.inputs else []
        for key, swept in {digest(v): v for each in requests for v in each.cells()}.items():
            if key not in stored.inputs:
                continue
            now = self._plan.inputs.get(key)
            if not now and (cell := self._rebuild(stored.settings_of(swept), classes)):
                now = digest_inputs(cell)
            if now and now != stored.inputs[key]:
                yield (
                    f"the payoffs, measures, defaults or first values of "
                    f"{' or '.join(stored.own_classes)} have changed"
                    + (f" in the cell {swept}" if swept else "")
                )
                return

    def _rebuild(self, settings: Settings, classes: Classes) -> CheckedCell | None:
        """A stored cell, or None if this process lacks one of its classes."""
        phases = rebuild(settings, classes)
        if any(isinstance(part, Absent) for phase in phases for part in phase.parts.values()):
            return None
        return self._plan.timetable.check(phases)


def _refuse(folder: Path, differences: list[str]) -> None:
    if differences:
        raise InputError(
            f"out: {folder} holds a different experiment, so use another folder: "
            + "; ".join(differences[:_DIFFERENCES_NAMED])
        )


def _tell_apart(kinds: list[type[Parameters]]) -> Classes:
    classes = by_label(kinds)
    for twin in set(kinds) - set(classes.values()):
        raise InputError(
            f"two of your classes go by the name of {twin.__name__}; give each its own `name`"
        )
    return classes
