"""Run a study into a folder, and save and print what it found."""

import json
import re
from pathlib import Path
from typing import Any

from learngames.errors import InputError, unknown
from learngames.results.export import write_table
from learngames.results.files import atomic, write_atomically
from learngames.results.store import STUDY, claim
from learngames.results.sweep import Sweep, load, read_study
from learngames.runners.sweep import sweep
from learngames.studies.study import Report, Study, all_studies
from learngames.terminal import print_table, say

_DOTS_PER_INCH = 200
_STEM_LENGTH = 60


def find_study(name: str) -> Study:
    studies = all_studies()
    if name not in studies:
        raise InputError(unknown("study", name, studies))
    return studies[name]


def reproduce(study: Study, folder: Path, **options: Any) -> Report:
    """Compute what the folder lacks. `options` are those of `sweep`."""
    if (folder / STUDY).exists() and (held := read_study(folder)[0]) != study.name:
        raise InputError(f"out: {folder} holds the study {held}, not {study.name}; use another")
    record = json.dumps({"study": study.name, "experiments": list(study.files)}).encode()
    folders = _folders(study, folder)
    if len(folders) != 1:
        with claim(folder, STUDY, say):
            write_atomically(folder / STUDY, record)
    sweeps: dict[str, Sweep] = {}
    for stem, path in study.files.items():
        if len(folders) > 1:
            say(f"{stem} ({len(sweeps) + 1} of {len(folders)})")
        sweeps[stem] = sweep(path, out=folders[stem], **options)
    write_atomically(folder / STUDY, record)
    return study.report(sweeps)


def redraw(folder: Path) -> Report:
    """The report of the study in a folder, or else an overview of its sweep."""
    if (folder / STUDY).exists():
        study = find_study(read_study(folder)[0])
        return study.report({stem: load(path) for stem, path in _folders(study, folder).items()})
    stored = load(folder)
    from learngames.plots.overview import overview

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


def _folders(study: Study, folder: Path) -> dict[str, Path]:
    return {stem: folder if len(study.files) == 1 else folder / stem for stem in study.files}
