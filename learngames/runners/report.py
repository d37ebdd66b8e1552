"""Turn what an engine played into a result."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from learngames.analysis.metrics import Columns, metrics
from learngames.games.core.prospects import Policies
from learngames.results.result import Result
from learngames.runners.cell import Job
from learngames.runners.checkpoint import Checkpoint
from learngames.runners.options import AVERAGED_PERIODS, SCORED_BYTES, Options
from learngames.runners.plays import Log, tidy
from learngames.runners.readout import Readout
from learngames.runners.schedule import BLOCK, Schedule


class Played(NamedTuple):
    """`snapshots` has an entry for each of `Schedule.snapshots`, run after run."""

    final: Checkpoint
    snapshots: Checkpoint
    converged: NDArray[np.bool]
    log: Log | None


def report(job: Job, options: Options, schedule: Schedule, played: Played) -> Result:
    game, runs = job.cell.game, np.arange(job.runs.start, job.runs.stop)
    readout = Readout(job.cell, greedy=options.watched(job.cell.game) == "greedy")

    def scores(tables: Checkpoint) -> tuple[Columns, Policies, Policies]:
        policies, values = readout(tables)
        if game.state_count == 1:
            return _as_earned(metrics(game, policies), tables), policies, values
        states = tables["state"].ravel().astype(np.int64)
        discounts = {role: agent.foresight for role, agent in job.cell.agents.items()}
        columns = {"state": states} | metrics(game, policies, states, discounts)
        return _as_earned(columns, tables), policies, values

    def in_snapshots(slots: NDArray[Any]) -> Checkpoint:
        return {name: table[slots] for name, table in played.snapshots.items()}

    final, policies, values = scores(played.final)
    periods = played.final["finished"].ravel().astype(np.int64)
    columns: Columns = {"run": runs, "periods": periods, "converged": played.converged} | final
    slots = np.arange(schedule.snapshots.size).reshape(len(runs), -1)
    recorded, averaged = np.split(slots, [len(options.record)], axis=1)
    if options.average_over:
        pieces = -(-averaged.size * job.cell.bytes_to_score // SCORED_BYTES)
        parts = np.array_split(averaged.ravel(), min(pieces, averaged.size))
        columns |= _time_averages([scores(in_snapshots(p))[0] for p in parts], len(runs), options)
    curves: Columns = {}
    histories: list[Policies] = [{}, {}]
    if options.record:
        curves, *histories = scores(in_snapshots(recorded.ravel()))
        keys = {"run": runs.repeat(len(options.record)), "period": schedule.recorded.ravel()}
        curves = keys | curves
    return Result(
        game,
        job.cell.agents,
        columns,
        _public(policies, runs.shape),
        curves,
        history=_public(histories[0], recorded.shape),
        values=_public(values, runs.shape),
        value_history=_public(histories[1], recorded.shape),
        play_columns=tidy(game, job.runs, schedule.logged, played.log) if played.log else {},
        checkpoint=played.final,
        options=_in_force(options, schedule, job),
    )


def _as_earned(columns: Columns, tables: Checkpoint) -> Columns:
    """Where an outside agent did not keep to its policy, the payoffs are those really earned."""
    for name, table in tables.items():
        if (column := name.replace("earned by ", "payoff_")) != name and column in columns:
            earned = table[:, 0, 0]
            columns[column] = np.where(np.isnan(earned), columns[column], earned)
    return columns


def _time_averages(parts: list[Columns], runs: int, options: Options) -> Columns:
    by_run = {
        name: np.concatenate([part[name] for part in parts]).reshape(runs, -1)
        for name in parts[0]
        if name != "state"
    }
    columns = {f"mean_{name}": samples.mean(axis=1) for name, samples in by_run.items()}
    if options.average_over > AVERAGED_PERIODS:
        for name, samples in by_run.items():
            blocks = samples.reshape(runs, -1, BLOCK).mean(axis=2)
            columns[f"error_{name}"] = blocks.std(axis=1, ddof=1) / np.sqrt(blocks.shape[1])
    return columns


def _public(tables: Policies, first_axes: tuple[int, ...]) -> Policies:
    """Without the axis of members, if there is only one."""
    return {
        role: table.reshape(*first_axes, *table.shape[1 + (table.shape[1] == 1) :])
        for role, table in tables.items()
    }


def _in_force(options: Options, schedule: Schedule, job: Job) -> dict[str, Any]:
    names = ("seed", "periods", "average_over", "tolerance", "check_every")
    in_force = {name: getattr(options, name) for name in names}
    stopping = schedule.stopping
    return in_force | {
        "stop": options.watched(job.cell.game),
        "window": stopping and stopping.window,
        "max_periods": stopping and (options.max_periods or stopping.default_cap),
    }
