"""Edge lists as users have them are read rightly, or refused."""

import gc
import io
import itertools
import pickle
import tomllib

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import learngames as lg

PATH = [(0, 0), (1, 0), (1, 1), (2, 1)]
JOINED = [[1, 0], [1, 1], [0, 1]]
NAMED = [(f"s{sender}", f"r{receiver}") for sender, receiver in PATH]
CSV = "0,0\n1,0\n1,1\n2,1\n"


def marked(pairs, kind=nx.Graph):
    """A graph whose second role was added first, so that it lists every edge in reverse."""
    graph = kind()
    graph.add_nodes_from([second for _, second in pairs], bipartite=1)
    graph.add_nodes_from([first for first, _ in pairs], bipartite=0)
    graph.add_edges_from(pairs)
    return graph


def weighted():
    graph = marked(NAMED)
    graph.edges["s0", "r0"]["weight"] = 2
    return graph


def with_strangers():
    graph = marked([*NAMED, ("s9", "r0"), ("s0", "r9")])
    graph.add_edge("s0", "r1", broken=True)
    return graph


# A view keeps its graph only weakly.
MARKED, MULTI, NUMBERED = marked(NAMED), marked(NAMED, nx.MultiGraph), nx.DiGraph(PATH)
WEIGHTED, LARGER, CYCLE = weighted(), with_strangers(), nx.cycle_graph(6)
PART = nx.restricted_view(LARGER, ["s9", "r9"], [("s0", "r1")])
FORMS = {
    "subgraph": marked([*NAMED, ("s9", "r0")]).subgraph(MARKED),
    "edge subgraph": LARGER.edge_subgraph(NAMED),
    "restricted view": PART,
    "restricted view's edges": PART.edges,
    "reversed view": nx.DiGraph([pair[::-1] for pair in PATH]).reverse(copy=False),
    "tuples": PATH,
    "any order": PATH[::-1],
    "set": set(NAMED),
    "generator": (pair for pair in PATH),
    "from 1": np.array(PATH) + 1,
    "numbered through": [(sender, 3 + receiver) for sender, receiver in PATH],
    "argwhere": np.argwhere(JOINED),
    "nonzero": zip(*np.nonzero(JOINED), strict=True),
    "loadtxt": np.loadtxt(io.StringIO(CSV), delimiter=","),
    "csv reader": [line.split(",") for line in CSV.split()],
    "frame": pd.DataFrame(NAMED, columns=["sender", "receiver"]),
    "string array": np.array(NAMED),
    "toml": tomllib.loads("edges = [[0, 0], [1, 0], [1, 1], [2, 1]]")["edges"],
    "numbers and names": [(sender, "xy"[receiver]) for sender, receiver in PATH],
    "marked graph": marked(NAMED),
    "marked graph's edges": MARKED.edges,
    "marked graph's edges with data": MARKED.edges(data=True),
    "marked multigraph": MULTI.edges,
    "directed graph": nx.DiGraph(NAMED),
    "directed graph of numbers": NUMBERED.edges,
    "listed with data": list(nx.DiGraph(NAMED).edges(data=True)),
    "weights left out": WEIGHTED.edges,
}


@pytest.mark.parametrize("edges", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_graph(edges):
    game = lg.CheapTalk(edges=edges)
    assert game.adjacency.tolist() == JOINED
    assert game.members == {"sender": 3, "receiver": 2}
    assert game == game.replace() == pickle.loads(pickle.dumps(game))


def test_the_order_of_the_list_does_not_matter():
    assert lg.CheapTalk(edges=NAMED) == lg.CheapTalk(edges=NAMED[::-1])


def test_complete_bipartite_graph():
    graph = nx.complete_bipartite_graph(3, 2)
    for edges in (graph, graph.edges, graph.edges(), list(graph.edges)):
        assert lg.CheapTalk(edges=edges).adjacency.tolist() == [[1, 1]] * 3


@pytest.mark.parametrize("label", [int, str, "s{}".format, "sender_{}".format])
def test_biases_follow_the_numbers_in_the_labels(label):
    edges = [(label(sender), f"r{other}") for sender in range(12) for other in range(sender + 1)]
    game = lg.CheapTalk(edges=edges, bias=np.arange(12) / 100)
    np.testing.assert_array_equal(game.adjacency, np.tri(12))


def test_an_unmarked_graph_is_never_misread():
    """In whatever order its nodes were added, so long as the first edge starts at a sender."""
    pairs = [(sender, 3 + receiver) for sender, receiver in PATH]
    accepted = 0
    for nodes in itertools.permutations(range(5)):
        graph = nx.Graph()
        graph.add_nodes_from(nodes)
        graph.add_edges_from(pairs)
        if nodes[0] < 3:
            try:
                game = lg.CheapTalk(edges=list(graph.edges))
            except lg.InputError:
                continue
            assert game.adjacency.tolist() == JOINED
            accepted += 1
    assert accepted


@pytest.mark.parametrize(
    ("edges", "cause"),
    [
        (list(nx.Graph(NAMED).edges), "both roles"),
        (CYCLE.edges, "both roles"),
        (MARKED.nodes, "itself"),
        (nx.Graph([(0, 0), (0, 1), (1, 0), (1, 1)]), "both roles"),
        ([(0, 0), (1, 2)], "without gaps"),
        (list(marked(NAMED).edges), "receiver first"),
        ([("s0", "r0"), ("Receiver 1", "Sender 1")], "receiver first"),
        (marked([("a", "b"), ("b", "c")]), "bipartite=0"),
        (nx.compose(marked(NAMED), nx.empty_graph(["alone"])), "'alone' with nobody"),
        ([*PATH, PATH[0]], "2 times"),
        (np.ones((2, 2)), "2 times"),
        (weighted(), "weights"),
        (WEIGHTED.edges(data=True), "weights"),
        ([(0, 0, 0.5)], "pairs"),
        (np.array(PATH).T, "pairs"),
        (["ab"], "pairs"),
        ([0, 1], "pairs"),
        ({0: [0, 1]}, "pairs"),
        ("edges.csv", "pairs"),
        ([], "at least one"),
        ([(0.5, 1)], "labels"),
        ([(np.nan, 1)], "labels"),
        ([(True, False)], "labels"),
        (nx.grid_2d_graph(2, 2), "labels"),
        ([(sender, 0) for sender in range(1001)], "1,000"),
    ],
)
def test_what_is_unclear_is_refused(edges, cause):
    with pytest.raises(lg.InputError, match=f"edges.*{cause}"):
        lg.CheapTalk(edges=edges)


def test_a_view_that_has_outlived_its_graph_is_refused():
    view = marked(NAMED).edges
    gc.collect()
    with pytest.raises(lg.InputError, match="graph `G` itself"):
        lg.CheapTalk(edges=view)


def test_edges_must_fit_the_other_parameters():
    with pytest.raises(lg.InputError, match="population or edges"):
        lg.CheapTalk(edges=PATH, population=3)
    with pytest.raises(lg.InputError, match="bias has 2 values for 3 senders"):
        lg.CheapTalk(edges=PATH, bias=[0, 0.1])
