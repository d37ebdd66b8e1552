"""Many cells of a game, stored as they finish."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from learngames.errors import InputError, unknown
from learngames.games.core.game import Game
from learngames.results.sweep import Sweep
from learngames.sweeps.experiment import OPTIONS, Experiment, read_experiment
from learngames.sweeps.prepared import PreparedSweep
from learngames.sweeps.specification import Specification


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
    prepared = PreparedSweep(gather(game, agents, over, variants, **options))
    return prepared.run(Path(out).expanduser(), executor, progress)


def gather(
    game: Any, agents: Any = None, over: Any = None, variants: Any = None, **options: Any
) -> Experiment:
    """The experiment that the arguments of `sweep` ask for."""
    for name in options:
        if name not in OPTIONS:
            raise InputError(unknown("option", name, (*OPTIONS, "over", "variants", "executor")))
    if not isinstance(game, str | os.PathLike):
        base = Experiment(Specification.of(game, agents), {}, {}, {})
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
