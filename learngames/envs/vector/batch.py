"""The memory of many paused matches, as NumPy arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from learngames.agents.fixed import FixedPolicy
from learngames.agents.rule import Rule, given_table
from learngames.agents.tracing.calls import bad_weights
from learngames.agents.tracing.compiled_rule import to_policy
from learngames.agents.tracing.traced_role import start_role
from learngames.envs.vector.paused_match import ENDED, PLAY, WEIGH, PausedMatch, stream_field
from learngames.errors import InputError
from learngames.games.core.game import Game
from learngames.player import Player
from learngames.simd.compiler import Executable, jit, run_task
from learngames.simd.streams import first_states

MAX_BYTES = 2**32
_GROUPS_AT_ONCE = 4


class Batch:
    """`count` copies of a game that has one match a round, played from one player's seat."""

    def __init__(self, game: Game, player: Player, others: Mapping[str, Rule], count: int) -> None:
        self._game, self._others, self._count = game, others, count
        self._match = PausedMatch(game, player, others)
        self._layout = layout = self._match.program.layout
        self._groups = -(-count // layout.width)
        if self._groups * layout.block_size > MAX_BYTES:
            raise InputError(
                f"num_envs: {count:,} copies of the game and the other players would pass the "
                f"limit of {MAX_BYTES >> 30} GiB of memory"
            )
        self._executable = Executable(self._match.program)
        self._shared = np.append(self._match.shared.contents(game), 0)
        self._work = layout.blocks(self._groups)
        self._actions = np.zeros(self._groups * layout.width, np.int32)

    def seed(self, seed: int, first_run: int, keep_learners: bool) -> None:
        """Give the copies the random streams, and the fresh learners, of successive runs."""
        runs = range(first_run, first_run + len(self._actions))
        records = self._layout.records(len(runs))
        self._layout.fill(records, self._game)
        for role in self._match.learners:
            start_role(records, role, self._others[role], self._game.players[role], seed, runs)
        for name in self._match.streams:
            records[stream_field(name)][:, 0] = first_states(seed, runs, name)
        for name in self._layout.fields:
            if name.endswith(" streams") or not keep_learners:
                self._write(name, records[name])

    def abandon(self) -> None:
        """Drop the matches under way. Nobody learns from them."""
        self._field("waiting")[:] = ENDED

    def advance(self, actions: NDArray[Any] | None = None) -> None:
        """Play each match on to the player's next move or to its end, or start one if it ended."""
        if actions is not None:
            self._actions[: self._count] = actions
            self._write("action", self._actions)
        self._run(PLAY, actions is not None)
        for role, rule in self._others.items():
            if f"{role} faults" in self._layout.fields and self._read(f"{role} faults", bool).any():
                raise bad_weights(rule)

    def observations(self) -> NDArray[np.int64]:
        return self._read("observation", np.int64).ravel()

    def payoffs(self) -> NDArray[np.float64]:
        return self._read("payoff", np.float64).ravel()

    def ended(self) -> NDArray[np.bool]:
        return self._read("waiting", np.int32).ravel() == ENDED

    def policies(self, role: str) -> NDArray[np.float64]:
        """Another role's policies: (copies, members, observations, actions)."""
        rule, player = self._others[role], self._game.player(role)
        shape = (self._count, self._game.members[role], *player.shape)
        if isinstance(rule, FixedPolicy):
            return np.broadcast_to(given_table("table", rule.table, player), shape)
        self._run(WEIGH, False)
        return to_policy(self._read(f"{role} weights", np.float64).reshape(shape), rule)

    def _run(self, task: int, flag: bool) -> None:
        address = self._executable.address
        _run_in_parts(address, self._work, self._shared, self._groups, task, int(flag))

    def _read(self, name: str, dtype: Any) -> NDArray[Any]:
        copy = self._field(name).astype(dtype, order="C")
        return copy.reshape(-1, *copy.shape[2:])[: self._count]

    def _write(self, name: str, values: NDArray[Any]) -> None:
        field = self._field(name)
        field[:] = values.reshape(field.shape)

    def _field(self, name: str) -> NDArray[Any]:
        """A view with the axes (groups, lanes, rows, columns)."""
        return self._layout.view(self._work, name)

    def __getstate__(self) -> Any:
        raise TypeError("a vector environment cannot be copied or pickled: make another")


@jit
def _run_in_parts(address: int, work: Any, shared: Any, groups: int, task: int, flag: int) -> None:
    """A few groups go through all stages together, so that their memory stays in the cache."""
    for first in range(0, groups, _GROUPS_AT_ONCE):
        part = work[first * (len(work) // groups) :]
        run_task(address, part, shared, min(_GROUPS_AT_ONCE, groups - first), task, flag, 0, 0.0)
