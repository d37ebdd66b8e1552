"""Many copies of `gym_env` as one compiled Gymnasium vector environment."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from learngames.agents.outside.guest import Outside
from learngames.envs.checks import NOT_MADE, NOT_STARTED, count_of, seed_and_run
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
    one_hot: bool = False,
    autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
) -> GymVectorEnv:
    """Many copies of `gym_env`, stepped together in compiled code.

    Parameters
    ----------
    others
        Rules or tables. Each copy has learners of its own, which go on learning.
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
    return GymVectorEnv(game, role, others, num_envs, member, one_hot, autoreset_mode)


class GymVectorEnv(VectorEnv[Any, Any, Any]):
    """What `gym_vector_env` returns."""

    def __init__(
        self,
        game: Game,
        role: str,
        others: Any,
        num_envs: int,
        member: int,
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
        encoding = Encoding(single_agent_shape(game, role), one_hot)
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

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start a round in every copy. Copy `i` has the random numbers of run `i` of `simulate`."""
        if "reset_mask" in (options or ()):
            raise InputError("reset_mask is not offered: each copy resets itself when it ends")
        if seed is not None or not self._started:
            seed, run = seed_and_run(seed, options)
            self._batch.seed(seed, run, keep_learners=self._started)
        super().reset(seed=seed)
        self._started = True
        self._batch.abandon()
        self._batch.advance()
        return self._encode(self._batch.observations()), {}

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        batch, infos = self._batch, {}
        batch.advance(self._legal(actions))
        payoffs, ended = batch.payoffs(), batch.ended()
        if self.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP and ended.any():
            infos = {
                "final_obs": self._encode(batch.observations()),
                "_final_obs": ended.copy(),
                "final_info": {},
                "_final_info": ended.copy(),
            }
            batch.advance()
        return self._encode(batch.observations()), payoffs, ended, np.zeros_like(ended), infos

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
