"""Edge lists: who can meet whom. What could be read in two ways is refused."""

import re
import reprlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Label = int | str
type Edges = tuple[tuple[Label, Label], ...]

MAX_EDGES = 1_000_000

_HOW_TO_ORIENT = (
    "put the first role's member first in every pair, or pass a NetworkX graph whose nodes have "
    "the attribute bipartite: 0 for the first role and 1 for the second"
)


def read_edges(edges: Any) -> Edges | None:
    """Pairs of labels in a standard order, from any iterable, array, frame or NetworkX graph."""
    if edges is None:
        return None
    if hasattr(edges, "is_directed"):
        pairs = _oriented(edges, _pairs(edges.edges(data=True)))
    elif type(edges).__module__.startswith("networkx."):
        pairs = _oriented(_graph_of(edges), _pairs(edges() if callable(edges) else edges))
    else:
        pairs = _pairs(edges.to_numpy() if hasattr(edges, "to_numpy") else edges)
    if not pairs:
        raise ValueError("should have at least one pair")
    ((commonest, count),) = Counter(pairs).most_common(1)
    if count > 1:
        raise ValueError(f"has the pair {commonest} {count} times; list each pair once")
    first, second = _numbering(pairs)
    if not _numbered_alike(list(first), list(second)):
        _refuse_shared_labels(pairs)
    return tuple(sorted(pairs, key=lambda pair: (first[pair[0]], second[pair[1]])))


def check_edges(edges: Edges, roles: Sequence[str], most_members: int) -> None:
    """Refuse too large a graph, and pairs such as ``("r0", "s0")`` that are plainly reversed."""
    first, second = sides = labels(edges)
    if max(map(len, sides)) > most_members:
        raise ValueError(f"edges must join at most {most_members:,} members of each role")
    misplaced = _named_after(roles[1], roles[0], first), _named_after(roles[0], roles[1], second)
    for one, other in edges:
        if one in misplaced[0] and other in misplaced[1]:
            raise ValueError(f"edges has {one, other}, with the {roles[1]} first; {_HOW_TO_ORIENT}")


def labels(edges: Iterable[tuple[Label, Label]]) -> list[list[Label]]:
    """Each role's labels in the order of its members: sorted, with "s2" before "s10"."""
    return [sorted(set(side), key=_natural_order) for side in zip(*edges, strict=True)]


def adjacency_matrix(edges: Edges) -> NDArray[np.bool]:
    """Whether each member of the first role is joined to each member of the second."""
    first, second = _numbering(edges)
    joined = np.zeros((len(first), len(second)), bool)
    joined[[first[one] for one, _ in edges], [second[other] for _, other in edges]] = True
    return joined


def _graph_of(view: Any) -> Any:
    """The graph behind `G.edges`, whose nodes say who has which role.

    NetworkX has no public way back from a view, and holds the graph only weakly.
    """
    try:
        return getattr(view, "_viewer", view)._graph
    except AttributeError, ReferenceError:
        raise ValueError("should be the graph `G` itself, not this view of it") from None


def _pairs(edges: Any) -> list[tuple[Label, Label]]:
    if isinstance(edges, str | dict) or not isinstance(edges, Iterable):
        raise ValueError("should be a list of pairs, or a NetworkX graph")
    rows = list(islice(edges, MAX_EDGES + 1))
    if len(rows) > MAX_EDGES:
        raise ValueError(f"should have at most {MAX_EDGES:,} pairs")
    pairs, weights = [], set()
    for row in rows:
        ends = list(row) if isinstance(row, tuple | list | np.ndarray) else []
        attributes = ends.pop() if len(ends) == 3 and isinstance(ends[2], Mapping) else {}
        if len(ends) != 2:
            raise ValueError(f"should be pairs of labels, but has {reprlib.repr(row)}")
        pairs.append((_label(ends[0]), _label(ends[1])))
        weights.add(attributes.get("weight", 1))
    if len(weights) > 1:
        raise ValueError("has unequal weights, but neighbours are drawn uniformly; give bare pairs")
    return pairs


def _label(node: Any) -> Label:
    """A whole number is the same label however a file reader has typed it: 3, 3.0 or "3"."""
    if type(node) is int:
        return node
    if isinstance(node, str):
        return int(node) if re.fullmatch("0|[1-9][0-9]*", node) else str(node)
    if isinstance(node, float | np.integer | np.floating) and float(node).is_integer():
        return int(node)
    raise ValueError(f"should have whole numbers or strings as labels, but has {node!r}")


def _oriented(graph: Any, pairs: list[tuple[Label, Label]]) -> list[tuple[Label, Label]]:
    """NetworkX lists an undirected edge from whichever end was added to the graph first."""
    for node, degree in graph.degree:
        if not degree:
            raise ValueError(f"leaves node {node!r} with nobody to meet; join it or remove it")
    side = {_label(node): mark for node, mark in graph.nodes(data="bipartite")}
    if all(mark is None for mark in side.values()):
        if not graph.is_directed():
            _refuse_shared_labels(pairs)
        return pairs
    for one, other in pairs:
        if (side[one], side[other]) not in ((0, 1), (1, 0)):
            raise ValueError(f"has {one, other}, which does not join bipartite=0 to bipartite=1")
    return [(other, one) if side[one] else (one, other) for one, other in pairs]


def _numbered_alike(first: list[Label], second: list[Label]) -> bool:
    """Whether both roles count up from 0, or from 1. An undirected graph's edges never do: its
    first node is never second in a pair, and its last is never first."""
    return any(
        all(side == list(range(start, start + len(side))) for side in (first, second))
        for start in (0, 1)
    )


def _refuse_shared_labels(pairs: list[tuple[Label, Label]]) -> None:
    if shared := {one for one, _ in pairs} & {other for _, other in pairs}:
        raise ValueError(
            f"has {min(shared, key=_natural_order)!r} in both roles, which needs each role to be "
            f"numbered 0, 1, 2, ... without gaps. If some pairs are reversed, {_HOW_TO_ORIENT}"
        )


def _named_after(role: str, other_role: str, side: list[Label]) -> set[Label]:
    stems = {label: str(label).lower().rstrip("0123456789_- ") for label in side}
    return {k for k, stem in stems.items() if role.startswith(stem) > other_role.startswith(stem)}


def _numbering(edges: Iterable[tuple[Label, Label]]) -> list[dict[Label, int]]:
    return [{label: member for member, label in enumerate(side)} for side in labels(edges)]


def _natural_order(label: Label) -> tuple[list[Any], str]:
    if isinstance(label, int):
        return ["", label], ""
    parts = re.split("([0-9]+)", label)
    return [int(part) if k % 2 else part for k, part in enumerate(parts)], label
