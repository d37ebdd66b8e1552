"""Expected action values, for rules that reply to the other player's policy."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from learngames.games.core.game import Game
from learngames.ops import Value, maximum, total
from learngames.simd.compiler import Executable
from learngames.simd.lanes import F64, as_lanes
from learngames.simd.program import Program
from learngames.simd.rows import Row
from learngames.simd.shared import SharedArrays
from learngames.simd.tables import Table

# Every action of the other player gets this probability at least. So an observation that its
# policy never causes is read as the result of random play: in cheap talk, as the prior.
TREMBLE = 1e-100


class Terms(NamedTuple):
    """For each observation, the entries of the other's policy that bear on it."""

    entries: NDArray[np.int_]  # (observations, terms): flat indices into the other's policy
    chances: NDArray[np.float64]  # (observations, terms)
    payoffs: NDArray[np.float64]  # (observations, terms, actions), weighted by the chances


@functools.lru_cache(maxsize=64)
def _terms(game: Game, seat: int) -> Terms:
    role = game.roles[game.seats[seat]]
    payoffs, chances = game.tree.matrices[seat][:, 1:, 1:].reshape(
        2, -1, role.observations, role.actions
    )
    # Which terms occur is read off the tree, zero chances included, so it is the same for a form.
    other, own = (game.tree.sequences[each].at_leaf - 1 for each in (1 - seat, seat))
    occurs = np.zeros((role.observations, len(payoffs)), bool)
    occurs[own // role.actions, other] = True
    entries = np.argsort(~occurs, axis=1, kind="stable")[:, : occurs.sum(axis=1).max()]
    seen = np.arange(role.observations)[:, None]
    return Terms(entries, chances[entries, seen, 0], payoffs[entries, seen])


class ExpectedValues:
    """Traces a seat's expected payoffs in a game of two players who each move once."""

    def __init__(
        self, shared: SharedArrays, game: Game, seat: int, find: Callable[[Any], Game]
    ) -> None:
        self._program = shared.program
        self._entries, self._chances, self._payoffs = (
            shared.lookup(lambda source, part=part: _terms(find(source), seat)[part])  # type: ignore[misc]
            for part in range(3)
        )
        other = game.roles[game.seats[1 - seat]]
        self._shape = other.observations, other.actions
        self._policy = Table(self._program, None, F64, 1, other.observations * other.actions)

    def take_policy(self, weights: Callable[[Value], Row]) -> None:
        """Read the other player's weights, row by row."""
        program, (observations, actions) = self._program, self._shape
        wide = Table(program, None, F64, 1, actions)

        def normalise(row: Value) -> None:
            wide.store(0, weights(row))
            policy = maximum(wide.fetch(0) * (1 / total(wide.fetch(0))), TREMBLE)
            program.fold(actions, lambda a: self._policy.set(policy.at(a), 0, row * actions + a))

        program.fold(observations, normalise, unroll=1)

    def at(self, observation: Value) -> Row:
        """Each action's expected payoff, given the observation."""
        program, (_, terms, actions) = self._program, self._payoffs.shape
        sums = Table(program, None, F64, 1, actions)
        sums.store(0, Row(program, actions, lambda _: 0.0))

        def add(term: Value, reach: Value) -> list[Value]:
            probability = self._policy.get(0, self._entries[observation, term])
            payoffs = Row(program, actions, lambda action: self._payoffs[observation, term, action])
            sums.store(0, sums.fetch(0) + payoffs * probability)
            return [reach + self._chances[observation, term] * probability]

        (reach,) = program.fold(terms, add, as_lanes(program, 0, F64), unroll=1)
        return sums.fetch(0) * (1 / maximum(reach, 1e-300))


class Expectations:
    """The same values for every observation, from weights held in NumPy arrays."""

    def __init__(self, game: Game, role: str) -> None:
        seat, program = game.seats.index(role), Program(width=1)
        self.other = game.seats[1 - seat]
        shared = SharedArrays(program, game)
        weights = Table(program, "weights", F64, *game.player(self.other).shape)
        values = Table(program, "values", F64, *game.player(role).shape)
        with program.task(0):
            expected = ExpectedValues(shared, game, seat, lambda source: source)
            expected.take_policy(weights.fetch)
            program.fold(values.rows, lambda row: values.store(row, expected.at(row)), unroll=1)
        self._layout, self._executable = program.layout, Executable(program)
        self._shared = shared.contents(game)

    def __call__(self, weights: NDArray[Any]) -> NDArray[np.float64]:
        """Values (runs, observations, actions) against the other's weights in each run."""
        work = self._layout.blocks(len(weights))
        records = self._layout.named(work)
        records["weights"] = weights
        self._executable.run(work, shared=self._shared)
        return records["values"]
