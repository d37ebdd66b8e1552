"""What a group of members drawn at random does, where it does not matter who does what.

A group of ``k`` has an *outcome*: the sum of its actions, or the unordered list of them. The
chances of the outcomes for every size up to the group's are updated as members join the pool, so
no group is ever listed. Only sums of products are formed, so small chances keep their precision.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from learngames.simd.compiler import jit


class Outcomes(NamedTuple):
    """The outcomes of groups of each size, and the links by which one more action leads to them.

    Size ``k`` has the outcomes from ``starts[k]`` and the links from ``first_links[k]``. Sums need
    no links.
    """

    starts: NDArray[np.int_]
    first_links: NDArray[np.int_]
    links: NDArray[np.int32]  # (links, 4): outcome, smaller outcome, action, times it occurs

    @classmethod
    def of_sums(cls, size: int, actions: int) -> Self:
        starts = np.cumsum([0, *(1 + k * (actions - 1) for k in range(size + 1))])
        return cls(starts, np.zeros(size + 2, int), np.zeros((0, 4), np.int32))

    @classmethod
    def of_lists(cls, lists: NDArray[np.int32]) -> Self:
        """For distinct sorted rows. Their chances will be those of one given order of each."""
        levels, counts = [], [len(lists)]
        while size := lists.shape[1]:
            row, place = np.nonzero(np.diff(lists, prepend=-1))
            times = np.diff(row * size + place, append=lists.size)
            before = np.arange(size - 1) < place[:, None]
            smaller = np.where(before, lists[row, :-1], lists[row, 1:])
            first, which = distinct_rows(smaller)
            levels.append(np.column_stack([row, which, lists[row, place], times]).astype(np.int32))
            lists = smaller[first]
            counts.append(len(lists))
        first_links = np.cumsum([0, 0, *map(len, levels[::-1])])
        return cls(np.cumsum([0, *counts[::-1]]), first_links, np.concatenate(levels[::-1]))

    @property
    def size(self) -> int:
        """How many outcomes the whole group has."""
        return int(self.starts[-1] - self.starts[-2])

    def chances(self, policies: NDArray[np.float64], others: bool) -> NDArray[np.float64]:
        """From (runs, members, actions) to (runs, 1, outcomes). With `others`, to (runs, members,
        outcomes), where each member's group is drawn from the other members."""
        return _chances(np.ascontiguousarray(policies), others, *self)


def distinct_rows(rows: NDArray[np.int32]) -> tuple[NDArray[np.int_], NDArray[np.int_]]:
    """Where each distinct row first occurs, and which of them each row is."""
    keys, bound = np.zeros(len(rows), int), 1
    for column in rows.T:
        radix = int(column.max()) + 1
        if bound * radix >= 2**63:
            keys, bound = np.unique(keys, return_inverse=True)[1], len(rows)
        keys, bound = keys * radix + column, bound * radix
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


@jit
def _chances(
    policies: NDArray[np.float64],
    others: bool,
    starts: NDArray[np.int_],
    first_links: NDArray[np.int_],
    links: NDArray[np.int32],
) -> NDArray[np.float64]:
    runs, members, _ = policies.shape
    pool = members - 1 if others else members
    # Halving the members again and again, `outside[d]` is for all but those of one part at depth d.
    depths = max(1, math.ceil(math.log2(members))) if others else 1
    outside, joined = np.zeros((depths + 1, starts[-1])), np.zeros(depths + 1, np.int64)
    outside[0, 0] = 1.0
    found = np.empty((runs, members if others else 1, starts[-1] - starts[-2]))
    for run in range(runs):
        for member in range(found.shape[1]):
            for depth in range(1, depths + 1):
                width = 1 << (depths - depth) if others else members
                if member % width:
                    continue
                sibling = (member // width ^ 1) * width if others else 0
                chances, joined[depth] = outside[depth], joined[depth - 1]
                for outcome in range(len(chances)):
                    chances[outcome] = outside[depth - 1, outcome]
                for other in range(sibling, min(sibling + width, members)):
                    joined[depth] += 1
                    _join(
                        chances,
                        policies[run, other],
                        joined[depth],
                        pool,
                        starts,
                        first_links,
                        links,
                    )
            for outcome in range(found.shape[2]):
                found[run, member, outcome] = outside[depths, starts[-2] + outcome]
    return found


@jit
def _join(
    chances: NDArray[np.float64],
    policy: NDArray[np.float64],
    joined: int,
    pool: int,
    starts: NDArray[np.int_],
    first_links: NDArray[np.int_],
    links: NDArray[np.int32],
) -> None:
    """Add the `joined`-th member of the `pool`. It is in `size / joined` of the groups so far."""
    whole = len(starts) - 2
    # Groups so small that the members still to come cannot fill them are left behind.
    for size in range(min(joined, whole), max(0, whole - (pool - joined) - 1), -1):
        larger = chances[starts[size] : starts[size + 1]]
        smaller = chances[starts[size - 1] : starts[size]]
        for outcome in range(len(larger)):
            larger[outcome] *= 1 - size / joined
        share = 1 / joined
        for link in range(first_links[size], first_links[size + 1]):
            chance = smaller[links[link, 1]] * policy[links[link, 2]]
            larger[links[link, 0]] += links[link, 3] * share * chance
        for action in range(0 if len(links) else len(policy)):
            chance, shifted = size / joined * policy[action], larger[action:]
            for outcome in range(len(smaller)):
                shifted[outcome] += chance * smaller[outcome]
