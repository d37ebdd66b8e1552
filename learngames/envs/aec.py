"""Any game as a PettingZoo AEC environment."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv

from learngames.agents.outside.protocol import legal_action
from learngames.envs.checks import NOT_STARTED, count_of, seed_and_run, whole_numbers
from learngames.envs.encoding import Encoding
from learngames.envs.nature import Nature
from learngames.errors import InputError, unknown
from learngames.games.core.checks import check_game
from learngames.games.core.game import Game
from learngames.games.core.matching import seat_members
from learngames.games.core.moves import Chance, Choice, End, Match, Move, Pick, replay

type MatchListener = Callable[[Sequence[int], list[tuple[int, int, int]], Sequence[float]], None]
"""Takes the member in each seat, each move as (seat, observation, action), and the payoffs."""


class GameEnv(AECEnv[str, Any, Any]):
    """Agents are named ``sender_0``, ``receiver_0`` and so on.

    An agent observes the row of its policy: what it saw at its latest move of the round, or 0
    before it has seen anything. Payoffs come when a match ends, and ``info["matches"]`` counts the
    matches that the agent has finished in the episode.

    Parameters
    ----------
    rounds
        How many rounds make an episode.
    render_mode
        "ansi" makes `render` return the latest match as text, and "human" prints each match.
    one_hot
        Observe ``{"observation": one-hot vector, "action_mask": legal actions}``, with the same
        padded spaces for every agent.

    Examples
    --------
    >>> import learngames as lg
    >>> env = lg.GameEnv(lg.CheapTalk())
    >>> env.reset(seed=0)
    >>> env.step(4)
    >>> env.agent_selection, int(env.last()[0])
    ('receiver_0', 4)
    """

    def __init__(
        self, game: Game, rounds: int = 1, render_mode: str | None = None, one_hot: bool = False
    ) -> None:
        check_game(game)
        self.metadata: dict[str, Any] = {
            "name": f"{getattr(game, 'name', 'game').replace('-', '_')}_v{game.version}",
            "render_modes": ["ansi", "human"],
            "is_parallelizable": False,
        }
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise InputError(unknown("render_mode", render_mode, self.metadata["render_modes"]))
        self.game, self.rounds, self.render_mode = game, count_of("rounds", rounds), render_mode
        self.players = {player.name: player for role in game.players.values() for player in role}
        self.possible_agents = list(self.players)
        shapes = [(role.observations, role.actions) for role in game.roles.values()]
        encodings = {n: Encoding(p.shape, one_hot, shapes) for n, p in self.players.items()}
        self.observation_spaces = {n: each.observation_space for n, each in encodings.items()}
        self.action_spaces = {n: each.action_space for n, each in encodings.items()}
        self._encode = {n: each.encode for n, each in encodings.items()}
        self.agents: list[str] = []
        self._candidates = [[player.name for player in game.players[role]] for role in game.seats]
        self._matches, self._thresholds = game.matches, game.thresholds
        self._reseats = game.matches > 1 or game.edges is not None
        # Copying these at each reset is several times faster than building them.
        self._zeros = dict.fromkeys(self.players, 0)
        self._no_payoffs = dict.fromkeys(self.players, 0.0)
        self._nobody = dict.fromkeys(self.players, False)
        self._everybody = dict.fromkeys(self.players, True)
        self._nature: Nature | None = None
        self._has_state = game.state_count > 1
        self.on_match: MatchListener | None = None

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start an episode. Without a seed, the random streams go on from the last one.

        With a seed, ``options={"run": r}`` gives the chance moves of that run of ``simulate``.
        ``options={"checkpoint": env.checkpoint()}`` goes on from where that was taken.
        """
        if seed is not None or self._nature is None:
            self._seed(*seed_and_run(seed, options))
            self._has_seed = seed is not None
        if options and "checkpoint" in options:
            self.restore(options["checkpoint"])
        agents = self.agents = self.possible_agents[:]
        self.rewards = self._no_payoffs.copy()
        self._cumulative_rewards = self._no_payoffs.copy()
        self.terminations = self._nobody.copy()
        self.truncations = self._nobody.copy()
        self.infos = {agent: {"matches": 0} for agent in agents}
        self._seen = self._zeros.copy()
        self._finished: dict[str, tuple[list[int], int, list[int], int]] = {}
        self._paid: list[str] = []
        self._played = 0
        self._start_match()

    def observe(self, agent: str) -> Any:
        return self._encode[agent](self._seen[agent])

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self.agents:
            raise InputError(NOT_STARTED)
        agent = self.agent_selection
        observation = self.observe(agent) if observe else None
        ends = self.terminations[agent], self.truncations[agent]
        return observation, self._cumulative_rewards[agent], *ends, self.infos[agent]

    def step(self, action: Any) -> None:
        if not self.agents:
            raise InputError(NOT_STARTED)
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._retire(agent, action)
            return
        answer = legal_action(action, self.players[agent])
        if self._paid:
            self._clear_payoffs()
        self._cumulative_rewards[agent] = 0.0
        self._history.append(answer)
        self._advance(answer)

    def forgone_payoffs(self, agent: str) -> NDArray[np.float64]:
        """What each action would have paid in the agent's last match, if all moved at once."""
        if not self.game.simultaneous or agent not in self._finished:
            raise InputError("forgone payoffs need a finished match in which all move at once")
        members, state, history, seat = self._finished[agent]
        actions = np.arange(self.players[agent].actions)
        match = self.game.match(members, state)
        return np.zeros(len(actions)) + replay(match, history, seat, actions)

    def checkpoint(self) -> dict[str, NDArray[Any]]:
        """All that lasts from round to round. Take it once an episode is over."""
        if self._nature is None:
            raise InputError(NOT_STARTED)
        streams = self._nature.streams.items()
        saved = {f"chance {name}": np.array(words, np.uint32) for name, words in streams}
        saved |= {f"{role} order": np.array(o, np.int32) for role, o in self._orders.items()}
        return saved | {"state": np.array(self._state, np.int32)}

    def restore(self, checkpoint: Mapping[str, Any]) -> None:
        """Let the next `reset` without a seed go on from a `checkpoint`.

        What the checkpoint leaves out stays as it is, and names of other things are ignored.
        """
        if self._nature is None:
            raise InputError(NOT_STARTED)
        for name, saved in checkpoint.items():
            if name.startswith("chance "):
                self._nature.streams[name.removeprefix("chance ")] = whole_numbers(
                    name, saved, 4, 2**32
                )
            elif name.endswith(" order") and name.removesuffix(" order") in self._orders:
                count = self.game.members[role := name.removesuffix(" order")]
                self._orders[role] = whole_numbers(name, saved, count, count)
            elif name == "state":
                (self._state,) = whole_numbers(name, saved, 1, self.game.state_count)

    def render(self) -> str | None:
        """The latest match, as an onlooker who sees everything would tell it."""
        if self.render_mode is None or self._nature is None:
            return None
        if self.render_mode == "human":
            print(self._story())
            return None
        return self._story()

    def close(self) -> None:
        """There is nothing to release, but PettingZoo asks for this beside `render`."""

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_play"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if self._nature is not None:  # a generator cannot be copied, so its match is played again
            self._play = self._retell()[0]
            if not self._has_seed:  # or all copies that a vector wrapper makes would draw alike
                self._nature = Nature(*seed_and_run(None, None))
                self._draw = self._nature.draw

    def _retell(self) -> tuple[Match, list[tuple[Move, int]], Sequence[float] | None]:
        """The latest match up to now: its generator, its moves and answers, and any payoffs."""
        play, told = self.game.match(self._members, self._match_state), []
        try:
            move = next(play)
            for entry in self._history:
                told.append((move, move.outcome(entry) if isinstance(move, Pick) else entry))
                move = play.send(told[-1][1])
        except StopIteration as end:
            return play, told, end.value.payoffs
        return play, told, None

    def _story(self) -> str:
        lines, (_, told, payoffs) = [f"Round {self._round + 1}"], self._retell()
        for move, answer in told:
            if not isinstance(move, Choice):
                lines.append(f"  chance {self.game.describe(move, answer)}")
            elif move.reached:
                lines.append(f"  {self._seated[move.seat]} {self.game.describe(move, answer)}")
        if payoffs is None:
            lines.append(f"  {self.agent_selection} to move")
        else:
            lines += [f"  {n} gets {p:.4g}" for n, p in zip(self._seated, payoffs, strict=True)]
        return "\n".join(lines)

    def _seed(self, seed: int, run: int) -> None:
        self._nature = Nature(seed, run)
        self._draw = self._nature.draw
        self._orders = {role: list(range(count)) for role, count in self.game.members.items()}
        self._members: list[int] = []
        # A generator of its own, as this stream is never drawn again and needs no checkpoint.
        first = Pick("first state", self.game.state_count)
        self._state = first.outcome(Nature(seed, run).draw(first.name)) if self._has_state else 0

    def _start_match(self) -> None:
        self._round, match = divmod(self._played, self._matches)
        if self._played and not match:
            self._seen = self._zeros.copy()
        if self._reseats or not self._members:
            self._members = seat_members(self.game, match, self._orders, self._pick)
            self._seated = [
                names[m] for names, m in zip(self._candidates, self._members, strict=True)
            ]
        self._history: list[int] = []
        self._match_state = self._state
        if self._has_state:
            self._show_state()
        self._play = self.game.match(self._members, self._state)
        self._advance(None)

    def _show_state(self) -> None:
        for seat, agent in enumerate(self._seated):
            self._seen[agent] = self.game.observation(seat, self._state)

    def _pick(self, move: Pick) -> Any:
        return move.outcome(self._draw(move.name))

    def _advance(self, answer: int | None) -> None:
        """Answer the pending move, and go on to the next one that needs an agent."""
        try:
            while not (isinstance(move := self._play.send(answer), Choice) and move.reached):
                answer = self._answer_for_nature(move)
        except StopIteration as end:
            self._end_match(end.value)
        else:
            agent = self.agent_selection = self._seated[move.seat]
            self._seen[agent] = move.sees

    def _answer_for_nature(self, move: Move) -> int:
        if isinstance(move, Chance):
            answer = entry = bisect_left(self._thresholds[move.name], self._draw(move.name))
        elif isinstance(move, Pick):
            answer = move.outcome(entry := self._draw(move.name))
        else:
            answer = entry = 0
        self._history.append(entry)
        return answer

    def _end_match(self, end: End) -> None:
        self._paid, payoffs = self._seated, end.payoffs
        for seat, agent in enumerate(self._seated):
            payoff = self.rewards[agent] = float(payoffs[seat])
            self._cumulative_rewards[agent] += payoff
            self.infos[agent] = {"matches": self.infos[agent]["matches"] + 1}
            self._finished[agent] = self._members, self._state, self._history, seat
        self._state = int(end.state)
        if self.on_match is not None:
            told = self._retell()[1]
            moves = [(m.seat, m.sees, a) for m, a in told if isinstance(m, Choice) and m.reached]
            self.on_match(self._members, moves, payoffs)
        if self.render_mode == "human":
            self.render()
        self._played += 1
        if self._played < self.rounds * self._matches:
            self._start_match()
            return
        self.agent_selection = self.agents[0]
        if self._has_state:  # play would go on, so a learner should value the state that it sees
            self._show_state()
            self.truncations = self._everybody.copy()
        else:
            self.terminations = self._everybody.copy()

    def _clear_payoffs(self) -> None:
        for agent in self._paid:
            self.rewards[agent] = 0.0
        self._paid = []

    def _retire(self, agent: str, action: Any) -> None:
        # PettingZoo's `_was_dead_step` scans all agents at each step, which large populations feel.
        if action is not None:
            raise InputError(
                f"the episode is over, so {agent}'s action should be None (got {action!r})"
            )
        if self._paid:
            self._clear_payoffs()
        del self.terminations[agent], self.truncations[agent], self.infos[agent]
        del self.rewards[agent], self._cumulative_rewards[agent], self.agents[0]
        if self.agents:
            self.agent_selection = self.agents[0]
