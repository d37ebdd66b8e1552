"""A game in which all move at once, as a PettingZoo parallel environment."""

from collections.abc import Mapping
from typing import Any

from pettingzoo import ParallelEnv

from learngames.agents.outside.protocol import legal_action
from learngames.envs.base import BaseGameEnv, RenderMode
from learngames.envs.checks import NOT_STARTED
from learngames.errors import InputError, unknown
from learngames.games.core.game import Game


class ParallelGameEnv(BaseGameEnv, ParallelEnv[str, Any, Any]):
    """A game in which all move at once. One step is one round.

    The parameters are those of `GameEnv`. On a graph, an agent that is met several times in a round
    plays its action in each match and gets the sum of the payoffs.

    Examples
    --------
    >>> import learngames as lg
    >>> env = lg.ParallelGameEnv(lg.MatrixGame([[3, 0], [5, 1]], [[3, 5], [0, 1]]))
    >>> observations, infos = env.reset(seed=0)
    >>> env.step({"row_0": 1, "column_0": 0})[1]
    {'row_0': 5.0, 'column_0': 0.0}
    """

    def __init__(
        self,
        game: Game,
        rounds: int | None = None,
        render_mode: RenderMode = None,
        one_hot: bool = False,
    ) -> None:
        super().__init__(game, rounds, render_mode, one_hot)
        if not game.simultaneous:
            remedy = ", or strategy_method=True" if "strategy_method" in game.settings() else ""
            raise InputError(
                f"in {type(game).__name__} a player sees something before it moves, which a "
                f'parallel environment cannot show it: use the "aec" environment{remedy}'
            )
        self.metadata["is_parallelizable"] = True

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
        """Start an episode, as `GameEnv.reset` does."""
        self.referee.reset(seed, options)
        self.agents, self._round = self.possible_agents[:], 0
        self._played = self._zeros.copy()
        return self._observations(), self._infos()

    def step(self, actions: Mapping[str, Any]) -> tuple[dict[str, Any], ...]:
        referee, chosen, rewards = self.referee, self._legal(actions), self._no_payoffs.copy()
        self._round += 1
        for match in range(self._matches):
            referee.play(match, chosen)
            for agent, payoff in zip(referee.seated, referee.payoffs, strict=True):
                rewards[agent] += float(payoff)
                self._played[agent] += 1
            if self.render_mode == "human":
                self.render()
        ended = self._nobody
        if self._round == self.rounds:
            self.agents, ended = [], self._everybody
        terminated, truncated = (self._nobody, ended) if self._has_state else (ended, self._nobody)
        return self._observations(), rewards, terminated.copy(), truncated.copy(), self._infos()

    def render(self) -> str | None:
        """The latest match, as an onlooker who sees everything would tell it."""
        if self.render_mode is None or not self.referee.has_begun:
            return None
        return self._show(max(self._round, 1), self.referee.story())

    def _legal(self, actions: Any) -> dict[str, int]:
        """Check every action before any is played, so that a refused step changes nothing."""
        counts = self._action_counts
        if not self.agents:
            raise InputError(NOT_STARTED)
        if not isinstance(actions, dict | Mapping):
            raise InputError(f"actions should map each agent to its action (got {actions!r})")
        if actions.keys() != counts.keys():
            for agent in actions.keys() - counts.keys():
                raise InputError(f"actions: {unknown('agent', agent, counts)}")
            raise InputError(f"actions has none for {min(counts.keys() - actions.keys())}")
        return {agent: legal_action(actions[agent], agent, n) for agent, n in counts.items()}

    def _observations(self) -> dict[str, Any]:
        return {agent: self._encode[agent](seen) for agent, seen in self._first_sight().items()}

    def _infos(self) -> dict[str, dict[str, Any]]:
        return {agent: {"matches": count} for agent, count in self._played.items()}
