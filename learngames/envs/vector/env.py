"""Many copies of `gym_env` as one compiled Gymnasium vector environment."""

from collections.abc import Sequence
from typing import Any, override

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from learngames.agents.outside.guest import Outside
from learngames.envs.checks import NOT_MADE, NOT_STARTED, count_of, rounds_of, seed_and_run
from learngames.envs.encoding import Encoding, single_agent_shape
from learngames.envs.roles import assign_others
from learngames.envs.vector.batch import Batch
from learngames.errors import InputError, unknown
from learngames.games.core.game import Game

_MODES = {mode.value: mode for mode in (AutoresetMode.SAME_STEP, AutoresetMode.NEXT_STEP)}
_REMEDY = "put copies of gym_env into Gymnasium's SyncVectorEnv"


def gym_vector_env(
    game: Game,
    role: str,
    others: Any,
    num_envs: int = 1,
    *,
    member: int = 0,
    rounds: int | None = None,
    one_hot: bool = False,
    autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
) -> GymVectorEnv:
    """Many copies of `gym_env`, stepped together in compiled code.

    Parameters
    ----------
    game, role, member, rounds, one_hot
        As in `gym_env`.
    others
        Rules or tables. Each copy has learners of its own, which go on learning.
    num_envs
        How many copies.
    autoreset_mode
        By default a step that ends an episode returns the first observation of the next, so every
        step counts. With ``AutoresetMode.NEXT_STEP`` the step after an end only resets.

    Examples
    --------
    >>> import learngames as lg
    >>> envs = lg.gym_vector_env(lg.CheapTalk(bias=0), "receiver", {"sender": np.eye(6)}, 4096)
    >>> messages, infos = envs.reset(seed=0)
    >>> messages, payoffs, terminated, truncated, infos = envs.step(2 * messages)
    >>> float(payoffs.min()), int(terminated.sum())
    (0.0, 4096)
    """
    return GymVectorEnv(game, role, others, num_envs, member, rounds, one_hot, autoreset_mode)


class GymVectorEnv(VectorEnv[Any, Any, Any]):
    """What `gym_vector_env` returns."""

    def __init__(
        self,
        game: Game,
        role: str,
        others: Any,
        num_envs: int,
        member: int,
        rounds: int | None,
        one_hot: bool,
        autoreset_mode: AutoresetMode | str,
    ) -> None:
        self._assigned = assign_others(game, role, member, others)
        if game.matches > 1 or game.edges is not None:
            raise InputError(f"a vector environment cannot hold a population or edges: {_REMEDY}")
        for agent in self._assigned.values():
            if isinstance(agent, Outside):
                raise InputError(f"others: {agent.name} is not a rule or a table, so {_REMEDY}")
        mode = getattr(autoreset_mode, "value", autoreset_mode)
        if mode not in _MODES:
            raise InputError(unknown("autoreset_mode", mode, _MODES))
        self.metadata = {"autoreset_mode": _MODES[mode]}
        self.game, self.player = game, game.player(role, member)
        self.num_envs, self._role, self._member = count_of("num_envs", num_envs), role, member
        self._batch = Batch(game, self.player, self._assigned, self.num_envs)
        self.rounds, self._has_state = rounds_of(game, rounds), game.state_count > 1
        self._encoding = encoding = Encoding(single_agent_shape(game, role), one_hot)
        self.single_observation_space = encoding.observation_space
        self.single_action_space, self._encode = encoding.action_space, encoding.encode
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._started = False

    @property
    def policies(self) -> dict[str, NDArray[np.float64]]:
        """The other players' policies by role: (copies, observations, actions), with an axis for
        members after the first if there are several."""
        if not self._started:
            raise InputError(NOT_MADE)
        tables = {role: self._batch.policies(role) for role in self._assigned}
        if self._role in tables:
            tables[self._role] = np.delete(tables[self._role], self._member, axis=1)
        return {role: t[:, 0] if t.shape[1] == 1 else t for role, t in tables.items()}

    @override
    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        """Start an episode in every copy.

        With one seed, copy `i` has the random numbers of run `i` of `simulate`. With a list, it is
        a `gym_env` that was reset with ``seed[i]``.
        """
        if "reset_mask" in (options or ()):
            raise InputError("reset_mask is not offered: each copy resets itself when it ends")
        if "checkpoint" in (options or ()):
            raise InputError(f"a vector environment takes no checkpoint: {_REMEDY}")
        seedings = [
            (copies, *seed_and_run(own, options))
            for copies, own in self._seeds(seed)
            if own is not None or not self._started
        ]
        for seeding in seedings:
            self._batch.seed(*seeding, keep_learners=self._started)
        super().reset(seed=seedings[0][1] if seedings else None)
        self._started = True
        self._played = np.zeros(self.num_envs, int)  # rounds of the episode
        self._resting = np.zeros(self.num_envs, bool)  # the next step only resets these
        self._batch.restart()
        return self._encode(self._batch.observations()), {}

    @override
    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        batch = self._batch
        infos: dict[str, Any] = {}
        batch.advance(self._legal(actions))
        payoffs, seen, ended = batch.payoffs(), batch.observations(), batch.ended()
        same_step = self.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP
        over = ended if same_step else ended & ~self._resting
        if self.rounds > 1:
            self._played += over
            over = self._played == self.rounds
            self._played[over] = 0
        if not same_step:
            self._resting = over.copy()
            batch.hold(over)
            ended = ended & ~over
        elif over.any():
            infos = {"final_obs": self._encoding.one_by_one(seen, over), "_final_obs": over.copy()}
            infos |= {"final_info": {}, "_final_info": over.copy()}
        if not self.game.simultaneous and ended.any():
            batch.start_matches()
            seen = batch.observations()
        ends = (np.zeros_like(over), over) if self._has_state else (over, np.zeros_like(over))
        return self._encode(seen), payoffs, *ends, infos

    def _seeds(self, seed: Any) -> list[tuple[range, Any]]:
        """Each seed with the copies that it is for."""
        if not isinstance(seed, Sequence | np.ndarray) or isinstance(seed, str):
            return [(range(self.num_envs), seed)]
        if np.shape(seed) != (self.num_envs,):
            raise InputError(
                f"seed should be one whole number, or a list of {self.num_envs:,} with one for "
                f"each copy (got shape {np.shape(seed)})"
            )
        return [(range(copy, copy + 1), own) for copy, own in enumerate(seed)]

    def _legal(self, given: Any) -> NDArray[Any]:
        if not self._started:
            raise InputError(NOT_STARTED)
        actions, count = np.asarray(given), self.player.actions
        if actions.shape != (self.num_envs,) or actions.dtype.kind not in "iu":
            raise InputError(
                f"actions should be {self.num_envs:,} whole numbers "
                f"(got {actions.dtype} of shape {actions.shape})"
            )
        if actions.min() < 0 or actions.max() >= count:
            copy = np.flatnonzero((actions < 0) | (actions >= count))[0]
            raise InputError(
                f"actions should be from 0 to {count - 1} (got {actions[copy]} in copy {copy})"
            )
        return actions
