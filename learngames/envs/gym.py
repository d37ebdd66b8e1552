"""One player of a game as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from numpy.typing import NDArray

from learngames.agents.agent import Agent
from learngames.agents.fixed import FixedPolicy
from learngames.agents.outside.guest import Guest, Outside, is_learner
from learngames.envs.aec import GameEnv
from learngames.envs.checks import NOT_MADE, NOT_STARTED, seed_and_run
from learngames.envs.encoding import Encoding, single_agent_shape
from learngames.envs.participants import Participants
from learngames.envs.roles import assign_others
from learngames.errors import InputError
from learngames.games.core.game import Game


def gym_env(
    game: Game,
    role: str,
    others: Any,
    *,
    member: int = 0,
    one_hot: bool = False,
    render_mode: str | None = None,
) -> GymEnv:
    """One player of a game as a Gymnasium environment. An episode is one round.

    A player who may not get to move has one more observation, the last. In a round without a move
    it sees that, and its one step ignores the action and gives the round's payoff.

    Parameters
    ----------
    others
        Who plays everyone else, as `agents` in `simulate`: a rule, a table, a `Learner` or a
        factory, or a mapping from roles to these. If `role` has several members, it is one of the
        roles. Learners go on learning, also after a seeded `reset`; an object is not copied.
    member
        Which member of the role you play.
    one_hot
        Observe ``{"observation": one-hot vector, "action_mask": legal actions}``.

    Examples
    --------
    >>> import learngames as lg
    >>> env = lg.gym_env(lg.CheapTalk(), "sender", others={"receiver": lg.SoftmaxQ()})
    >>> state, info = env.reset(seed=0)
    >>> _, payoff, terminated, truncated, info = env.step(2)
    >>> terminated, env.others["receiver_0"].rounds
    (True, 1)
    """
    return GymEnv(game, role, others, member, one_hot, render_mode)


class GymEnv(gymnasium.Env[Any, Any]):
    """What `gym_env` returns."""

    metadata: dict[str, Any] = {"render_modes": ["ansi", "human"], "render_fps": 1}

    def __init__(
        self,
        game: Game,
        role: str,
        others: Any,
        member: int,
        one_hot: bool,
        render_mode: str | None,
    ) -> None:
        self._assigned = assign_others(game, role, member, others)
        self.game, self.player, self.render_mode = game, game.player(role, member), render_mode
        self._play_objects_in_place(role)
        self._env = GameEnv(game, render_mode=render_mode)
        encoding = Encoding(single_agent_shape(game, role), one_hot)
        self.observation_space = encoding.observation_space
        self.action_space, self._encode = encoding.action_space, encoding.encode
        self._participants: Participants | None = None
        self._running = False
        settings = {"game": game, "role": role, "others": others, "member": member}
        self.spec = EnvSpec(
            f"learngames/{self._env.metadata['name'].rpartition('_')[0]}-v{game.version}",
            entry_point=f"{__name__}:gym_env",
            nondeterministic=not all(isinstance(a, FixedPolicy) for a in self._assigned.values()),
            kwargs=settings | {"one_hot": one_hot, "render_mode": render_mode},
        )

    @property
    def others(self) -> dict[str, Any]:
        """The other players' learners by name, such as ``"receiver_0"``."""
        learners = self._started().learners.items()
        return {name: each.learner if isinstance(each, Guest) else each for name, each in learners}

    @property
    def policies(self) -> dict[str, NDArray[np.float64]]:
        """The other players' policies by role, with an axis for members if there are several."""
        learners = self._started().learners
        tables = {
            role: [learners[p.name].policy for p in self.game.players[role] if p.name in learners]
            for role in self._assigned
        }
        return {role: np.array(t if len(t) > 1 else t[0]) for role, t in tables.items()}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start a round. The first reset makes the others; a later seed restarts the random streams
        of chance and of rules and tables, and keeps what the others have learnt."""
        seeded = seed is not None or self._participants is None
        number, run = seed_and_run(seed, options) if seeded else (0, 0)
        super().reset(seed=number if seeded else None)
        if self._participants is None:
            self._participants = Participants(
                self._env, self._assigned, number, run, absent=self.player.name
            )
            learners = self._participants.learners.values()
            self._unproven = [a for a in learners if isinstance(a, Agent) and not a.rule.built_in()]
        elif self._running:
            self._abandon(self._participants)
        if seeded:
            for learner in self._participants.learners.values():
                if isinstance(learner, Agent):
                    learner.reseed(number, run)
        self._participants.start_round(number if seeded else None, options)
        self._payoff, self._seen, self._running = 0.0, self.player.observations, True
        self._let_others_play(self._participants)
        return self._encode(self._seen), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self._participants is None or not self._running:
            raise InputError(NOT_STARTED)
        if self._env.agents:
            self._env.step(action)
            self._let_others_play(self._participants)
        payoff, self._payoff, self._running = self._payoff, 0.0, bool(self._env.agents)
        return self._encode(self._seen), payoff, not self._running, False, {}

    def render(self) -> Any:
        return self._env.render()

    def _let_others_play(self, others: Participants) -> None:
        others.play()
        for learner in self._unproven:
            learner.policy  # noqa: B018 (raises if its weights were ever no probabilities)
        observation, payoff, done, _, _ = self._env.last()
        self._payoff += payoff
        if done:
            self._env.step(None)
            others.play()
        else:
            self._seen = observation

    def _abandon(self, others: Participants) -> None:
        """Keep the others' moves of an unfinished round from getting the next round's payoff."""
        learners = others.learners.values()
        if any(isinstance(each, Guest) and each.awaits_payoff for each in learners):
            # The protocol cannot take a move back, so the round is finished at random.
            while self._running:
                self.step(self.np_random.integers(self.player.actions))
        for learner in learners:
            if isinstance(learner, Agent):
                learner.abandon()

    def _started(self) -> Participants:
        if self._participants is None:
            raise InputError(NOT_MADE)
        return self._participants

    def _play_objects_in_place(self, own_role: str) -> None:
        places: dict[int, int] = {}
        for role, agent in self._assigned.items():
            if isinstance(agent, Outside) and is_learner(agent.source):
                agent.in_place, key = True, id(agent.source)
                places[key] = places.get(key, 0) + self.game.members[role] - (role == own_role)
                if places[key] > 1:
                    raise InputError(
                        f"others: one {agent.name} cannot be several players; give {role} a "
                        "factory make(player, rng), which makes a learner for each"
                    )
