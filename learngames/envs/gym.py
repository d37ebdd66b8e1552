"""One player of a game as a Gymnasium environment."""

from typing import Any, override

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from numpy.typing import NDArray

from learngames.agents.agent import Agent
from learngames.agents.fixed import FixedPolicy
from learngames.agents.outside.guest import Guest, Outside, independent_copy, is_learner
from learngames.agents.outside.protocol import legal_action
from learngames.agents.tracing.calls import bad_weights
from learngames.envs.aec import GameEnv
from learngames.envs.base import RenderMode, chooses_in_advance
from learngames.envs.checks import NOT_MADE, NOT_STARTED, rounds_of, seed_and_run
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
    rounds: int | None = None,
    one_hot: bool = False,
    render_mode: RenderMode = None,
) -> GymEnv:
    """One player of a game as a Gymnasium environment.

    A player who may not get to move has one more observation, the last. In a round without a move
    it sees that, and its one step ignores the action and gives the round's payoff.

    Parameters
    ----------
    game, role
        What is played, and the role that you play in it.
    others
        Who plays everyone else, as `agents` in `simulate`: a rule, a table, a `Learner` or a
        factory, or a mapping from roles to these. If `role` has several members, it is one of the
        roles. Learners go on learning, also after a seeded `reset`; an object is not copied.
    member
        Which member of the role you play.
    rounds
        How many rounds make an episode: by default 1, or 100 in a game with a state. There an
        episode ends by truncation, and the next one goes on from the same state.
    one_hot
        Observe ``{"observation": one-hot vector, "action_mask": legal actions}``.
    render_mode
        "ansi" makes `render` return the latest match as text, and "human" prints each match.

    Examples
    --------
    >>> import learngames as lg
    >>> env = lg.gym_env(lg.CheapTalk(), "sender", others={"receiver": lg.SoftmaxQ()})
    >>> state, info = env.reset(seed=0)
    >>> _, payoff, terminated, truncated, info = env.step(2)
    >>> terminated, env.others["receiver_0"].rounds
    (True, 1)
    """
    return GymEnv(game, role, others, member, rounds, one_hot, render_mode)


class GymEnv(gymnasium.Env[Any, Any]):
    """What `gym_env` returns."""

    metadata: dict[str, Any] = {"render_modes": ["ansi", "human"], "render_fps": 1}

    def __init__(
        self,
        game: Game,
        role: str,
        others: Any,
        member: int,
        rounds: int | None,
        one_hot: bool,
        render_mode: RenderMode,
    ) -> None:
        self._assigned = assign_others(game, role, member, others)
        self.game, self.player, self.render_mode = game, game.player(role, member), render_mode
        self._play_objects_in_place(role)
        self._env, self.rounds = GameEnv(game, 1, render_mode), rounds_of(game, rounds)
        self._in_advance, self._has_state = chooses_in_advance(game), game.state_count > 1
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
            kwargs=settings | {"rounds": rounds, "one_hot": one_hot, "render_mode": render_mode},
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

    @override
    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start an episode. The first reset makes the others; a later seed restarts the random
        streams of chance and of rules and tables, and keeps what the others have learnt."""
        referee = self._env.referee
        if self._participants is not None and self._running:
            self._abandon(self._participants)
        self._running = False
        if seed is not None or self._participants is None or referee.wants_seed:
            number, run = seed_and_run(seed, options)
            super().reset(seed=number)
            if self._participants is None:
                absent = self.player.name
                self._participants = Participants(self._env, self._assigned, number, run, absent)
                self._watch_faults()
            self._reseed_rules(number, run)
            referee.seed(number, run, given=seed is not None)
        self._payoff, self._round = 0.0, 0
        self._start_round(self._participants, options)
        self._running = True
        return self._encode(self._seen), {}

    @override
    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        others = self._participants
        if others is None or not self._running:
            raise InputError(NOT_STARTED)
        self._move(others, action)
        payoff, self._payoff = self._payoff, 0.0
        if not self._env.agents:
            self._round += 1
            self._running = self._round < self.rounds
            if self._running and not self._in_advance:
                self._start_round(others)
        over, cut_short = not self._running, self._has_state
        return self._encode(self._seen), payoff, over and not cut_short, over and cut_short, {}

    @override
    def render(self) -> Any:
        return self._env.render()

    def _start_round(self, others: Participants, options: dict[str, Any] | None = None) -> None:
        others.start_round(None, options)
        if self._in_advance:  # the others wait for the step, so a reset drops no move of theirs
            self._seen = self._env.observe(self.player.name)
        else:
            self._seen = self.player.observations
            self._let_others_play(others)

    def _move(self, others: Participants, action: Any) -> None:
        if self._in_advance:
            action = legal_action(action, self.player.name, self.player.actions)
            if not self._env.agents:  # not sooner, so that `render` tells the match just played
                others.start_round()
            others.play()
        if self._env.agents:
            self._env.step(action)
            self._let_others_play(others)

    def _let_others_play(self, others: Participants) -> None:
        others.play()
        observation, payoff, terminated, truncated, _ = self._env.last()
        self._payoff += payoff
        if not terminated:
            self._seen = observation
        if terminated or truncated:
            self._env.step(None)
            others.play()
        for rule, faults in self._faults:
            if faults.item():
                raise bad_weights(rule)

    def _abandon(self, others: Participants) -> None:
        """Keep the others' moves of an unfinished round from getting the next round's payoff."""
        learners = others.learners.values()
        if any(isinstance(each, Guest) and each.awaits_payoff for each in learners):
            # The protocol cannot take a move back, so the round is finished at random.
            while self._env.agents:
                self._move(others, self.np_random.integers(self.player.actions))
        for agent in self._agents():
            agent.abandon()

    def _agents(self) -> list[Agent]:
        return [each for each in self._started().learners.values() if isinstance(each, Agent)]

    def _reseed_rules(self, seed: int, run: int) -> None:
        for agent in self._agents():
            agent.reseed(seed, run)

    def _watch_faults(self) -> None:
        """A rule that may give weights which are no probabilities notes so in a table."""
        agents = self._agents()
        self._faults = [(a.rule, a.tables["faults"]) for a in agents if "faults" in a.tables]

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._participants is None:
            return
        self._watch_faults()
        if not self._env.referee.has_seed:  # or all copies would meet the same moves
            self.np_random = np.random.default_rng()
            self._reseed_rules(*seed_and_run(None, None))
            for each in self._participants.learners.values():
                if isinstance(each, Guest):
                    each.learner = independent_copy(each.learner, self.np_random)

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
