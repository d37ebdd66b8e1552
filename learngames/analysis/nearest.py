"""The equilibrium whose outcome is nearest to that of given policies.

The distance is total variation: the probability with which play departs from the equilibrium's.
"""

import functools
import math
from typing import Any

import numpy as np

from learngames.analysis.nash import extreme_policies
from learngames.analysis.signalling.equilibria import has_partition_equilibria
from learngames.analysis.signalling.partition_search import Blocks, PartitionSearch
from learngames.analysis.signalling.reached import induced_actions
from learngames.analysis.strategic_form import Floats, StrategicForm
from learngames.errors import InputError
from learngames.games.cheap_talk import CheapTalk
from learngames.games.core.game import Game
from learngames.games.core.prospects import Policies

_DECIMALS = 12

type Nearest = tuple[Any, float]
UNKNOWN: Nearest = None, math.nan


def nearest_equilibria(game: Game, policies: Policies) -> list[Nearest]:
    """For each run, the equilibrium and its distance, or `UNKNOWN` if none can be named."""
    if has_partition_equilibria(game):
        search, outcomes = _NearestPartition(game), induced_actions(game, policies).mean(axis=1)
        return [search.nearest(game.state_probabilities[:, None] * each) for each in outcomes]
    if listed := _listed(game):
        return listed.nearest(policies)
    return [UNKNOWN] * len(policies[game.seats[0]])


class _NearestPartition(PartitionSearch):
    """Finds the nearest of all partitional equilibria, with any pure replies that support them."""

    def __init__(self, game: CheapTalk) -> None:
        super().__init__(game)
        self._ends = [self._blocks_from(cut)[1] for cut in range(game.n_states)]
        self._cost = int(self._messages < self._longest[0, ()])  # count blocks only if it matters

    def nearest(self, joint: Floats) -> Nearest:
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
        return blocks, _distance(mass)


def _merit(way: tuple[float, Blocks]) -> tuple[float, int]:
    return round(way[0], _DECIMALS), -len(way[1])


def _distance(shared: float) -> float:
    return max(round(1 - float(shared), _DECIMALS), 0.0)


class _Listed:
    """A small game's pure equilibria and, where `nash_equilibria` can, its mixed ones."""

    def __init__(self, game: Game) -> None:
        self._form = form = StrategicForm(game)
        first, second = (own.regrets().values == 0 for own in form.payoffs)
        self._is_pure = first & second.T
        try:
            self._extreme = extreme_policies(form)
        except InputError:
            self._extreme = []

    def nearest(self, policies: Policies) -> list[Nearest]:
        """A pure equilibrium wins a tie."""
        roles = self._form.game.roles
        played = [member for role in roles for member in policies[role].swapaxes(0, 1)]
        extreme = self._outcomes(self._extreme) if self._extreme else None
        found = []
        for outcome in self._outcomes(played):
            best = self._nearest_pure(outcome)
            if extreme is not None:
                shared = np.minimum(extreme, outcome).sum(axis=1)
                if not best[1] <= (distance := _distance(shared.max())):
                    tables = [
                        tuple(map(tuple, own[shared.argmax()].tolist())) for own in self._extreme
                    ]
                    best = self._by_role(tables), distance
            found.append(best)
        return found

    def _nearest_pure(self, outcome: Floats) -> Nearest:
        if not self._is_pure.any():
            return UNKNOWN
        first, second = self._form.allowed
        shared = np.where(self._is_pure, (first * outcome) @ second.T, -1)
        pair = np.unravel_index(shared.argmax(), shared.shape)
        actions = [tuple(self._form.strategies[seat][pair[seat]].tolist()) for seat in range(2)]
        return self._by_role(actions), _distance(shared[pair])

    def _outcomes(self, by_seat: list[Floats]) -> Floats:
        first, second = (self._form.leaf_chances(*each) for each in enumerate(by_seat))
        return first * second * self._form.leaves.chance

    def _by_role(self, by_seat: list[Any]) -> dict[str, Any]:
        first, second = self._form.game.seats
        return (
            {first: tuple(by_seat)} if first == second else {first: by_seat[0], second: by_seat[1]}
        )


@functools.lru_cache(maxsize=2)
def _listed(game: Game) -> _Listed | None:
    try:
        return _Listed(game)
    except InputError:  # too large, or not of two players
        return None
