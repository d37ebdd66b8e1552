"""What the two PettingZoo environments share."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from learngames.envs.checks import rounds_of
from learngames.envs.encoding import Encoding
from learngames.envs.referee import MatchListener, Referee
from learngames.errors import InputError, unknown
from learngames.games.core.checks import check_game
from learngames.games.core.game import Game
from learngames.player import Player

type RenderMode = Literal["ansi", "human"] | None


class BaseGameEnv:
    """A game's agents and spaces, and the referee of its matches."""

    def __init__(
        self,
        game: Game,
        rounds: int | None = None,
        render_mode: RenderMode = None,
        one_hot: bool = False,
    ) -> None:
        check_game(game)
        self.metadata: dict[str, Any] = {
            "name": f"{getattr(game, 'name', 'game').replace('-', '_')}_v{game.version}",
            "render_modes": ["ansi", "human"],
            "is_parallelizable": chooses_in_advance(game),
        }
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise InputError(unknown("render_mode", render_mode, self.metadata["render_modes"]))
        self.game, self.rounds, self.render_mode = game, rounds_of(game, rounds), render_mode
        self.referee = Referee(game)
        roles = {n: game.roles[role] for role, names in self.referee.names.items() for n in names}
        self.possible_agents = list(roles)
        self.agents: list[str] = []
        shapes = [(role.observations, role.actions) for role in game.roles.values()]
        encodings = {
            n: Encoding((r.observations, r.actions), one_hot, shapes) for n, r in roles.items()
        }
        self.observation_spaces = {n: each.observation_space for n, each in encodings.items()}
        self.action_spaces = {n: each.action_space for n, each in encodings.items()}
        self._encode = {n: each.encode for n, each in encodings.items()}
        self._action_counts = {name: role.actions for name, role in roles.items()}
        self._matches, self._has_state = game.matches, game.state_count > 1
        # Copying these at each reset is several times faster than building them.
        self._zeros = dict.fromkeys(roles, 0)
        self._no_payoffs = dict.fromkeys(roles, 0.0)
        self._nobody, self._everybody = dict.fromkeys(roles, False), dict.fromkeys(roles, True)

    @cached_property
    def players(self) -> dict[str, Player]:
        """What each agent knows of the game, as `Agent` takes it."""
        return {player.name: player for role in self.game.players.values() for player in role}

    @property
    def on_match(self) -> MatchListener | None:
        """Called after each match with the member in each seat, each move as (seat, observation,
        action), and each seat's payoff."""
        return self.referee.on_match

    @on_match.setter
    def on_match(self, listener: MatchListener | None) -> None:
        self.referee.on_match = listener

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def forgone_payoffs(self, agent: str) -> NDArray[np.float64]:
        """What each action would have paid in the agent's last match, if all moved at once."""
        return self.referee.forgone_payoffs(agent)

    def checkpoint(self) -> dict[str, NDArray[Any]]:
        """All that lasts from round to round. Take it once an episode is over."""
        return self.referee.checkpoint()

    def restore(self, checkpoint: Mapping[str, Any]) -> None:
        """Let the next `reset` without a seed go on from a `checkpoint`.

        What the checkpoint leaves out stays as it is, and names of other things are ignored.
        """
        self.referee.restore(checkpoint)

    def close(self) -> None:
        """There is nothing to release, but PettingZoo asks for this beside `render`."""

    def _first_sight(self) -> dict[str, int]:
        """Each agent's observation at the start of the next round."""
        if not self._has_state:
            return self._zeros.copy()
        observe, state = self.game.observation, self.referee.state
        return {agent: observe(seat, state) for seat, agent in enumerate(self.possible_agents)}

    def _show(self, round_number: int, lines: list[str]) -> str | None:
        text = "\n  ".join([f"Round {round_number}", *lines])
        if self.render_mode == "human":
            print(text)
        return text if self.render_mode == "ansi" else None


def chooses_in_advance(game: Game) -> bool:
    """Whether each agent makes one move a round, which nothing in that round can inform."""
    return game.simultaneous and game.edges is None
