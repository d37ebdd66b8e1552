"""Many cells of a game, stored as they finish."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from learngames.errors import InputError, unknown
from learngames.games.core.game import Game
from learngames.results.store.manifest import Keep
from learngames.results.sweep import Sweep
from learngames.runners.options import SimulateOptions
from learngames.signatures import spell_out_options
from learngames.sweeps.experiment import Experiment, read_experiment
from learngames.sweeps.prepared import PreparedSweep
from learngames.sweeps.specification import OPTIONS, Specification


@spell_out_options
def sweep(
    game: Game | str | os.PathLike[str],
    agents: Any = None,
    over: Mapping[str, Any] | None = None,
    *,
    out: str | os.PathLike[str],
    variants: Mapping[str, Mapping[str, Any]] | None = None,
    phases: Mapping[str, Mapping[str, Any]] | None = None,
    keep: Keep | None = None,
    executor: Any = None,
    progress: bool = True,
    **options: Unpack[SimulateOptions],
) -> Sweep:
    """Simulate every combination of some parameters' values, and store the runs in a folder.

    Only the runs that the folder lacks are computed, so the same call resumes a sweep that was
    cut short. A folder that holds a different experiment is refused. The options are those of
    `simulate`, and `runs` is for each cell.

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
    phases
        Named sets of changes that each take effect in the period under "from", as in
        ``{"shock": {"from": 1001, "game.bias": 0.2}}``. The learners carry on with what they have
        learnt, but for those under "newcomers" and "rewind" (see `simulate`). A key such as
        "phases.shock.game.bias" can be swept.
    keep
        What to store beside metrics, policies and the log: "values", or a whole "checkpoint", with
        which a stored cell can be the `start` of `simulate`.
    executor
        Where to compute, if not on this machine's threads: a `concurrent.futures.Executor`, a
        Dask client, or the address of a Dask scheduler.
    progress
        Whether to report on standard error.

    Examples
    --------
    >>> import tempfile, learngames as lg
    >>> with tempfile.TemporaryDirectory() as out:
    ...     over = {"game.bias": [0, 0.25]}
    ...     table = lg.sweep(lg.CheapTalk(), lg.SoftmaxQ(), over, runs=2, out=out).table
    >>> table["game.bias"].tolist()
    [0.0, 0.0, 0.25, 0.25]
    """
    kept = {} if keep is None else {"keep": keep}
    experiment = gather(game, agents, over, variants, phases, **kept, **options)
    return PreparedSweep(experiment).run(Path(out).expanduser(), executor, progress)


def gather(
    game: Any,
    agents: Any = None,
    over: Any = None,
    variants: Any = None,
    phases: Any = None,
    **options: Any,
) -> Experiment:
    """The experiment that the arguments of `sweep` ask for."""
    for name in options:
        if name in ("start", "newcomers", "rewind"):
            raise InputError(f"a sweep takes no {name}; to change its runs midway, give it phases")
        if name not in OPTIONS:
            raise InputError(unknown("option", name, (*OPTIONS, "over", "variants", "phases")))
    if not isinstance(game, str | os.PathLike):
        base = Experiment(Specification.of(game, agents), {}, {}, {}, {})
    elif agents is None:
        base = read_experiment(game)
    else:
        raise InputError("agents cannot be given together with a TOML file, which has its own")
    return replace(
        base,
        over=base.over if over is None else over,
        variants=base.variants if variants is None else variants,
        phases=base.phases if phases is None else phases,
        options=base.options | options,
    )
