"""The reference engine: policy objects that play through the public PettingZoo API."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from learngames.agents.agent import Agent
from learngames.agents.outside.guest import Guest
from learngames.agents.rule import Rule
from learngames.envs.aec import GameEnv
from learngames.envs.participants import Participants
from learngames.games.core.prospects import Policies
from learngames.results.result import Result
from learngames.runners.cell import Cell, Job
from learngames.runners.expected import Expectations
from learngames.runners.options import Options
from learngames.runners.report import report
from learngames.runners.stopping import Watcher


class EnvLoop:
    """Plays jobs one run at a time."""

    def __init__(self, options: Options) -> None:
        self._options = options

    def run(self, jobs: Sequence[Job], pause: Callable[[], None] = lambda: None) -> list[Result]:
        """Each job's result. `pause` is called many times a second, and may raise to give up."""
        results = []
        for job in jobs:
            periods, converged, final, snapshots = zip(
                *(self._play(job.cell, run, pause) for run in job.runs), strict=True
            )
            policies = _stack(final), _stack([each for run in snapshots for each in run])
            results.append(
                report(job, self._options, np.array(periods), np.array(converged), *policies)
            )
        return results

    def _play(
        self, cell: Cell, run: int, pause: Callable[[], None]
    ) -> tuple[int, bool, Policies, list[Policies]]:
        options, session = self._options, Session(cell, self._options.seed, run)
        watched = [] if options.periods is not None else session.watched()
        watchers = [(Watcher(agent.weights(), options.tolerance), agent) for agent in watched]
        wanted = set(options.snapshot_periods)
        snapshots = [session.policies()] if 0 in wanted else []
        period, last_period, converged = 0, options.last_period, False
        while period < last_period and not converged:
            pause()
            session.play_round()
            period += 1
            if period in wanted:
                snapshots.append(session.policies())
            if watchers and period % options.check_every == 0:
                steady = [watcher.check(agent.weights()) for watcher, agent in watchers]
                converged = min(steady) >= options.checks_needed
        final = session.policies()
        return period, converged, final, snapshots + [final] * (len(wanted) - len(snapshots))


class Session:
    """One run's environment and agents."""

    def __init__(self, cell: Cell, seed: int, run: int) -> None:
        self._game = game = cell.game
        self._participants = Participants(GameEnv(game), cell.agents, seed, run)
        self._agents: dict[str, Any] = self._participants.learners
        self._seeding: tuple[Any, ...] = seed, {"run": run}
        self._expectations: dict[str, Expectations] = {}
        for role, rule in cell.agents.items():
            if isinstance(rule, Rule) and rule.feedback == "values":
                name = game.player(role).name
                self._expectations[name] = Expectations(game, role)
                self._participants.before_move[name] = partial(self._inform, name, upcoming=True)
        for agent in self._agents.values():
            if isinstance(agent, Guest):
                agent.check_policy(needed_each_round=bool(self._expectations))

    def play_round(self) -> None:
        self._participants.start_round(*self._seeding)
        self._seeding = ()
        self._participants.play()

    def watched(self) -> list[Agent]:
        """The agents whose policies the stopping rule looks at."""
        return [agent for name, agent in self._agents.items() if name not in self._expectations]

    def policies(self) -> Policies:
        for name in self._expectations:
            self._inform(name, upcoming=False)
        return {
            role: np.array([[self._agents[player.name].policy for player in players]])
            for role, players in self._game.players.items()
        }

    def _inform(self, name: str, upcoming: bool) -> None:
        expectations = self._expectations[name]
        other = self._agents[self._game.player(expectations.other).name]
        self._agents[name].values[:] = expectations(other.weights(upcoming)[None])[0]


def _stack(runs: Sequence[Policies]) -> Policies:
    return {role: np.concatenate([run[role] for run in runs]) for role in (runs[0] if runs else ())}
