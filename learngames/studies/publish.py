"""Save and print what a study or a sweep found."""

import re
from pathlib import Path

import pandas as pd

from learngames.plots.heatmap import plot_heatmap
from learngames.plots.overview import overview
from learngames.plots.style import new_figure
from learngames.results.export import write_table
from learngames.results.store.files import atomic
from learngames.results.store.manifest import STUDY, StudyRecord
from learngames.results.summary_table import Summary
from learngames.results.sweep import Sweep, check_finished, load
from learngames.studies.reproduce import find_study
from learngames.studies.study import Report
from learngames.terminal import print_table

_DOTS_PER_INCH = 200
_STEM_LENGTH = 60


def redraw(folder: Path) -> Report:
    """The report of the study in a folder, or else an overview of its sweep."""
    if (folder / STUDY).exists():
        record = StudyRecord.read(folder)
        check_finished(record, folder)
        study = find_study(record.study)
        folders = StudyRecord(study=study.name, experiments=list(study.files)).folders(folder)
        return study.report({stem: load(path) for stem, path in folders.items()})
    return Report(overview(load(folder)), {})


def heatmap_report(sweep: Sweep, metric: str, x: str | None = None, y: str | None = None) -> Report:
    """A report that holds one heat map."""
    figure, ax = new_figure(figsize=(5.2, 3.8))
    plot_heatmap(sweep, metric, x, y, ax)
    return Report({_stem(f"heatmap {metric}"): figure}, {})


def publish(report: Report, folder: Path) -> None:
    """Save the figures as PNG and PDF and the tables as CSV, and print the tables and notes."""
    _save(report, folder)  # first, since `| head` cuts printing short
    for title, table in report.tables.items():
        print_table(title, str(table) if isinstance(table, Summary) else _flat(table))
    for note in report.notes:
        print(note)
    if report.figures:
        print(f"Figures in {folder}, as PNG and PDF: {', '.join(report.figures)}")


def _flat(table: pd.DataFrame | Summary) -> pd.DataFrame:
    if isinstance(table, Summary):
        return table.table
    return table.reset_index(drop=not any(table.index.names))


def _stem(title: str) -> str:
    return re.sub(r"\W+", "-", title.lower())[:_STEM_LENGTH].strip("-")


def _save(report: Report, folder: Path) -> None:
    for title, table in report.tables.items():
        write_table(_flat(table), folder / f"{_stem(title)}.csv", overwrite=True)
    for stem, figure in report.figures.items():
        for ending in ("png", "pdf"):
            with atomic(folder / f"{stem}.{ending}") as draft:
                figure.savefig(draft, format=ending, dpi=_DOTS_PER_INCH)
