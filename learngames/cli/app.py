"""The command line. Each command imports what it needs, so that ``--help`` is quick."""

import atexit
import gc
import io
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, CycloptsError, Parameter

from learngames import __version__
from learngames.errors import InputError

INTERRUPTED = 130

app = App(
    name="learngames",
    help="Learning agents in cheap-talk and bargaining games.",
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
    from learngames.studies import reproduce as studio

    folder = out or Path("results", study)
    options = _given(runs=runs, workers=workers, executor=scheduler)
    report = studio.reproduce(study, folder, **options)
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
    from learngames.sweeps.sweep import sweep

    stored = sweep(experiment, out=out, **_given(runs=runs, workers=workers, executor=scheduler))
    print(f"{len(stored):,} runs are in {out}")


@app.command(sort_key=2)
def plot(folder: Path, /) -> None:
    """Draw a stored study's figures again, or an overview of a stored sweep.

    Parameters
    ----------
    folder
        The folder of the runs. The figures are saved in it.
    """
    from learngames.studies.publish import publish, redraw

    publish(redraw(folder), folder)


@app.command(sort_key=3)
def export(folder: Path, file: Path, /, *, curves: bool = False, overwrite: bool = False) -> None:
    """Write a stored sweep's table as CSV, Stata or Parquet.

    Parameters
    ----------
    folder
        The folder of the runs.
    file
        The file to write, ending in .csv, .dta or .parquet.
    curves
        Write the learning curves, with a row for each run and recorded period.
    overwrite
        Replace the file if it exists.
    """
    from learngames.results.export import check_target, write_table
    from learngames.results.sweep import load

    check_target(file, overwrite)
    table = load(folder).arrow(curves)
    if not table.num_rows:
        raise InputError(f"{folder} has no curves, since its experiment does not set record")
    write_table(table, file, overwrite)
    print(f"{table.num_rows:,} rows are in {file}")


@app.command(sort_key=4)
def equilibria(
    *,
    bias: float = 0.1,
    n_states: int = 6,
    n_messages: int | None = None,
    n_actions: int | None = None,
    loss: str = "quadratic",
    prior: Annotated[list[str] | None, Parameter(consume_multiple=True)] = None,
    noise: float = 0.0,
) -> None:
    """Print the partitional equilibria of a cheap-talk game.

    Parameters
    ----------
    bias
        How far the sender's ideal action lies above the state.
    n_states
        The number of states.
    n_messages
        The number of messages; by default one a state.
    n_actions
        The number of actions; by default twice the states, less one.
    loss
        quadratic, absolute or fourth.
    prior
        uniform (the default), increasing, decreasing, or a weight for each state: 1,2,1.
    noise
        The chance that a message is garbled. Partitions define equilibria only at 0.
    """
    from learngames.analysis.signalling.equilibria_table import equilibria_report
    from learngames.games.cheap_talk import CheapTalk
    from learngames.terminal import print_table

    words = " ".join(prior or ["uniform"]).replace(",", " ").split()
    sizes = _given(n_states=n_states, n_messages=n_messages, n_actions=n_actions)
    weights = words[0] if len(words) == 1 else words
    table, note = equilibria_report(
        CheapTalk(**sizes, **_given(bias=bias, loss=loss, prior=weights, noise=noise))
    )
    print_table(f"Partitional equilibria at bias {bias:g}", table)
    print(note)


app.command(
    "learngames.cli.fit:fit_command",
    name="fit",
    help="Fit learning models to people's choices, and compare them.",
    sort_key=5,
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
    except KeyboardInterrupt:
        resumes = {"run", "reproduce"} & {*(arguments or sys.argv[1:])[:1]}
        advice = " Finished runs are kept, and the same command resumes." if resumes else ""
        print(f"Stopped.{advice}", file=sys.stderr)
        sys.exit(INTERRUPTED)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
