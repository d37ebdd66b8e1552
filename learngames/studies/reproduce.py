"""Run a study into a folder, and save and print what it found."""

import re
from pathlib import Path
from typing import Any

from learngames.errors import InputError, unknown
from learngames.results.export import write_table
from learngames.results.files import atomic
from learngames.results.manifest import STUDY, StudyRecord
from learngames.results.store import claim
from learngames.results.sweep import Sweep, check_finished, load
from learngames.runners.proposal import Proposal
from learngames.runners.sweep import gather
from learngames.studies.study import Report, Study, all_studies
from learngames.terminal import print_table, say

_DOTS_PER_INCH = 200
_STEM_LENGTH = 60


def find_study(name: str) -> Study:
    studies = all_studies()
    if name not in studies:
        raise InputError(unknown("study", name, studies))
    return studies[name]


def reproduce(study: Study, folder: Path, executor: Any = None, **options: Any) -> Report:
    """Compute what the folder lacks. `options` are those of `sweep`."""
    if (folder / STUDY).exists() and (held := StudyRecord.read(folder).study) != study.name:
        raise InputError(f"out: {folder} holds the study {held}, so use another folder")
    record = StudyRecord(study=study.name, experiments=list(study.files), finished=False)
    folders = record.folders(folder)
    proposals = {stem: Proposal(gather(path, **options)) for stem, path in study.files.items()}
    if len(folders) != 1:
        for stem, proposal in proposals.items():
            proposal.record_for(folders[stem])  # a refusal should come before any work
        with claim(folder, STUDY, say):
            record.write(folder)
    sweeps: dict[str, Sweep] = {}
    for stem, proposal in proposals.items():
        if len(folders) > 1:
            say(f"{stem} ({len(sweeps) + 1} of {len(folders)})")
        sweeps[stem] = proposal.run(folders[stem], executor)
    record.finished = True
    record.write(folder)
    return study.report(sweeps)


def redraw(folder: Path) -> Report:
    """The report of the study in a folder, or else an overview of its sweep."""
    if (folder / STUDY).exists():
        record = StudyRecord.read(folder)
        check_finished(record, folder)
        sweeps = {stem: load(path) for stem, path in record.folders(folder).items()}
        return find_study(record.study).report(sweeps)
    stored = load(folder)
    from learngames.plots.overview import overview  # Matplotlib is slow to import

    return Report(overview(stored), {})


def publish(report: Report, folder: Path) -> None:
    """Save the figures as PNG and PDF and the tables as CSV, and print the tables and notes."""
    for title, frame in report.tables.items():
        table = frame.reset_index(drop=not any(frame.index.names))
        stem = re.sub(r"\W+", "-", title.lower())[:_STEM_LENGTH].strip("-")
        write_table(table, folder / f"{stem}.csv", overwrite=True)
        print_table(title, table)
    for note in report.notes:
        print(note)
    for stem, figure in report.figures.items():
        for ending in ("png", "pdf"):
            with atomic(folder / f"{stem}.{ending}") as draft:
                figure.savefig(draft, format=ending, dpi=_DOTS_PER_INCH)
    if report.figures:
        print(f"Figures in {folder}, as PNG and PDF: {', '.join(report.figures)}")
