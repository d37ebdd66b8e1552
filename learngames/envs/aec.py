"""Any game as a PettingZoo AEC environment."""

from typing import Any

from pettingzoo import AECEnv

from learngames.agents.outside.protocol import legal_action
from learngames.envs.base import BaseGameEnv
from learngames.envs.checks import NOT_STARTED
from learngames.errors import InputError
from learngames.games.core.moves import Choice


class GameEnv(BaseGameEnv, AECEnv[str, Any, Any]):
    """Any game, move by move. Agents are named ``sender_0``, ``receiver_0`` and so on.

    An agent observes the row of its policy: what it saw at its latest move of the round, or 0
    before it has seen anything. Payoffs come when a match ends, and ``info["matches"]`` counts the
    matches that the agent has finished in the episode. If all move at once, they take their turns
    in the order of `agents`, and the round's matches are played after the last.

    Parameters
    ----------
    game
        What is played.
    rounds
        How many rounds make an episode: by default 1, or 100 in a game with a state. There an
        episode ends by truncation, with the next state as its last observation.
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

    agent_selection: str

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start an episode. Without a seed, the state and the random streams go on from the last.

        With a seed, ``options={"run": r}`` gives the chance moves of that run of ``simulate``.
        ``options={"checkpoint": env.checkpoint()}`` goes on from where that was taken.
        """
        self.referee.reset(seed, options)
        agents = self.agents = self.possible_agents[:]
        self.rewards = self._no_payoffs.copy()
        self._cumulative_rewards = self._no_payoffs.copy()
        self.terminations = self._nobody.copy()
        self.truncations = self._nobody.copy()
        self.infos = {agent: {"matches": 0} for agent in agents}
        self._paid: list[str] = []
        self._round = 0
        self._start_round()

    def observe(self, agent: str) -> Any:
        return self._encode[agent](self._seen[agent])

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self.agents:
            raise InputError(NOT_STARTED)
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def step(self, action: Any) -> None:
        if not self.agents:
            raise InputError(NOT_STARTED)
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._retire(agent, action)
            return
        answer = legal_action(action, agent, self._action_counts[agent])
        if self._paid:
            for paid in self._paid:
                self.rewards[paid] = 0.0
            self._paid = []
        self._cumulative_rewards[agent] = 0.0
        if self._chosen is None:
            self._go_to(self.referee.answer(answer))
            return
        self._chosen[agent] = answer
        if len(self._chosen) < len(self.possible_agents):
            self.agent_selection = self.possible_agents[len(self._chosen)]
            return
        for match in range(self._matches):
            self.referee.play(match, self._chosen)
            self._pay()
        self._end_round()

    def render(self) -> str | None:
        """The latest match, as an onlooker who sees everything would tell it."""
        if self.render_mode is None or not self.referee.has_begun:
            return None
        if self._round == self.rounds:
            return self._show(self._round, self.referee.story())
        so_far = self.referee.story() if self._chosen is None else []
        return self._show(self._round + 1, [*so_far, f"{self.agent_selection} to move"])

    def _start_round(self) -> None:
        self._seen, self._match = self._first_sight(), 0
        self._chosen: dict[str, int] | None = None
        if self.metadata["is_parallelizable"]:
            self._chosen, self.agent_selection = {}, self.possible_agents[0]
        else:
            self._go_to(self.referee.begin(0))

    def _go_to(self, move: Choice | None) -> None:
        while move is None:
            self._pay()
            self._match += 1
            if self._match == self._matches:
                self._end_round()
                return
            move = self.referee.begin(self._match)
        agent = self.agent_selection = self.referee.seated[move.seat]
        self._seen[agent] = move.sees

    def _pay(self) -> None:
        seated, payoffs = self.referee.seated, self.referee.payoffs
        self._paid += seated
        for seat, agent in enumerate(seated):
            self.rewards[agent] += (payoff := float(payoffs[seat]))
            self._cumulative_rewards[agent] += payoff
            self.infos[agent] = {"matches": self.infos[agent]["matches"] + 1}
        if self.render_mode == "human":
            self._show(self._round + 1, self.referee.story())

    def _end_round(self) -> None:
        self._round += 1
        if self._round < self.rounds:
            self._start_round()
            return
        self.agent_selection = self.agents[0]
        if self._has_state:  # play would go on, so a learner should value the state that it sees
            self._seen, self.truncations = self._first_sight(), self._everybody.copy()
        else:
            self.terminations = self._everybody.copy()

    def _retire(self, agent: str, action: Any) -> None:
        # PettingZoo's `_was_dead_step` scans all agents at each step, which large populations feel.
        if action is not None:
            raise InputError(
                f"the episode is over, so {agent}'s action should be None (got {action!r})"
            )
        if len(self.agents) == len(self.possible_agents):
            self.rewards = self._no_payoffs.copy()
            if self._round < self.rounds:  # a wrapper has ended it, and the rest cannot play alone
                self.truncations |= {a: True for a in self.agents if not self.terminations[a]}
        del self.terminations[agent], self.truncations[agent], self.infos[agent]
        del self.rewards[agent], self._cumulative_rewards[agent]
        self.agents.remove(agent)
        if self.agents:
            self.agent_selection = self.agents[0]
