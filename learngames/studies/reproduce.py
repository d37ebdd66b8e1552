"""Run a study into a folder."""

from pathlib import Path
from typing import Any

from learngames.errors import InputError, unknown
from learngames.results.store.folder import claim
from learngames.results.store.manifest import STUDY, StudyRecord
from learngames.results.sweep import Sweep
from learngames.studies.study import Report, Study, all_studies, experiment_files
from learngames.sweeps.prepared import PreparedSweep
from learngames.sweeps.sweep import gather
from learngames.terminal import say


def find_study(name: str) -> Study:
    studies = all_studies()
    if name not in studies:
        raise InputError(unknown("study", name, studies))
    return studies[name]


def reproduce(study: Study | str, folder: Path, **options: Any) -> Report:
    """Compute what the folder lacks. `options` are those of `sweep`."""
    if isinstance(study, str):
        # The studies' modules import Matplotlib and SciPy, which can wait until the runs are done.
        sweeps = _run(study, experiment_files(study) or find_study(study).files, folder, **options)
        study = find_study(study)
    else:
        sweeps = _run(study.name, study.files, folder, **options)
    return study.report({stem: sweeps[stem] for stem in study.files})


def _run(
    name: str,
    files: dict[str, Path],
    folder: Path,
    executor: Any = None,
    progress: bool = True,
    **options: Any,
) -> dict[str, Sweep]:
    if (folder / STUDY).exists() and (held := StudyRecord.read(folder).study) != name:
        raise InputError(f"out: {folder} holds the study {held}, so use another folder")
    record = StudyRecord(study=name, experiments=list(files), finished=False)
    folders = record.folders(folder)
    prepared_sweeps = {stem: PreparedSweep(gather(path, **options)) for stem, path in files.items()}
    if len(folders) != 1:
        for stem, prepared in prepared_sweeps.items():
            prepared.record_for(folders[stem])  # a refusal should come before any work
        with claim(folder, STUDY, say):
            record.write(folder)
    sweeps: dict[str, Sweep] = {}
    for stem, prepared in prepared_sweeps.items():
        if progress and len(folders) > 1:
            say(f"{stem} ({len(sweeps) + 1} of {len(folders)})")
        sweeps[stem] = prepared.run(folders[stem], executor, progress)
    record.finished = True
    record.write(folder)
    return sweeps
