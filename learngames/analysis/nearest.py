"""The equilibrium in pure strategies whose outcome is nearest to that of given policies.

The distance is total variation: the probability with which play departs from the equilibrium's.
"""

import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from learngames.analysis.signalling.equilibria import has_partition_equilibria
from learngames.analysis.signalling.partition_search import Blocks, PartitionSearch
from learngames.analysis.signalling.reached import induced_actions
from learngames.games.cheap_talk import CheapTalk
from learngames.games.core.game import Game
from learngames.games.core.moves import Choice
from learngames.games.core.prospects import Policies

MAX_PURE_STRATEGIES = 4096
MAX_WORK = 5_000_000
TIE = 1e-9

Nearest = tuple[Any, float]
UNKNOWN: Nearest = None, math.nan


def nearest_equilibria(game: Game, policies: Policies) -> list[Nearest]:
    """For each run, the equilibrium and its distance, or `UNKNOWN` if none can be named."""
    if has_partition_equilibria(game):
        search, outcomes = _NearestPartition(game), induced_actions(game, policies).mean(axis=1)
        return [search.nearest(game.state_probabilities[:, None] * each) for each in outcomes]
    if _can_list_strategies(game):
        return _nearest_pure(game, policies)
    return [UNKNOWN] * len(policies[game.seats[0]])


class _NearestPartition(PartitionSearch):
    """Finds the nearest of all partitional equilibria, with any pure replies that support them."""

    def __init__(self, game: CheapTalk) -> None:
        super().__init__(game)
        self._ends = [self._blocks_from(cut)[1] for cut in range(game.n_states)]
        self._cost = int(self._messages < self._longest[0, ()])  # count blocks only if it matters

    def nearest(self, joint: NDArray[np.float64]) -> Nearest:
        """`joint` gives the probability of each state and action."""
        shared = np.vstack([np.zeros(joint.shape[1]), joint.cumsum(axis=0)]).T.tolist()
        # At each cut, by last reply and messages used: the most mass in common, and the blocks.
        best: list[dict[tuple[int, int], tuple[float, Blocks]]] = [{} for _ in shared[0]]
        best[0][0, 0] = 0.0, ()
        for cut, ends in enumerate(self._ends):
            ways, replies = list(best[cut].items()), list(ends)
            holds = np.ones((1, len(replies)), bool)
            if cut:
                holds = self._holds(cut, [reply for (reply, _), _ in ways], replies)
            for way, position in np.argwhere(holds).tolist():
                (_, used), (mass, blocks) = ways[way]
                reply = replies[position]
                for end in ends[reply] if used < self._messages else ():
                    longer = mass + shared[reply][end] - shared[reply][cut], (*blocks, end - cut)
                    key = reply, used + self._cost
                    best[end][key] = max(best[end].get(key, longer), longer, key=_merit)
        mass, blocks = max(best[-1].values(), key=_merit)
        return blocks, max(round(1 - mass, 12), 0.0)


def _merit(way: tuple[float, Blocks]) -> tuple[float, int]:
    return round(way[0], 12), -len(way[1])


def _can_list_strategies(game: Game) -> bool:
    if len(game.roles) != 2 or sum(game.members.values()) != 2:
        return False
    counts = [role.actions**role.observations for role in game.roles.values()]
    return (
        max(counts) <= MAX_PURE_STRATEGIES
        and sum(counts) * len(game.tree.leaves.chance) <= MAX_WORK
    )


def _nearest_pure(game: Game, policies: Policies) -> list[Nearest]:
    tree, roles = game.tree.leaves, game.roles
    strategies = [
        np.array(list(itertools.product(range(role.actions), repeat=role.observations)))
        for role in roles.values()
    ]
    first, second = (
        _leaf_chances(game, seat, np.eye(role.actions)[strategies[seat]])
        for seat, role in enumerate(roles.values())
    )
    is_nash = np.ones((len(first), len(second)), bool)
    for seat, own in enumerate(tree.payoffs):
        payoffs = (first * (tree.chance * own)) @ second.T
        is_nash &= payoffs >= payoffs.max(axis=seat, keepdims=True) - TIE * np.ptp(own)
    played = [_leaf_chances(game, seat, policies[role][:, 0]) for seat, role in enumerate(roles)]
    if not is_nash.any():
        return [UNKNOWN] * len(played[0])
    found = []
    for outcome in played[0] * played[1] * tree.chance:
        shared = np.where(is_nash, (first * outcome) @ second.T, -1)
        pair = np.unravel_index(shared.argmax(), shared.shape)
        actions = {role: tuple(strategies[s][pair[s]].tolist()) for s, role in enumerate(roles)}
        found.append((actions, max(round(1 - float(shared[pair]), 12), 0.0)))
    return found


def _leaf_chances(game: Game, seat: int, policies: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each of a seat's policies, how likely its own moves are to allow each leaf."""
    tree = game.tree.leaves
    chances = np.ones((len(policies), len(tree.chance)))
    for move, answer in zip(tree.moves, tree.answers, strict=True):
        if isinstance(move, Choice) and move.seat == seat:
            chances *= np.where(move.reached, policies[:, move.sees, answer], 1)
    return chances
