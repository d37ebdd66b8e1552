"""Turn an engine's policies into a result."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from learngames.analysis.metrics import Columns, metrics
from learngames.games.core.prospects import Policies
from learngames.results.result import Result
from learngames.runners.cell import Job
from learngames.runners.options import Options


def report(
    job: Job,
    options: Options,
    periods: NDArray[Any],
    converged: NDArray[np.bool],
    final: Policies,
    snapshots: Policies,
) -> Result:
    """`snapshots` holds the policies at `options.snapshot_periods`, run after run."""
    game, runs = job.cell.game, np.arange(job.runs.start, job.runs.stop)
    columns: Columns = {"run": runs, "periods": periods.astype(np.int64), "converged": converged}
    columns |= metrics(game, final)
    curves: Columns = {}
    history = {}

    def at(chosen: Any, array: NDArray[Any]) -> NDArray[Any]:
        by_run = array.reshape(len(runs), -1, *array.shape[1:])
        return by_run.take(np.searchsorted(options.snapshot_periods, chosen), axis=1)

    scores = metrics(game, snapshots) if snapshots else {}
    if options.average_over:
        for name, score in scores.items():
            columns[f"mean_{name}"] = at(options.averaged_periods, score).mean(axis=1)
    if options.record:
        curves = {
            "run": runs.repeat(len(options.record)),
            "period": np.tile(options.record, len(runs)),
        }
        curves |= {name: at(options.record, score).ravel() for name, score in scores.items()}
        history = {role: at(options.record, _public(policy)) for role, policy in snapshots.items()}
    policies = {role: _public(policy) for role, policy in final.items()}
    return Result(game, job.cell.agents, columns, policies, curves, history)


def _public(policy: NDArray[np.float64]) -> NDArray[np.float64]:
    """Without the axis of members, if there is only one."""
    return policy[:, 0] if policy.shape[1] == 1 else policy
