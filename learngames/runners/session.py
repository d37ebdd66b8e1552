"""One run of the reference engine: its environment and its agents."""

import copy
from collections import defaultdict
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from learngames.agents.agent import Agent
from learngames.agents.outside.guest import Guest
from learngames.agents.outside.ledger import Ledger
from learngames.envs.aec import GameEnv
from learngames.envs.participants import Participants
from learngames.runners.cell import Job
from learngames.runners.checkpoint import Checkpoint, is_of_chance
from learngames.runners.expected import Expectations
from learngames.runners.start import Start


class Session:
    """The environment and the agents of the job's run at this position."""

    def __init__(self, job: Job, seed: int, start: Start, run: int) -> None:
        self._game = game = job.cell.game
        self._env, self._seed, self._number = GameEnv(game), seed, job.runs[run]
        self._participants = Participants(self._env, job.cell.agents, seed, self._number)
        learners: dict[str, Any] = self._participants.learners
        self.agents = {
            role: [learners[p.name] for p in each] for role, each in game.players.items()
        }
        earlier = {name: array[run] for name, array in start.arrays.items()}
        self.period = int(earlier["finished"].item()) if earlier else 0
        self._earlier = {name: each for name, each in earlier.items() if is_of_chance(name)}
        self._seeding: tuple[Any, ...] = seed, {"run": self._number, "checkpoint": earlier}
        self._env.reset(*self._seeding)
        self._earlier["state"] = self._env.checkpoint()["state"]
        for role, members in game.members.items():
            self._earlier.setdefault(f"{role} order", np.arange(members, dtype=np.int32))
        replying = [role for role, rule in job.cell.rules.items() if rule.replies()]
        for role in replying:
            inform = partial(self._inform, role, Expectations(game, role))
            self._participants.before_move[game.player(role).name] = inform
        for role, agents in self.agents.items():
            for member, agent in enumerate(agents):
                if isinstance(agent, Agent):
                    start.restore(role, member, agent.tables, run)
                    continue
                if job.start and not start.is_newcomer(role, member):
                    trained = job.start.agents[role].learners[self._number * len(agents) + member]
                    agent.learner = copy.deepcopy(trained)
                    job.cell.agents[role].learners[member - len(agents)] = agent.learner
                agent.check_policy(needed_each_round=bool(replying))
        self._ledger = Ledger(game.seats, self.agents) if Ledger.is_needed(self.agents) else None

    def play_round(self, watched: bool) -> list[Any]:
        """If `watched`: each match's members, moves and payoffs."""
        matches: list[Any] = []
        watched = watched or self._ledger is not None
        self._env.on_match = (lambda *match: matches.append(match)) if watched else None
        self._participants.start_round(*self._seeding)
        self._seeding = ()
        self._participants.play()
        self.period += 1
        if self._ledger:
            for match in matches:
                self._ledger.note(*match)
        return matches

    def tables(self, audited: bool) -> Checkpoint:
        """This run's part of a checkpoint, without the streams of chance and the matching."""
        by_member: dict[str, list[NDArray[Any]]] = defaultdict(list)
        for role, agents in self.agents.items():
            for agent in agents:
                own = {"policy": agent.policy} if isinstance(agent, Guest) else agent.tables
                for name, table in own.items():
                    by_member[f"{role} {name}"].append(table)
        tables = {name: np.array(each) for name, each in by_member.items()}
        if self._ledger:
            latest = self._ledger.latest()
            policies = {role: tables[n] for role in latest if (n := f"{role} policy") in tables}
            for role, earned in (self._ledger.audit(policies) if audited else latest).items():
                tables[f"earned by {role}"] = np.array([[earned, latest[role]]])
        if self._game.state_count > 1:
            tables["state"] = self.chance()["state"]
        return tables | {"finished": np.full((1, 1), self.period, np.int32)}

    def chance(self) -> Checkpoint:
        kept = self._earlier if self._seeding else self._earlier | self._env.checkpoint()
        return {name: np.reshape(array, (1, -1)) for name, array in kept.items()}

    def _inform(self, role: str, expectations: Expectations) -> None:
        (other,), (agent,) = self.agents[expectations.other], self.agents[role]
        agent.tables["values"][:] = expectations(other.weights(upcoming=True)[None])[0]
