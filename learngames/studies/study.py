"""What a study is: experiments in TOML files, and a report on their results."""

import importlib
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from learngames.results.summary_table import Summary
    from learngames.results.sweep import Sweep

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Report:
    """Figures by file stem, tables by title, and notes to print below them."""

    figures: dict[str, Figure]
    tables: Mapping[str, pd.DataFrame | Summary]
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Study:
    """What `learngames reproduce` runs. A module in this folder lists its own in `STUDIES`.

    Attributes
    ----------
    experiments
        TOML files, relative to this folder: ``<name>.toml``, or all those in the folder ``<name>``.
    report
        Takes each experiment's sweep, by the stem of its file.
    """

    name: str
    summary: str
    experiments: tuple[str, ...]
    report: Callable[[dict[str, Sweep]], Report]

    @property
    def files(self) -> dict[str, Path]:
        """The experiments' files, by stem."""
        return {Path(name).stem: FOLDER / name for name in self.experiments}


def experiment_files(name: str) -> dict[str, Path]:
    """A study's `files`, found without importing it."""
    return {
        path.stem: path
        for path in sorted(FOLDER.rglob("*.toml"))
        if path.relative_to(FOLDER).with_suffix("").parts[0] == name
    }


def all_studies() -> dict[str, Study]:
    """The studies in this folder, by name."""
    modules = [
        importlib.import_module(f"{__package__}.{module.name}")
        for module in pkgutil.iter_modules([str(FOLDER)])
    ]
    studies = {study.name: study for module in modules for study in getattr(module, "STUDIES", ())}
    return dict(sorted(studies.items()))
