"""The contract that every game keeps."""

from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any, ClassVar, Self, override

import numpy as np
from numpy.typing import NDArray
from pydantic import model_validator

from learngames.errors import InputError, unknown
from learngames.games.core.estimates import estimate_random_play, payoff_bounds
from learngames.games.core.extensive_form import MAX_POPULATION as MAX_POPULATION
from learngames.games.core.extensive_form import ExtensiveForm
from learngames.games.core.extensive_form import Role as Role
from learngames.games.core.extensive_form import all_choose as all_choose
from learngames.games.core.leaves import Unscorable
from learngames.games.core.moves import Choice, Move
from learngames.games.core.prospects import Policies, Prospects
from learngames.games.core.tables import table as table
from learngames.games.core.transitions import Transitions, check_state_is_seen
from learngames.games.core.tree import Tree
from learngames.player import Player


class Game(ExtensiveForm):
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

    _hooks = ("labels", "lotteries", "own_states", "payoff_ranges", "published_setting")

    name: ClassVar[str]
    version: ClassVar[int] = 0  # rises when the same parameters and seed would give other results
    action_name: ClassVar[str] = "action"  # for the axes of plots
    negligible_payoff: ClassVar[float] = 0.0
    """A run may converge while it still tries actions whose values are so near to the best."""
    tie_tolerance: ClassVar[float | None] = None
    """If set, `is_nash` counts just the actions whose values are so near to the best."""

    @classmethod
    @override
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        """A class that replaces its parent's `play` loses the shortcuts that were made for it."""
        super().__pydantic_init_subclass__(**options)
        if "play" in vars(cls) and super(cls, cls).play is not Game.play:
            for name in {"prospects", "payoff_ranges"} - set(vars(cls)):
                setattr(cls, name, vars(Game)[name])

    @property
    def published_setting(self) -> str | None:
        """Names the study whose parameter values are the defaults of its rules in this game."""
        return None

    def prospects(self, policies: Policies) -> dict[str, Prospects]:
        """What each player can expect from each action in one round, given the others' policies.

        A game with a state starts that round in a state drawn uniformly.
        """
        return self.tree.prospects(policies)

    def measures(self, policies: Policies) -> dict[str, NDArray[Any]]:
        """The game's own columns of a result table, with one value a run.

        A game with a state is given the one row of each policy that is played in some state, and
        the table has the long-run average over the states.
        """
        return {}

    def state_measures(self, states: NDArray[np.int_]) -> dict[str, NDArray[Any]]:
        """Columns that depend on the game's own state. The table has their long-run averages."""
        return {}

    @cached_property
    def payoff_ranges(self) -> dict[str, tuple[float, float]]:
        """Each role's lowest and highest payoff, or bounds on them in a game too large to walk."""
        if self.memory:
            return self.stage_game.payoff_ranges
        try:
            return self.tree.payoff_ranges
        except Unscorable:
            return payoff_bounds(self)

    def initial_range(self, role: str, member: int) -> tuple[float, float]:
        """Where initial Q-values lie: from the payoff under random play to the highest."""
        return float(self.stage_game._random_play[role].payoff[0, member]), self.payoff_ranges[
            role
        ][1]

    @property
    def labels(self) -> dict[str, list[Any]]:
        """Each action's natural value or name, by role."""
        return {name: list(range(role.actions)) for name, role in self.roles.items()}

    def action_levels(self, seat: int) -> NDArray[np.float64]:
        """The amount that each of a seat's actions stands for, or else its number."""
        labels = self.labels[self.seats[seat]]
        named = any(isinstance(label, str) for label in labels)
        return np.array(range(len(labels)) if named else labels, float)

    def describe(self, move: Move, answer: int) -> str:
        """What happened at a move, for the text rendering."""
        if isinstance(move, Choice):
            return f"sees {move.sees} and plays {answer}"
        return f"draws {move.name} {answer}"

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
                    stateless=self.state_count == 1,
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
    def tree(self) -> Tree:
        return Tree(self)

    @cached_property
    def state_transitions(self) -> Transitions:
        return Transitions.of(self.stage_game)

    def uniform_policies(self) -> Policies:
        return {
            name: np.full(
                (1, self.members[name], role.observations, role.actions), 1 / role.actions
            )
            for name, role in self.roles.items()
        }

    @cached_property
    def _random_play(self) -> Mapping[str, Prospects]:
        try:
            return self.prospects(self.uniform_policies())
        except Unscorable:
            return estimate_random_play(self)

    def _random_play_values(self, role: str, member: int) -> NDArray[np.float64]:
        values = self.stage_game._random_play[role].values[0, member]
        return values.repeat(self.numbering.histories, axis=0)

    @model_validator(mode="after")
    def _check_own_state(self) -> Self:
        if self.own_states > 1:
            check_state_is_seen(self.stage_game)
        return self
