"""The contract that every game keeps."""

import inspect
import math
from collections.abc import Callable, Generator, Hashable, Iterator, Mapping, Sequence
from copy import replace
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Annotated, Any, ClassVar, Self, override

import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict, Field, field_validator, model_validator

from learngames.errors import InputError, unknown
from learngames.games.core.graph import Edges, adjacency_matrix, check_edges, read_edges
from learngames.games.core.memory import Memory
from learngames.games.core.moves import (
    Choice,
    Match,
    Move,
    Play,
    cumulative_thresholds,
    play_out,
)
from learngames.games.core.prospects import Policies, Prospects
from learngames.games.core.script import Script
from learngames.games.core.tree import Tree
from learngames.ops import Value
from learngames.parameters import Parameters
from learngames.player import Player
from learngames.simd.lanes import F64
from learngames.simd.shared import SharedArrays

MAX_POPULATION = 1_000
MAX_SEATS = 100
MAX_POLICY_ENTRIES = 4_000_000


class table[Array](cached_property[Array]):
    """Marks a game's array that `play` indexes. Kernels read it from memory, for each cell."""


@dataclass(frozen=True)
class Role:
    """A role's policy shape, its seats in a match, and the grid of its actions, if ordered."""

    observations: int
    actions: int
    seats: int = 1
    grid: tuple[int, ...] | None = None


def all_choose(seats: int) -> Generator[Move, Value, list[Value]]:
    """The moves of seats that choose at once: ``actions = yield from all_choose(3)``."""
    actions = []
    for seat in range(seats):
        actions.append((yield Choice(seat)))
    return actions


class Game(Parameters):
    """A fixed list of moves, and each seat's payoff at its end.

    A subclass declares its parameters as fields, and gives `roles` and `play`.

    Parameters
    ----------
    population
        How many matches make a round. Each role then has that many learners for each of its
        seats, matched at random in every round.
    edges
        Pairs (member of the first role, member of the second), or a NetworkX graph. In every
        round each member of the first role meets one of its neighbours, drawn uniformly. Members
        are in the sorted order of their labels, with "s2" before "s10".
    memory
        In a game in which all move at once: how many past rounds the players see. An observation
        is a mixed-radix number of those rounds, oldest first. Within a round the player's own
        action comes first, then the others' in seat order.
    """

    model_config = ConfigDict(ignored_types=(table,))

    name: ClassVar[str]
    version: ClassVar[int] = 0  # rises when the same parameters and seed would give other results
    negligible_payoff: ClassVar[float] = 0.0
    """A run may converge while it still tries actions whose values are so near to the best."""

    population: Annotated[int, Field(ge=1, le=MAX_POPULATION)] | None = None
    edges: Edges | None = None
    memory: Annotated[int, Field(ge=0)] = 0

    @classmethod
    @override
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        """A class declares the roles of one round; `roles` adds what they remember."""
        super().__pydantic_init_subclass__(**options)
        declared = inspect.getattr_static(cls, "roles")

        def roles(game: Game) -> dict[str, Role]:
            if not game.memory:
                return declared.__get__(game)
            rows = game.state_count
            return {name: replace(r, observations=rows) for name, r in game.stage.roles.items()}

        cls.roles = cached_property(roles)  # type: ignore[method-assign, assignment]
        cls.roles.__set_name__(cls, "roles")

    @cached_property
    def roles(self) -> dict[str, Role]:
        raise NotImplementedError

    def play(self, members: Sequence[Value]) -> Play:
        """Yield the moves of one match, and return each seat's payoff.

        `members` says who sits in each seat. The same code runs on ints, on arrays and in kernels,
        so it uses `learngames.ops` where plain Python would branch on a move. A game with
        `own_states` also takes the `state`, and returns the payoffs and the next state.
        """
        raise NotImplementedError

    def match(self, members: Sequence[Value], state: Value = 0) -> Match:
        """One match, as every engine plays it."""
        play = partial(self.script.match, members)
        return self.numbering.match(play, state) if self.memory else play(state)

    @cached_property
    def script(self) -> Script:
        return Script(self)

    @property
    def own_states(self) -> int:
        """How many states the game carries from round to round, apart from `memory`."""
        return 1

    @property
    def state_count(self) -> int:
        """How many states a round can start in."""
        return self.own_states * self.numbering.histories

    @cached_property
    def stage(self) -> Self:
        """The game without `memory`."""
        return self.replace(memory=0) if self.memory else self

    @cached_property
    def numbering(self) -> Memory:
        actions = [role.actions for role in self.stage.roles.values() for _ in range(role.seats)]
        return Memory(actions, self.memory, self.own_states)

    def observation(self, seat: int, state: Value) -> Value:
        """In a game with a state: the row of its policy that a seat plays by."""
        return self.numbering.observation(seat, state)

    @property
    def published_setting(self) -> str | None:
        """Names the study whose parameter values are the defaults of its rules in this game."""
        return None

    @cached_property
    def lotteries(self) -> dict[str, NDArray[np.float64]]:
        """The probabilities of each `Chance` move's outcomes."""
        return {}

    def prospects(self, policies: Policies) -> dict[str, Prospects]:
        """What each player can expect from each action, given the others' policies."""
        return self.tree.prospects(policies)

    def measures(self, policies: Policies) -> dict[str, NDArray[Any]]:
        """The game's own columns of a result table, with one value a run."""
        return {}

    @cached_property
    def payoff_ranges(self) -> dict[str, tuple[float, float]]:
        """Each role's lowest and highest payoff."""
        return self.stage.payoff_ranges if self.memory else self.tree.payoff_ranges()

    def initial_range(self, role: str, member: int) -> tuple[float, float]:
        """Where initial Q-values lie: from the payoff under random play to the highest."""
        return float(self._random_play[role].payoff[0, member]), self.payoff_ranges[role][1]

    @property
    def labels(self) -> dict[str, list[Any]]:
        """Each action's natural value or name, by role."""
        return {name: list(range(role.actions)) for name, role in self.roles.items()}

    def describe(self, move: Move, answer: int) -> str:
        """What happened at a move, for the text rendering."""
        if isinstance(move, Choice):
            return f"sees {move.sees} and plays {answer}"
        return f"draws {move.name} {answer}"

    @cached_property
    def seats(self) -> tuple[str, ...]:
        """The role in each seat of a match."""
        return tuple(name for name, role in self.roles.items() for _ in range(role.seats))

    @cached_property
    def members(self) -> dict[str, int]:
        """How many learners hold each role."""
        if self.edges is not None:
            return dict(zip(self.roles, self.adjacency.shape, strict=True))
        return {name: role.seats * (self.population or 1) for name, role in self.roles.items()}

    @property
    def matches(self) -> int:
        """How many matches make a round."""
        return self.members[self.seats[0]] // self.roles[self.seats[0]].seats

    @cached_property
    def players(self) -> dict[str, tuple[Player, ...]]:
        """Each role's learners."""
        lows, highs = zip(*self.payoff_ranges.values(), strict=True)
        return {
            name: tuple(
                Player(
                    f"{name}_{member}",
                    role.observations,
                    role.actions,
                    self.payoff_ranges[name],
                    (min(lows), max(highs)),
                    self.initial_range(name, member),
                    role.grid,
                    partial(self._random_play_values, name, member),
                    self.published_setting,
                )
                for member in range(self.members[name])
            )
            for name, role in self.roles.items()
        }

    def player(self, role: str, member: int = 0) -> Player:
        """What a learner in this role knows of the game."""
        if role not in self.roles:
            raise InputError(unknown("role", role, self.roles))
        if member not in range(self.members[role]):
            raise InputError(f"member must be below {self.members[role]} for {role} (got {member})")
        return self.players[role][member]

    @cached_property
    def moves(self) -> list[Move]:
        """The moves of a match. What depends on earlier moves is an array."""
        moves: list[Move] = []

        def answer(move: Move) -> Value:
            moves.append(move)
            return np.zeros(2, int)

        play_out(self.match([0] * len(self.seats)), answer)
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
    def tree(self) -> Tree:
        return Tree(self)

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

    def uniform_policies(self) -> Policies:
        return {
            name: np.full(
                (1, self.members[name], role.observations, role.actions), 1 / role.actions
            )
            for name, role in self.roles.items()
        }

    def traced(self, shared: SharedArrays, find: Callable[[Any], Game]) -> Self:
        """A stand-in whose `play` writes a kernel. `find` picks out each run's game."""
        traced = self.symbolic(shared.program, F64, find)
        for name in ("roles", "seats", "members", "numbering"):
            traced.__dict__[name] = getattr(self, name)
        for name in dir(type(self)):
            if isinstance(getattr(type(self), name, None), table):
                traced.__dict__[name] = shared.lookup(lambda s, name=name: getattr(find(s), name))  # type: ignore[misc]
        traced.__dict__["script"] = self.script.traced(shared, find, traced)
        return traced

    def kernel_key(self) -> Hashable:
        lotteries = tuple((name, len(chances)) for name, chances in self.lotteries.items())
        return super().kernel_key(), tuple(self.roles.items()), lotteries, self.script.key

    @cached_property
    def _random_play(self) -> Mapping[str, Prospects]:
        if self.memory:
            return self.stage._random_play
        if len(self.seats) == len(self.roles) == 2 or type(self).prospects is not Game.prospects:
            return self.prospects(self.uniform_policies())
        return self.tree.random_play()

    def _random_play_values(self, role: str, member: int) -> NDArray[np.float64]:
        return self._random_play[role].values[0, member].repeat(self.numbering.histories, axis=0)

    @override
    def __repr_args__(self) -> Iterator[tuple[str, Any]]:
        usual = type(self).model_fields["memory"].default
        return (pair for pair in super().__repr_args__() if usual or pair != ("memory", 0))

    @field_validator("edges", mode="before")
    @classmethod
    def _read_edges(cls, edges: Any) -> Edges | None:
        return read_edges(edges)

    def check_parameters(self) -> None:
        """Raise `ValueError` if the parameters do not fit together."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.memory:
            self._check_memory()
        self.check_parameters()
        if self.edges is not None:
            self._check_edges(self.edges)
        entries = sum(self.members[n] * r.observations * r.actions for n, r in self.roles.items())
        if entries > MAX_POLICY_ENTRIES:
            states = self.state_count
            whose = f"with {states:,} states, the" if states > 1 else "the population's"
            raise ValueError(
                f"{whose} policies would have {entries:,} entries a run; "
                f"the limit is {MAX_POLICY_ENTRIES:,}"
            )
        if self.own_states != 1:
            self.stage._check_own_state()
        if self.state_count > 1 and (self.matches > 1 or self.edges is not None):
            raise ValueError(
                "a game with memory or a state needs fixed partners: leave out population and "
                "edges, or set memory=0"
            )
        return self

    def _check_memory(self) -> None:
        # Not through `stage`, whose complaints would name the class a second time.
        stage = self.model_construct(**self.settings() | {"memory": 0})
        stage.check_parameters()
        if not stage.simultaneous:
            raise ValueError(
                "memory needs a game in which all move at once, such as a matrix game or one "
                "with strategy_method=True"
            )
        profiles = math.prod(stage.roles[role].actions for role in stage.seats)
        if self.memory * math.log10(max(profiles, 2)) > 18:
            raise ValueError(
                f"memory={self.memory} would give {profiles:,}**{self.memory} states, and policies "
                f"can have at most {MAX_POLICY_ENTRIES:,} entries a run"
            )

    def _check_own_state(self) -> None:
        if not isinstance(self.own_states, int | np.integer) or self.own_states < 1:
            raise ValueError(f"own_states should be a whole number above 0 (got {self.own_states})")
        if not self.simultaneous:
            raise ValueError(
                "in a game with own_states every seat chooses once a round and sees the state: "
                f"give each role {self.own_states:,} observations, and yield Choice(seat, "
                "sees=state) for each seat"
            )

    def _check_edges(self, edges: Edges) -> None:
        if self.population is not None:
            raise ValueError("give population or edges, not both")
        if len(self.seats) != 2:
            raise ValueError("edges need a game of two players")
        check_edges(edges, self.seats, MAX_POPULATION)
        if not self.moves_once:
            raise ValueError("edges need a game in which each player moves once")
