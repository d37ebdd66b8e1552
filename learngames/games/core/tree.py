"""A game's tree, found by playing every history at once, and expected payoffs on it."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from learngames.errors import InputError, unknown
from learngames.games.core.moves import Chance, Choice, Move
from learngames.games.core.prospects import ON_PATH, Policies, Prospects, conditional, mix

if TYPE_CHECKING:
    from learngames.games.core.game import Game

MAX_LEAVES = 2_000_000


class Leaves(NamedTuple):
    """Every history, in depth-first order. The moves' fields are numbers or arrays over leaves."""

    moves: list[Move]
    answers: NDArray[np.int_]  # (moves, leaves)
    chance: NDArray[np.float64]  # (leaves,)
    payoffs: NDArray[np.float64]  # (seats, leaves)


def leaves(game: Game, members: Sequence[int] | None = None) -> Leaves:
    """Play every history of one match."""
    states = np.arange(game.state_count)
    answers, chance = np.zeros((0, len(states)), int), np.full(len(states), 1 / len(states))
    while True:
        play, moves = game.match(members or [0] * len(game.seats), states), []
        try:
            for answer in (None, *answers):
                moves.append(play.send(answer))
        except StopIteration as end:
            if not isinstance(end.value.payoffs, list | tuple) or len(end.value.payoffs) != len(
                game.seats
            ):
                raise InputError(
                    f"{type(game).__name__}.play should return a payoff for each of its "
                    f"{len(game.seats)} seats"
                ) from None
            payoffs = np.array(
                [np.broadcast_to(payoff, chance.shape) for payoff in end.value.payoffs], float
            )
            return Leaves(moves, answers, chance, payoffs)
        move = moves[-1]
        branches = np.broadcast_to(_branches(game, move), chance.shape)
        if branches.sum() > MAX_LEAVES:
            raise InputError(
                f"the game tree has more than {MAX_LEAVES:,} leaves, which is the limit"
            )
        parent = np.repeat(np.arange(len(chance)), branches)
        answer = np.arange(len(parent)) - (np.cumsum(branches) - branches)[parent]
        states = states[parent]
        answers, chance = np.vstack([answers[:, parent], answer]), chance[parent]
        if isinstance(move, Chance):
            chance = chance * np.asarray(game.lotteries[move.name])[answer]
        elif not isinstance(move, Choice):
            chance = chance / branches[parent]


def _branches(game: Game, move: Move) -> NDArray[np.int_] | int:
    if isinstance(move, Chance) and move.name not in game.thresholds:
        raise InputError(unknown("lottery", move.name, game.thresholds))
    if not isinstance(move, Choice):
        return len(game.lotteries[move.name]) if isinstance(move, Chance) else move.count
    name = game.seats[move.seat]
    if np.min(move.sees) < 0 or np.max(move.sees) >= game.roles[name].observations:
        raise InputError(f"{name} is shown an observation outside its policy table")
    return np.where(move.reached, game.roles[name].actions, 1)


class Sequences(NamedTuple):
    """One seat's *sequences*: 0 before it has moved, else 1 + the flat index of its last move."""

    at_leaf: NDArray[np.int_]
    before: NDArray[np.int_]  # the sequence that leads to each observation
    levels: list[NDArray[np.int_]]  # the observations of each of the seat's moves


class Tree:
    """The sequence form of a game of two seats in which players recall their own moves."""

    def __init__(self, game: Game) -> None:
        self.game, self.leaves = game, leaves(game)

    def payoff_ranges(self) -> dict[str, tuple[float, float]]:
        seats, payoffs = np.array(self.game.seats), self.leaves.payoffs
        return {
            role: (float(payoffs[seats == role].min()), float(payoffs[seats == role].max()))
            for role in self.game.roles
        }

    def random_play(self) -> dict[str, Prospects]:
        """For a game in which all move at once."""
        found: dict[str, list[NDArray[np.float64]]] = {role: [] for role in self.game.roles}
        moves = zip(self.leaves.moves, self.leaves.answers, strict=True)
        choices = {move.seat: (move, answer) for move, answer in moves if isinstance(move, Choice)}
        for seat, (move, answer) in sorted(choices.items()):
            name, chance = self.game.seats[seat], self.leaves.chance
            place = move.sees * self.game.roles[name].actions + answer
            values = np.bincount(place, chance * self.leaves.payoffs[seat])
            found[name].append(values / np.bincount(place, chance))
        return {
            name: Prospects.of_one_move(
                policy,
                np.resize(found[name], policy.shape) / policy.shape[2],
                np.full(policy.shape[:3], 1 / policy.shape[2]),
            )
            for name, policy in self.game.uniform_policies().items()
        }

    def prospects(self, policies: Policies) -> dict[str, Prospects]:
        if len(self.game.seats) != 2 or len(self.game.roles) != 2:
            raise InputError("a game without exactly two players must define its own prospects")
        plans = [self._plan(seat, policies[role]) for seat, role in enumerate(self.game.seats)]
        return {
            role: self._prospects(seat, plans[seat], mix(self.game.partners(role), plans[1 - seat]))
            for seat, role in enumerate(self.game.seats)
        }

    @cached_property
    def sequences(self) -> list[Sequences]:
        return [self._trace_sequences(seat) for seat in range(len(self.game.seats))]

    @cached_property
    def matrices(self) -> list[NDArray[np.float64]]:
        """For each seat: (payoff times chance, or chance alone; other's sequence; own sequence)."""
        sizes = [1 + role.observations * role.actions for role in self.game.roles.values()]
        matrices = []
        for seat in range(2):
            matrix = np.zeros((2, sizes[1 - seat], sizes[seat]))
            place = self.sequences[1 - seat].at_leaf, self.sequences[seat].at_leaf
            np.add.at(matrix[0], place, self.leaves.chance * self.leaves.payoffs[seat])
            np.add.at(matrix[1], place, self.leaves.chance)
            matrices.append(matrix)
        return matrices

    def _trace_sequences(self, seat: int) -> Sequences:
        role = self.game.roles[self.game.seats[seat]]
        last, before = np.zeros(len(self.leaves.chance), int), np.zeros(role.observations, int)
        levels = []
        for move, answer in zip(self.leaves.moves, self.leaves.answers, strict=True):
            if isinstance(move, Choice) and move.seat == seat:
                sees, reached, _ = np.broadcast_arrays(move.sees, move.reached, last)
                before[sees[reached]] = last[reached]
                levels.append(np.unique(sees[reached]))
                seen = np.concatenate(levels)
                if len(set(seen)) < len(seen) or (before[sees] != last)[reached].any():
                    raise InputError(
                        f"{self.game.seats[seat]} forgets its own moves: give each of its moves "
                        "observations of its own, which tell its earlier actions apart"
                    )
                last = np.where(reached, 1 + sees * role.actions + answer, last)
        return Sequences(last, before, levels)

    def _plan(self, seat: int, policy: NDArray[np.float64]) -> NDArray[np.float64]:
        """The probability that the player's own moves allow each sequence."""
        _, before, levels = self.sequences[seat]
        plan = np.zeros((*policy.shape[:2], 1 + policy[0, 0].size))
        plan[..., 0] = 1
        for seen in levels:
            own = _sequences_at(seen, policy.shape[-1])
            plan[..., own] = plan[..., before[seen], None] * policy[..., seen, :]
        return plan

    def _prospects(
        self, seat: int, plan: NDArray[np.float64], other: NDArray[np.float64]
    ) -> Prospects:
        role = self.game.roles[self.game.seats[seat]]
        _, before, levels = self.sequences[seat]
        worth, reach = (other @ matrix for matrix in self.matrices[seat])
        payoff = (plan * worth).sum(axis=-1)
        for seen in reversed(levels):
            own = _sequences_at(seen, role.actions)
            for total, part in (
                (worth, worth[..., own].max(axis=-1)),
                (reach, reach[..., own[:, 0]]),
            ):
                np.add.at(total, (..., before[seen]), part)  # type: ignore[arg-type]
        shape = (*plan.shape[:2], role.observations, role.actions)
        joint, reach = worth[..., 1:].reshape(shape), reach[..., 1:].reshape(shape)
        on_path = reach[..., 0] * plan[..., before] > ON_PATH
        return Prospects(payoff, worth[..., 0], conditional(joint, reach), on_path)


def _sequences_at(observations: NDArray[np.int_], actions: int) -> NDArray[np.int_]:
    return 1 + observations[:, None] * actions + np.arange(actions)
