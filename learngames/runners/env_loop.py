"""The reference engine: policy objects that play through the public PettingZoo API."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from learngames.results.result import Result
from learngames.runners.cell import Job
from learngames.runners.checkpoint import Checkpoint, stack
from learngames.runners.options import Options
from learngames.runners.plays import NO_MOVE, Log
from learngames.runners.report import Played, report
from learngames.runners.schedule import Schedule
from learngames.runners.session import Session
from learngames.runners.start import Start
from learngames.runners.watcher import Watcher


class EnvLoop:
    """Plays jobs one run at a time."""

    def __init__(self, options: Options) -> None:
        self._options = options

    def run(self, jobs: Sequence[Job], pause: Callable[[], None] = lambda: None) -> list[Result]:
        return [self._run(job, pause) for job in jobs]

    def _run(self, job: Job, pause: Callable[[], None]) -> Result:
        options = self._options
        start, schedule = Start(job, options), Schedule.of(job, options)
        watcher = schedule.stopping and Watcher(job.cell, schedule.stopping, options)
        shape = (*schedule.logged.shape, job.cell.game.matches, len(job.cell.choices))
        log = Log._make([*np.full((4, *shape), NO_MOVE, np.int32), np.zeros(shape)])
        finals, converged, snapshots = [], [], []
        for run, periods in enumerate(schedule.snapshots.tolist()):
            session = Session(job, options.seed, start, run)
            if watcher:
                watcher.start(session.agents, start, run)
            logged = {period: slot for slot, period in enumerate(schedule.logged[run].tolist())}
            wanted, kept, last = set(periods), {}, schedule.last[run]
            recorded = periods[: len(options.record)]
            while not (ended := bool(watcher and watcher.converged(session.period))):
                if session.period == last:
                    break
                if session.period in wanted:
                    kept[session.period] = session.tables(audited=session.period in recorded)
                pause()
                matches = session.play_round(watcher is not None or session.period + 1 in logged)
                if watcher:
                    watcher.count_round(matches)
                if session.period in logged:
                    _write(Log(*(part[run, logged[session.period]] for part in log)), matches)
            final = session.tables(audited=True)
            finals.append(final | session.chance() | (watcher.tables() if watcher else {}))
            snapshots += [kept.get(period, final) for period in recorded]
            snapshots += [_averaged(kept.get(p, final), final) for p in periods[len(recorded) :]]
            converged.append(ended)
        played = Played(
            stack(finals), stack(snapshots), np.array(converged), log if options.log else None
        )
        return report(job, options, schedule, played)


def _averaged(snapshot: Checkpoint, final: Checkpoint) -> Checkpoint:
    """In a time average a period counts with its own payoffs, if the run's are those earned."""
    return snapshot | {
        name: pair if np.isnan(pair[0, 0]) else snapshot[name][:, [1, 1]]
        for name, pair in final.items()
        if name.startswith("earned by ")
    }


def _write(log: Log, matches: list[Any]) -> None:
    for match, (members, moves, payoffs) in enumerate(matches):
        for place, (seat, observation, action) in enumerate(moves):
            entries = seat, members[seat], observation, action, payoffs[seat]
            for part, entry in zip(log, entries, strict=True):
                part[match, place] = entry
