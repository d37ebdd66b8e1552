"""Expected action values, for rules that reply to the other player's policy."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from learngames.games.core.game import Game
from learngames.games.core.pairs import Terms, reply_terms
from learngames.ops import Value, maximum, total
from learngames.simd.compiler import Executable
from learngames.simd.lanes import F64, as_lanes
from learngames.simd.program import UNROLL_LIMIT, Program
from learngames.simd.rows import Row
from learngames.simd.shared import SharedArrays
from learngames.simd.tables import Table

# Every action of the other player gets this probability at least. So an observation that its
# policy never causes is read as the result of random play: in cheap talk, as the prior.
TREMBLE = 1e-100
_MOST_HELD = 512

_terms = functools.lru_cache(maxsize=64)(reply_terms)


def holds_payoffs(game: Game, seat: int) -> bool:
    """Whether the seat's terms are few, and pay the same at every observation, as in cheap talk.

    Each run then holds them among its parameters, which is far quicker than looking them up.
    """
    _, chances, payoffs = _terms(game, seat)
    alike = (payoffs == payoffs[0]).all() and (chances == chances[0]).all()
    return bool(alike) and payoffs[0].size <= _MOST_HELD and payoffs.shape[2] <= UNROLL_LIMIT


class ExpectedValues:
    """Traces a seat's expected payoffs in a game of two players who each move once."""

    def __init__(
        self, shared: SharedArrays, game: Game, seat: int, find: Callable[[Any], Game]
    ) -> None:
        self._program, self._held = shared.program, holds_payoffs(game, seat)
        self._find: Callable[[Any], Terms] = lambda source: _terms(find(source), seat)
        self._entries, self._chances, self._payoffs = (
            shared.lookup(lambda source, part=part: self._find(source)[part])  # type: ignore[misc]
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
        if self._held:
            return self._from_held(observation, terms, actions)
        sums = Table(program, None, F64, 1, actions)
        sums.store(0, Row(program, actions, lambda _: 0.0))

        def add(term: Value, reach: Value) -> list[Value]:
            probability = self._policy.get(0, self._entries[observation, term])
            payoffs = Row(program, actions, lambda action: self._payoffs[observation, term, action])
            sums.store(0, sums.fetch(0) + payoffs * probability)
            return [reach + self._chances[observation, term] * probability]

        (reach,) = program.fold(terms, add, as_lanes(program, 0, F64), unroll=1)
        return sums.fetch(0) * (1 / maximum(reach, 1e-300))

    def _from_held(self, observation: Value, terms: int, actions: int) -> Row:
        program = self._program

        def held(part: int, *index: int) -> Value:
            return program.parameter(F64, lambda source: self._find(source)[part][0, *index])

        entries = [self._entries[observation, term] for term in range(terms)]
        for entry in entries:
            self._policy.aim(0, entry)
        probabilities = [self._policy.get(0, entry) for entry in entries]

        def expected(part: int, *action: int) -> Value:
            return sum(held(part, term, *action) * p for term, p in enumerate(probabilities))

        scale = 1 / maximum(expected(1), 1e-300)
        return Row(program, actions, [expected(2, a) * scale for a in range(actions)].__getitem__)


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
        self._game, self._shared = game, shared.contents(game)
        self._records: NDArray[Any] = np.zeros(0)

    def __call__(self, weights: NDArray[Any]) -> NDArray[np.float64]:
        """Values (runs, observations, actions) against the other's weights in each run."""
        if len(self._records) != len(weights):
            self._records = self._layout.named(self._layout.blocks(len(weights)))
            self._layout.fill(self._records, self._game)
        records, work = self._records, self._records.view(np.uint32)
        records["weights"] = weights
        self._executable.run(work, shared=self._shared)
        return records["values"]
