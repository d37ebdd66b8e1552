"""Count and rank partitional equilibria without visiting each one.

Payoffs have increasing differences, so a partition is an equilibrium as soon as no state next to a
cut would rather cross it. Equilibria are therefore the paths of a graph whose edges are blocks.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from learngames.errors import InputError
from learngames.games.cheap_talk import CheapTalk

# Relative, since fourth powers on a fine grid are smaller than any sensible absolute tolerance.
TIE = 1e-11
MAX_SEARCH_STATES = 1_000_000

type Blocks = tuple[int, ...]
type Node = tuple[int, tuple[int, ...]]
"""The number of states covered, and the replies to the last block that the blocks so far allow.

Keeping all such replies in one node gives each partition one path, however many replies support it.
"""
type Edge = tuple[float, Node]

START: Node = (0, ())


def tied_with_best(payoffs: NDArray[np.float64]) -> NDArray[np.bool]:
    """Which payoffs, none of them positive, equal the highest along the last axis."""
    return payoffs >= payoffs.max(axis=-1, keepdims=True) * (1 + TIE)


class PartitionSearch:
    """The graph of a game's equilibria, with the best payoff that each node can still add."""

    def __init__(self, game: CheapTalk) -> None:
        self._states = game.n_states
        self._sender = game.sender_table[0, :, 0]
        self._receiver = game.state_probabilities[:, None] * game.receiver_table[0, :, 0]
        self._edges = self._connect()
        self._longest = self._drop_dead_ends()
        self._messages = min(game.roles["sender"].actions, self._longest[START])
        self._best, self.size = self._solve()

    def best_first(self) -> Iterator[tuple[Blocks, list[Node], float]]:
        """Each equilibrium with its path and the receiver's payoff. Ties go by their blocks."""
        heap: list[tuple[float, Blocks, float, list[Node]]] = [(0.0, (), 0.0, [START])]
        while heap:
            bound, blocks, earned, path = heapq.heappop(heap)
            covered = path[-1][0]
            if covered == self._states:
                yield blocks, path[1:], -bound
                continue
            for payoff, node in self._edges[path[-1]]:
                spare = min(self._messages - len(path), self._longest[node])
                if (rest := self._best[node].get(spare)) is not None:
                    longer, total = (*blocks, node[0] - covered), earned + payoff
                    heapq.heappush(heap, (-_rounded(total + rest), longer, total, [*path, node]))

    def babbling(self) -> tuple[list[Node], float]:
        """The path of the single block, and the receiver's payoff."""
        payoff, node = next(edge for edge in self._edges[START] if edge[1][0] == self._states)
        return [node], _rounded(payoff)

    def supporting_replies(self, path: list[Node]) -> list[int]:
        """One action for each block of a path, such that no state would rather cross a cut."""
        replies = [path[-1][1][0]]
        for cut, allowed in reversed(path[:-1]):
            holds = self._holds(cut, list(allowed), replies[-1:])[:, 0]
            replies.append(allowed[holds.argmax()])
        return replies[::-1]

    def _holds(self, cut: int, lower: list[int], upper: list[int]) -> NDArray[np.bool]:
        """For each reply below a cut and each above: do both states beside it keep their side?"""
        below, above = self._sender[cut - 1 : cut + 1]
        stays_below = below[lower, None] >= below[upper] * (1 + TIE)
        return stays_below & (above[upper] >= above[lower, None] * (1 + TIE))

    def _connect(self) -> dict[Node, list[Edge]]:
        """The edges of each node that can be reached, in order of the states covered."""
        reached: list[set[Node]] = [{START}, *(set() for _ in range(self._states))]
        edges: dict[Node, list[Edge]] = {}
        for cut, nodes in enumerate(reached[:-1]):
            if not nodes:
                continue
            payoffs, ends_by_reply = self._blocks_from(cut)
            followers = self._followers(cut, nodes, list(ends_by_reply))
            for node in nodes:
                allowed: dict[int, tuple[int, ...]] = defaultdict(tuple)
                for reply in followers[node]:
                    for end in ends_by_reply[reply]:
                        allowed[end] += (reply,)
                edges[node] = [(payoffs[target[0] - cut - 1], target) for target in allowed.items()]
                for target in allowed.items():
                    reached[target[0]].add(target)
        return edges | {node: [] for node in reached[-1]}

    def _blocks_from(self, cut: int) -> tuple[list[float], dict[int, list[int]]]:
        """Each such block's payoff to the receiver, and the blocks that each action is best for."""
        values = self._receiver[cut:].cumsum(axis=0)
        blocks, replies = tied_with_best(values).nonzero()
        ends_by_reply = defaultdict(list)
        for block, reply in zip(blocks.tolist(), replies.tolist(), strict=True):
            ends_by_reply[reply].append(cut + block + 1)
        return values.max(axis=1).tolist(), ends_by_reply

    def _followers(self, cut: int, nodes: set[Node], upper: list[int]) -> dict[Node, list[int]]:
        """For each node at a cut, the replies to the next block that keep the cut in place."""
        if cut == 0:
            return {START: sorted(upper)}
        lower = list({reply for _, replies in nodes for reply in replies})
        rows, columns = self._holds(cut, lower, upper).nonzero()
        after = defaultdict(list)
        for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
            after[lower[row]].append(upper[column])
        return {node: sorted({up for low in node[1] for up in after[low]}) for node in nodes}

    def _drop_dead_ends(self) -> dict[Node, int]:
        """For each node from which the states can all be covered, the most blocks that do so."""
        longest: dict[Node, int] = {}
        for node in reversed(self._edges):
            self._edges[node] = onward = [edge for edge in self._edges[node] if edge[1] in longest]
            if onward or node[0] == self._states:
                longest[node] = max([longest[target] + 1 for _, target in onward], default=0)
        return longest

    def _solve(self) -> tuple[dict[Node, dict[int, float]], int]:
        """The best payoff to come, by node and spare messages, and the number of equilibria."""
        best: dict[Node, dict[int, float]] = {}
        counts: dict[Node, dict[int, int]] = {}
        for node, spares in self._spare_messages().items():
            if not self._edges[node]:
                best[node], counts[node] = {0: 0.0}, {0: 1}
                continue
            best[node], counts[node] = {}, {}
            for spare in spares:
                most, count = -math.inf, 0
                for payoff, target in self._edges[node]:
                    left = min(spare - 1, self._longest[target])
                    if left in counts[target]:
                        most = max(most, payoff + best[target][left])
                        count += counts[target][left]
                if count:
                    best[node][spare], counts[node][spare] = most, count
        return best, counts[START][self._messages]

    def _spare_messages(self) -> dict[Node, range]:
        """The numbers of spare messages worth telling apart at each node, from last to first."""
        scarce = self._messages < self._longest[START]
        spares = {}
        for node, longest in self._longest.items():
            fewest = min(max(self._messages - node[0], 0), longest) if scarce else longest
            spares[node] = range(fewest, min(longest, self._messages) + 1)
        if (size := sum(map(len, spares.values()))) > MAX_SEARCH_STATES:
            raise InputError(
                f"n_messages: with so many states and fewer messages, the search for equilibria "
                f"would take {size:,} steps; the limit is {MAX_SEARCH_STATES:,}"
            )
        return spares


def _rounded(payoff: float) -> float:
    """To 36 bits, so that sums that differ only by rounding compare as equal."""
    fraction, exponent = math.frexp(payoff)
    return math.ldexp(round(fraction * 2**36), exponent - 36)
