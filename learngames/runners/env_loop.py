"""The reference engine: policy objects that play through the public PettingZoo API."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from learngames.agents.agent import Agent
from learngames.envs.aec import GameEnv
from learngames.games.prospects import Policies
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
        period, converged = 0, False
        while period < options.last_period and not converged:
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
        self._game, self._env = cell.game, GameEnv(cell.game)
        self._seeding: dict[str, Any] = {"seed": seed, "options": {"run": run}}
        self._agents: dict[str, Agent] = {}
        self._need_forgone: set[str] = set()
        self._expectations: dict[str, Expectations] = {}
        for role, rule in cell.agents.items():
            for player in cell.game.players[role]:
                self._agents[player.name] = Agent(rule, player, seed, run)
                if rule.feedback == "forgone":
                    self._need_forgone.add(player.name)
                if rule.feedback == "values":
                    self._expectations[player.name] = Expectations(cell.game, role)

    def play_round(self) -> None:
        env = self._env
        env.reset(**self._seeding)
        self._seeding = {}
        credited = dict.fromkeys(self._agents, 0)
        for name in env.agent_iter():
            agent = self._agents[name]
            observation, payoff, done, _, info = env.last()
            if info["matches"] > credited[name]:
                credited[name] += 1
                if name in self._need_forgone:
                    agent.learn(payoff, env.forgone_payoffs(name))
                else:
                    agent.learn(payoff)
            if not done and name in self._expectations:
                self._inform(name, upcoming=True)
            env.step(None if done else agent.act(observation))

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
