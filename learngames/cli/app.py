"""The command line. Each command imports what it needs, so that ``--help`` is quick."""

import atexit
import gc
import io
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cyclopts import App, CycloptsError, Parameter

from learngames import __version__
from learngames.cli.equilibria import equilibria
from learngames.cli.stored import export, plot, summary
from learngames.errors import InputError

INTERRUPTED = 130

app = App(
    name="learngames",
    help="Learning agents in games.",
    version=__version__,
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)


@app.command(sort_key=0)
def reproduce(
    study: str | None = None,
    /,
    *,
    runs: int | None = None,
    out: Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> None:
    """Run a study, and save its figures and tables. With no study, list them.

    Parameters
    ----------
    study
        The study's name.
    runs
        Runs in each cell, in place of the study's own number.
    out
        The folder for the runs, figures and tables; by default results/STUDY.
    workers
        Threads; by default one a core.
    scheduler
        The address of a Dask scheduler, whose workers then do the work.
    """
    if study is None:
        from learngames.studies.study import all_studies

        studies = all_studies()
        for name, each in studies.items():
            print(f"{name:<{max(map(len, studies))}}  {each.summary}")
        return
    folder = out or Path("results", study)
    with _resumable():
        from learngames.studies.reproduce import reproduce

        report = reproduce(study, folder, **_given(runs=runs, workers=workers, executor=scheduler))
    from learngames.studies.publish import publish

    publish(report, folder)


@app.command(sort_key=1)
def run(
    experiment: Path,
    /,
    *,
    out: Path,
    runs: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> None:
    """Run the experiment in a TOML file, or what is left of it.

    Parameters
    ----------
    experiment
        The TOML file.
    out
        The folder for the runs.
    runs
        Runs in each cell, in place of the file's number.
    workers
        Threads; by default one a core.
    scheduler
        The address of a Dask scheduler, whose workers then do the work.
    """
    with _resumable():
        from learngames.sweeps.sweep import sweep

        options = _given(runs=runs, workers=workers, executor=scheduler)
        stored = sweep(experiment, out=out, **options)
    print(f"{len(stored):,} runs are in {out}")


app.command(summary, sort_key=2)
app.command(plot, sort_key=3)
app.command(export, sort_key=4)
app.command(equilibria, sort_key=5)
app.command(
    "learngames.cli.fit:fit_command",
    name="fit",
    help="Fit learning models to people's choices, and compare them.",
    sort_key=6,
)


def main(arguments: Sequence[str] | None = None) -> None:
    """A user's mistake or a failing disk gets one line, and no traceback."""
    atexit.register(gc.freeze)  # a last collection of numba's objects would hold up the exit
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a Windows pipe has no Greek letters
    try:
        app(arguments, print_error=False, exit_on_error=False)
    except (InputError, CycloptsError) as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(
            f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}"
        )
    except KeyboardInterrupt as interrupt:
        print("Stopped.", *interrupt.args, file=sys.stderr)
        sys.exit(INTERRUPTED)


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        raise KeyboardInterrupt("Finished runs are kept, and the same command resumes.") from None


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
