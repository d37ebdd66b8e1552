"""A game's moves, and who makes them."""

import inspect
import math
from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from copy import copy, replace
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Annotated, Any, ClassVar, Self, override

import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict, Field, field_validator, model_validator

from learngames.errors import InputError
from learngames.games.core.graph import Edges, adjacency_matrix, check_edges, read_edges
from learngames.games.core.memory import Memory
from learngames.games.core.moves import Choice, Match, Move, Play, cumulative_thresholds, play_out
from learngames.games.core.script import Script
from learngames.games.core.tables import table
from learngames.ops import Value
from learngames.parameters import Parameters
from learngames.simd.shared import SharedArrays

MAX_POPULATION = 1_000
MAX_SEATS = 100
MAX_POLICY_ENTRIES = 4_000_000


@dataclass(frozen=True)
class Role:
    """A part in a game.

    Parameters
    ----------
    observations, actions
        The shape of its policy table.
    seats
        How many of its members take part in a match.
    grid
        The shape of the grid on which its actions are ordered, if they are.
    """

    observations: int
    actions: int
    seats: int = 1
    grid: tuple[int, ...] | None = None


def all_choose(seats: int, sees: Value = 0) -> Generator[Move, Value, list[Value]]:
    """The moves of so many seats that choose at once: ``actions = yield from all_choose(3)``."""
    actions = []
    for seat in range(seats):
        actions.append((yield Choice(seat, sees)))
    return actions


class ExtensiveForm(Parameters):
    """All that it takes to play a game. `Game` adds what is computed from that."""

    model_config = ConfigDict(ignored_types=(table,))

    own_states: ClassVar[int] = 1
    """How many states the game carries from round to round, apart from `memory`. A subclass sets a
    number, or defines a property."""
    symmetric_seats: ClassVar[bool] = False
    """Declares that seats of one role which swap actions swap payoffs, where `play` does not show
    it. The metrics then walk one order of their actions only."""

    population: Annotated[int, Field(ge=1, le=MAX_POPULATION)] | None = None
    edges: Edges | None = None
    memory: Annotated[int, Field(ge=0)] = 0

    @cached_property
    def roles(self) -> dict[str, Role]:
        """Each role by name. A class describes one round, and `memory` adds its observations."""
        raise InputError(f"{type(self).__name__} should define `roles`")

    def play(self, members: Sequence[Value]) -> Play:
        """Yield the moves of one match, and return each seat's payoff.

        `members` says who sits in each seat. The code is traced, so it uses `learngames.ops` where
        plain Python would branch on a move. A game with `own_states` also takes the `state`, and
        returns the payoffs and the next state.
        """
        raise InputError(f"{type(self).__name__} should define `play`")

    @cached_property
    def lotteries(self) -> dict[str, NDArray[np.float64]]:
        """The probabilities of each `Chance` move's outcomes."""
        return {}

    def check_parameters(self) -> None:
        """Raise `ValueError` if the parameters do not fit together."""

    def match(self, members: Sequence[Value], state: Value = 0) -> Match:
        """One match, as every engine plays it."""
        play = partial(self.script.match, members)
        return self.numbering.match(play, state) if self.memory else play(state)

    @cached_property
    def script(self) -> Script:
        return Script(self)

    @cached_property
    def state_count(self) -> int:
        """How many states a round can start in."""
        return self.own_states * self.numbering.histories

    @cached_property
    def stage_game(self) -> Self:
        """The game without `memory`."""
        settings: dict[str, Any] = self.settings() | {"memory": 0}
        return self.model_construct(**settings) if self.memory else self

    @cached_property
    def numbering(self) -> Memory:
        actions = [
            role.actions for role in self.stage_game.roles.values() for _ in range(role.seats)
        ]
        return Memory(actions, self.memory, self.own_states)

    def observation(self, seat: int, state: Value) -> Value:
        """In a game with a state: the row of its policy that a seat plays by."""
        return self.numbering.observation(seat, state)

    @cached_property
    def seats(self) -> tuple[str, ...]:
        """The role in each seat of a match."""
        return tuple(name for name, role in self.roles.items() for _ in range(role.seats))

    @cached_property
    def seated(self) -> tuple[int, ...]:
        """With fixed partners: which member of its role is in each seat."""
        return tuple(member for role in self.roles.values() for member in range(role.seats))

    @cached_property
    def members(self) -> dict[str, int]:
        """How many learners hold each role."""
        if self.edges is not None:
            return dict(zip(self.roles, self.adjacency.shape, strict=True))
        return {name: role.seats * (self.population or 1) for name, role in self.roles.items()}

    @cached_property
    def matches(self) -> int:
        """How many matches make a round."""
        return self.members[self.seats[0]] // self.roles[self.seats[0]].seats

    @property
    def fixed_partners(self) -> bool:
        """Whether every member has the same seat in the one match of every round."""
        return sum(self.members.values()) == len(self.seats)

    @cached_property
    def moves(self) -> list[Move]:
        """The moves of a match. What depends on earlier moves is an array."""
        moves: list[Move] = []
        zeros = np.zeros(2, int)

        def answer(move: Move) -> Value:
            moves.append(move)
            return zeros

        play_out(self.match([zeros + member for member in self.seated], zeros), answer)
        return moves

    @cached_property
    def moves_once(self) -> bool:
        """Whether every seat makes exactly one move in every match."""
        choices = [move for move in self.moves if isinstance(move, Choice)]
        seats = sorted(choice.seat for choice in choices if choice.reached is True)
        return len(choices) == len(seats) and seats == list(range(len(self.seats)))

    @cached_property
    def simultaneous(self) -> bool:
        """Whether all move at once, having seen nothing but the state."""
        rows = {role.observations for role in self.roles.values()}
        return rows == {self.state_count} and self.moves_once

    @cached_property
    def thresholds(self) -> dict[str, list[int]]:
        return {
            name: cumulative_thresholds(name, chances) for name, chances in self.lotteries.items()
        }

    @cached_property
    def adjacency(self) -> NDArray[np.bool]:
        """Who can meet whom, with each role's members in the sorted order of their labels."""
        if self.edges is None:
            return np.ones(tuple(self.members.values()), bool)
        return adjacency_matrix(self.edges)

    @table
    def degrees(self) -> NDArray[np.int_]:
        return self.adjacency.sum(axis=1)

    @table
    def neighbours(self) -> NDArray[np.int_]:
        return np.argsort(~self.adjacency, axis=1, kind="stable")[:, : self.degrees.max()]

    def partners(self, role: str) -> NDArray[np.float64]:
        """In a game of two seats: the share of each member's matches that is with each partner."""
        meetings = self.adjacency / self.degrees[:, None]
        meetings = meetings if role == self.seats[0] else meetings.T
        return meetings / meetings.sum(axis=1, keepdims=True)

    def traced(self, shared: SharedArrays, find: Callable[[Any], ExtensiveForm]) -> Self:
        """A copy whose `match` writes a kernel. `find` picks out each run's game."""
        traced = copy(self)
        vars(traced).update(
            script=self.script.traced(shared, find),
            degrees=shared.lookup(lambda source: find(source).degrees),
            neighbours=shared.lookup(lambda source: find(source).neighbours),
        )
        return traced

    @override
    def kernel_key(self) -> Hashable:
        lotteries = tuple((name, len(chances)) for name, chances in self.lotteries.items())
        players = *self.roles.items(), *self.members.values(), self.edges and self.neighbours.shape
        return type(self), self.script.key, players, lotteries, self.own_states, self.memory

    @classmethod
    @override
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        super().__pydantic_init_subclass__(**options)
        declared = inspect.getattr_static(cls, "roles")

        def roles(game: ExtensiveForm) -> dict[str, Role]:
            if not game.memory:
                return declared.__get__(game)
            rows = game.state_count
            return {
                name: replace(r, observations=rows) for name, r in game.stage_game.roles.items()
            }

        roles.__doc__ = declared.__doc__
        effective = cached_property(roles)
        effective.__set_name__(cls, "roles")
        cls.roles = effective  # type: ignore[method-assign, assignment]

    @override
    def __repr_args__(self) -> Iterator[tuple[str, Any]]:
        usual = type(self).model_fields["memory"].default
        return (pair for pair in super().__repr_args__() if usual or pair != ("memory", 0))

    @field_validator("edges", mode="before")
    @classmethod
    def _read_edges(cls, edges: Any) -> Edges | None:
        return read_edges(edges)

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.stage_game.check_parameters()
        if self.memory:
            self._check_memory()
        if self.edges is not None:
            self._check_edges(self.edges)
        if not isinstance(self.own_states, int | np.integer) or self.own_states < 1:
            raise ValueError(f"own_states should be a whole number above 0 (got {self.own_states})")
        states = self.state_count
        if states > 1 and not self.fixed_partners:
            raise ValueError(
                "a game with memory or a state needs fixed partners: leave out population and "
                f"edges{', or set memory=0' if self.own_states == 1 else ''}"
            )
        entries = sum(self.members[n] * r.observations * r.actions for n, r in self.roles.items())
        if entries > MAX_POLICY_ENTRIES:
            whose = f"with {states:,} states, the" if states > 1 else "the population's"
            raise ValueError(
                f"{whose} policies would have {entries:,} entries a run; "
                f"the limit is {MAX_POLICY_ENTRIES:,}"
            )
        return self

    def _check_memory(self) -> None:
        stage = self.stage_game
        if not stage.simultaneous:
            raise ValueError(
                "memory needs a game in which all move at once, such as a matrix game or one "
                "with strategy_method=True"
            )
        profiles = stage.numbering.profiles
        if self.memory * math.log10(max(profiles, 2)) > 18:  # too large even to compute
            raise ValueError(
                f"memory={self.memory} would give {profiles:,}**{self.memory} states, and policies "
                f"can have at most {MAX_POLICY_ENTRIES:,} entries a run"
            )

    def _check_edges(self, edges: Edges) -> None:
        if self.population is not None:
            raise ValueError("give population or edges, not both")
        if len(self.seats) != 2 or len(self.roles) != 2:
            raise ValueError("edges need a game of two players, each in a role of its own")
        check_edges(edges, self.seats, MAX_POPULATION)
        if not self.moves_once:
            raise ValueError("edges need a game in which each player moves once")
