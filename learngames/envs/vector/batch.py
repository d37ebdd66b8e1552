"""The memory of many paused matches, as NumPy arrays."""

from collections.abc import Mapping
from typing import Any, override

import numpy as np
from numpy.typing import NDArray

from learngames.agents.fixed import FixedPolicy
from learngames.agents.rule import Rule, given_table
from learngames.agents.tracing.calls import bad_weights
from learngames.agents.tracing.compiled_rule import ROLE, compile_rule, to_policy
from learngames.agents.tracing.traced_role import start_role
from learngames.envs.vector.paused_match import ENDED, PLAY, PausedMatch
from learngames.errors import InputError
from learngames.games.core.game import Game
from learngames.player import Player
from learngames.simd.compiler import Executable, jit, run_task

MAX_BYTES = 2**32
_GROUPS_AT_ONCE = 4
_SEEDED_BYTES = 2**24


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
        # Views with the axes (groups, lanes, rows, columns).
        self._fields = {name: layout.view(self._work, name) for name in layout.fields}
        self._lanes = np.zeros(self._groups * layout.width, np.int32)

    def seed(self, copies: range, seed: int, first_run: int, keep_learners: bool) -> None:
        """Give these copies the random streams, and the fresh learners, of successive runs."""
        layout, players = self._layout, self._game.players
        names = [n for n in layout.fields if not keep_learners or _comes_from_seed(n)]
        at_once = max(1, _SEEDED_BYTES * layout.width // layout.block_size)
        for done in range(0, len(copies), at_once):  # or the records would double the memory
            part = copies[done : done + at_once]
            runs = range(first_run + done, first_run + done + len(part))
            records = layout.records(len(part))
            layout.fill(records, self._game)
            self._match.nature.start(records, seed, runs)
            for role in self._match.learners:
                start_role(records, role, self._others[role], players[role], seed, runs)
            lanes = np.arange(part.start, part.stop)
            if part[-1] == self._count - 1:  # the spare lanes of the last group repeat this copy
                lanes = np.arange(part[0], len(self._lanes))
                records = records[np.minimum(lanes, part[-1]) - part[0]]
            for name in names:
                self._fields[name][np.divmod(lanes, layout.width)] = records[name]

    def restart(self) -> None:
        """Drop the matches under way, from which nobody learns, and go to the player's move."""
        self._fields["waiting"][:] = ENDED
        self.hold(np.zeros(self._count, bool))
        if self._game.state_count > 1:
            seen = self._game.observation(self._match.seat, self._fields["state"])
            self._fields["observation"][:] = seen
        self.start_matches()

    def hold(self, copies: NDArray[np.bool]) -> None:
        """Let these copies, whose matches have ended, start no other until they are let go."""
        self._write("held", copies)

    def start_matches(self) -> None:
        """Where a match has ended, play the next one up to the player's first move."""
        if not self._game.simultaneous:
            self._pass(answers=False)

    def advance(self, actions: NDArray[Any]) -> None:
        """Play each match on to the player's next move or to its end."""
        self._write("action", actions)
        self._pass(answers=True)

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
        compiled = compile_rule(rule, player)
        learners = compiled.learners(shape[0] * shape[1], rule, player)
        learners["finished"] = self._read("finished", np.int32).repeat(shape[1], axis=0)
        for field in compiled.layout.fields:
            own = f"{role} {field.removeprefix(f'{ROLE} ')}"
            if field.startswith(f"{ROLE} ") and own in self._fields:
                table = learners[field]
                table[:] = self._read(own, table.dtype).reshape(table.shape)
        return to_policy(compiled.weights(learners).reshape(shape), rule)

    def _pass(self, answers: bool) -> None:
        address = self._executable.address
        _run_in_parts(address, self._work, self._shared, self._groups, int(answers))
        if "mistake" in self._fields:
            self._game.script.report(self._read("mistake", int))
        for role, rule in self._others.items():
            if f"{role} faults" in self._fields and self._fields[f"{role} faults"].any():
                raise bad_weights(rule)

    def _read(self, name: str, dtype: Any) -> NDArray[Any]:
        copy = self._fields[name].astype(dtype, order="C")
        return copy.reshape(-1, *copy.shape[2:])[: self._count]

    def _write(self, name: str, values: NDArray[Any]) -> None:
        """One number for each copy. The spare lanes repeat the last, so they make no new fault."""
        self._lanes[: self._count], self._lanes[self._count :] = values, values[-1]
        self._fields[name][:] = self._lanes.reshape(self._fields[name].shape)

    @override
    def __getstate__(self) -> Any:
        raise TypeError("a vector environment cannot be copied or pickled: make another")


def _comes_from_seed(field: str) -> bool:
    return field == "state" or field.startswith("chance ") or field.endswith(" streams")


@jit
def _run_in_parts(address: int, work: Any, shared: Any, groups: int, answers: int) -> None:
    """A few groups go through all stages together, so that their memory stays in the cache."""
    for first in range(0, groups, _GROUPS_AT_ONCE):
        part = work[first * (len(work) // groups) :]
        run_task(address, part, shared, min(_GROUPS_AT_ONCE, groups - first), PLAY, answers, 0, 0.0)
