"""The learners of one run, taking their turns through the public PettingZoo API."""

from collections.abc import Callable, Mapping
from typing import Any

from learngames.agents.agent import Agent
from learngames.agents.outside.guest import Guest, Outside
from learngames.envs.aec import GameEnv
from learngames.envs.roles import check_feedback


class Participants:
    """A learner for each player of `env` but the `absent` one. Its episodes become single rounds.

    `before_move` may hold, by player, something to do just before it acts.
    """

    def __init__(
        self, env: GameEnv, agents: Mapping[str, Any], seed: int, run: int, absent: str = ""
    ) -> None:
        self._env, env.rounds = env, 1
        self.learners: dict[str, Agent | Guest] = {}
        self.before_move: dict[str, Callable[[], None]] = {}
        self._need_forgone: set[str] = set()
        for role, agent in agents.items():
            for player in env.game.players[role]:
                if player.name == absent:
                    continue
                if isinstance(agent, Outside):
                    guest = self.learners[player.name] = agent.guest(player, seed, run)
                    check_feedback(env.game, agent.name, feedback := guest.feedback)
                else:
                    self.learners[player.name] = Agent(agent, player, seed, run)
                    feedback = agent.feedback
                if feedback == "forgone":
                    self._need_forgone.add(player.name)
        self._no_matches = dict.fromkeys(self.learners, 0)

    def start_round(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._env.reset(seed, options)
        self._credited = self._no_matches.copy()

    def play(self) -> None:
        """Go on until the round is over, or it is the absent player's turn."""
        env, learners, credited = self._env, self.learners, self._credited
        while env.agents and (name := env.agent_selection) in learners:
            learner = learners[name]
            observation, payoff, terminated, truncated, info = env.last()
            if info["matches"] > credited[name]:
                credited[name] += 1
                forgone = env.forgone_payoffs(name) if name in self._need_forgone else None
                learner.learn(payoff, forgone, observation if truncated else None)
            if terminated or truncated:
                env.step(None)
                continue
            if name in self.before_move:
                self.before_move[name]()
            env.step(learner.act(observation))
