"""A game in which all move at once, as a PettingZoo parallel environment."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from learngames.agents.outside.protocol import legal_action
from learngames.envs.aec import GameEnv
from learngames.envs.checks import NOT_STARTED, count_of
from learngames.errors import InputError, unknown
from learngames.games.core.game import Game


class ParallelGameEnv(ParallelEnv[str, Any, Any]):
    """One step is one round. The parameters are those of `GameEnv`.

    On a graph, an agent that is met several times in a round plays its action in each match and
    gets the sum of the payoffs.

    Examples
    --------
    >>> import learngames as lg
    >>> env = lg.ParallelGameEnv(lg.MatrixGame([[3, 0], [5, 1]], [[3, 5], [0, 1]]))
    >>> observations, infos = env.reset(seed=0)
    >>> env.step({"row_0": 1, "column_0": 0})[1]
    {'row_0': 5.0, 'column_0': 0.0}
    """

    def __init__(
        self, game: Game, rounds: int = 1, render_mode: str | None = None, one_hot: bool = False
    ) -> None:
        # The inner episode is one round, so that `render` tells the match that has just ended.
        self._env = env = GameEnv(game, 1, render_mode, one_hot)
        if not game.simultaneous:
            remedy = ", or strategy_method=True" if "strategy_method" in game.settings() else ""
            raise InputError(
                f"in {type(game).__name__} a player sees something before it moves, which a "
                f'parallel environment cannot show it: use the "aec" environment{remedy}'
            )
        self.game, self.rounds, self.render_mode = game, count_of("rounds", rounds), render_mode
        self.metadata = env.metadata | {"is_parallelizable": True}
        self.possible_agents = env.possible_agents[:]
        self.observation_spaces, self.action_spaces = env.observation_spaces, env.action_spaces
        self.agents: list[str] = []

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
        self._env.reset(seed, options)
        self.agents, self._played = self.possible_agents[:], 0
        self._matches = dict.fromkeys(self.agents, 0)
        return self._observations(), self._infos()

    def step(self, actions: Mapping[str, Any]) -> tuple[dict[str, Any], ...]:
        env, chosen = self._env, self._legal(actions)
        if self._played:
            env.reset()
        rewards = dict.fromkeys(self.agents, 0.0)
        for agent in env.agent_iter():
            _, payoff, done, _, info = env.last(observe=False)
            rewards[agent] += payoff
            self._matches[agent] += done * info["matches"]
            env.step(None if done else chosen[agent])
        self._played += 1
        over = self._played == self.rounds
        if over:
            self.agents = []
        ends = dict.fromkeys(rewards, over), dict.fromkeys(rewards, False)
        return self._observations(), rewards, *ends, self._infos()

    def forgone_payoffs(self, agent: str) -> NDArray[np.float64]:
        """What each action would have paid in the agent's match of the last round."""
        return self._env.forgone_payoffs(agent)

    def render(self) -> str | None:
        return self._env.render()

    def _legal(self, actions: Any) -> dict[str, int]:
        """Check every action before any is played, so that a refused step changes nothing."""
        players = self._env.players
        if not self.agents:
            raise InputError(NOT_STARTED)
        if not isinstance(actions, Mapping):
            raise InputError(f"actions should map each agent to its action (got {actions!r})")
        if actions.keys() != players.keys():
            for agent in actions.keys() - players.keys():
                raise InputError(f"actions: {unknown('agent', agent, players)}")
            raise InputError(f"actions has none for {min(players.keys() - actions.keys())}")
        return {agent: legal_action(actions[agent], player) for agent, player in players.items()}

    def _observations(self) -> dict[str, Any]:
        return {agent: self._env.observe(agent) for agent in self.possible_agents}

    def _infos(self) -> dict[str, dict[str, Any]]:
        return {agent: {"matches": count} for agent, count in self._matches.items()}
