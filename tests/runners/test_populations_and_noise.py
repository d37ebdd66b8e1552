"""Populations, graphs, noise and time averages, against answers found without the package."""

import itertools
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chisquare

import learngames as lg

QUICK = lg.SoftmaxQ(decay=5e-3)
UNEVEN = [(0, 0), (0, 1), (0, 2), (1, 1), (2, 1), (2, 2), (3, 2)]
BIASES = [-0.1, 0.0, 0.15, 0.3]
SMALL = {"n_states": 3, "n_messages": 4, "prior": [1, 2, 5]}
GAMES = {
    "noise": lg.CheapTalk(noise=0.3, **SMALL),
    "population": lg.CheapTalk(bias=BIASES, **SMALL),
    "noisy graph": lg.CheapTalk(bias=BIASES, edges=UNEVEN, noise=0.2, **SMALL),
}
each_game = pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)


def assert_identical(first, second):
    pd.testing.assert_frame_equal(first.table, second.table, check_exact=True)
    np.testing.assert_equal(first.policies, second.policies)


def assert_drawn_from(counts, probabilities):
    assert set(counts) == set(probabilities)
    expected = np.array([probabilities[outcome] for outcome in counts]) * counts.total()
    assert chisquare(list(counts.values()), expected).pvalue > 1e-4


def rounds_of(game, count, act):
    """For each round, the list of (agent, observation) at each move."""
    env = lg.GameEnv(game)
    for number in range(count):
        env.reset(seed=None if number else 0)
        moves = []
        for agent in env.agent_iter():
            observation, _, done, _, _ = env.last()
            if not done:
                moves.append((agent, int(observation)))
            env.step(None if done else act)
        yield moves


def pairs_of(moves):
    members = [int(agent.rpartition("_")[2]) for agent, _ in moves]
    return tuple(zip(members[::2], members[1::2], strict=True))


@pytest.mark.parametrize(
    "same", [{"population": 1}, {"bias": [0.15]}, {"edges": [("s", "r")]}, {"noise": 0}], ids=str
)
@pytest.mark.parametrize("engine", ["kernel", "env"])
def test_one_pair_and_no_noise_are_the_baseline(same, engine):
    baseline, options = lg.CheapTalk(bias=0.15), {"runs": 2, "window": 300}
    assert_identical(
        lg.simulate(baseline, QUICK, **options),
        lg.simulate(baseline.replace(**same), QUICK, engine=engine, **options),
    )


@each_game
def test_engines_stop_in_the_same_period(game):
    options = {"runs": 2, "seed": 5, "window": 200, "max_periods": 6_000}
    kernel = lg.simulate(game, QUICK, **options)
    assert_identical(kernel, lg.simulate(game, QUICK, engine="env", **options))
    assert kernel.table.converged.any()


def test_every_matching_is_equally_likely_whatever_came_before():
    matchings = [pairs_of(moves) for moves in rounds_of(lg.CheapTalk(population=3), 3_001, 0)]
    possible = [tuple(enumerate(order)) for order in itertools.permutations(range(3))]
    chances = dict.fromkeys(itertools.product(possible, repeat=2), 1 / 36)
    assert_drawn_from(Counter(itertools.pairwise(matchings)), chances)


def test_on_a_graph_each_sender_meets_one_uniform_neighbour():
    matchings = Counter(map(pairs_of, rounds_of(lg.CheapTalk(edges=UNEVEN), 1_500, 0)))
    possible = itertools.product(*([e for e in UNEVEN if e[0] == s] for s in range(4)))
    assert_drawn_from(matchings, dict.fromkeys(possible, 1 / 6))


@pytest.mark.parametrize("noise", [0.3, 1])
def test_noise_has_the_stated_frequency_in_every_state(noise):
    rounds = rounds_of(GAMES["noise"].replace(noise=noise), 6_000, 2)
    chances = {
        (state, heard): weight / 8 * (noise / 4 + (1 - noise) * (heard == 2))
        for state, weight in enumerate([1, 2, 5])
        for heard in range(4)
    }
    assert_drawn_from(Counter((first[1], second[1]) for first, second in rounds), chances)


def test_a_receiver_on_a_graph_cools_with_its_own_matches():
    rule = lg.SoftmaxQ(learning_rate=1e-30, temperature=1, decay=0.01, initial=[1, 2])
    game = lg.CheapTalk(n_states=2, n_actions=2, edges=[(0, 0), (1, 0), (2, 0), (3, 1)])
    policies = lg.simulate(game, rule, periods=50).policies
    for role, matches in {"sender": [50] * 4, "receiver": [150, 50]}.items():
        odds = policies[role][0, :, 0, 1] / policies[role][0, :, 0, 0]
        np.testing.assert_allclose(np.log(odds), np.exp(0.01 * (np.array(matches) - 1)), rtol=1e-5)


def pair_outcome(game, sender, receiver, bias):
    """Both payoffs of one pair, summed over every course of a match."""
    payoffs = np.zeros(2)
    for state, sent, heard, action in np.ndindex(*sender.shape, *receiver.shape):
        channel = game.noise / len(receiver) + (1 - game.noise) * (sent == heard)
        chance = game.state_probabilities[state] * sender[state, sent] * channel
        miss = game.actions[action] - game.states[state]
        payoffs -= chance * receiver[heard, action] * np.array([miss - bias, miss]) ** 2
    return payoffs


def payoff_of(game, tables, seat, member):
    """A member's payoff a match, where each sender plays once a round."""
    size, biases = len(tables[0]), np.atleast_1d(game.bias)
    edges = game.edges or list(itertools.product(range(size), repeat=2))
    degrees = Counter(sender for sender, _ in edges)
    own = [edge for edge in edges if edge[seat] == member]
    payoffs = [pair_outcome(game, tables[0][s], tables[1][r], biases[s])[seat] for s, r in own]
    return np.average(payoffs, weights=[1 / degrees[s] for s, _ in own])


def gain_of(game, tables, seat, member):
    """Payoffs add up over rows, so each row's best deviation can be found by itself."""
    start, gains = payoff_of(game, tables, seat, member), np.zeros(tables[seat].shape[1:])
    for row, action in np.ndindex(gains.shape):
        changed = [table.copy() for table in tables]
        changed[seat][member, row] = np.eye(gains.shape[1])[action]
        gains[row, action] = payoff_of(game, changed, seat, member) - start
    return gains.max(axis=1).sum()


def entropy(chances):
    return -(chances * np.log(chances)).sum()


@each_game
def test_metrics_against_brute_force(game):
    result = lg.simulate(game, QUICK, periods=200)
    row, prior = result.table.iloc[0], game.state_probabilities
    tables = [p.reshape(-1, *p.shape[-2:]) for p in map(result.policies.get, game.roles)]
    for seat, role in enumerate(game.roles):
        members = range(len(tables[seat]))
        payoffs = [payoff_of(game, tables, seat, member) for member in members]
        gains = [gain_of(game, tables, seat, member) for member in members]
        assert row[f"payoff_{role}"] == pytest.approx(np.mean(payoffs))
        assert row[f"gain_{role}"] == pytest.approx(np.mean(gains))
        if len(members) > 1:
            assert [row[f"payoff_{role}_{member}"] for member in members] == pytest.approx(payoffs)
    joints = prior[:, None] * ((1 - game.noise) * tables[0] + game.noise / 4)
    information = [1 + (entropy(j.sum(axis=0)) - entropy(j)) / entropy(prior) for j in joints]
    assert row.mutual_information == pytest.approx(np.mean(information))


def test_each_sender_learns_by_its_own_bias():
    game = lg.CheapTalk(n_states=3, bias=[-0.5, 0, 0.5])
    agents = {"sender": lg.SoftmaxQ(decay=1e-3), "receiver": np.eye(5)[[0, 2, 4]]}
    senders = lg.simulate(game, agents, periods=5_000).policies["sender"][0]
    assert senders.argmax(axis=-1).tolist() == [[0, 0, 1], [0, 1, 2], [1, 2, 2]]


@pytest.mark.parametrize("stretch", [1, 50, 1_000])
def test_time_averages_are_means_of_the_curves(stretch):
    game, options = GAMES["noisy graph"], {"runs": 3, "periods": 1_000}
    table = lg.simulate(game, QUICK, average_over=stretch, **options).table
    record = range(1_000, 1_000 - stretch, -1)
    curves = lg.simulate(game, QUICK, record=record, **options).curves
    means = curves.drop(columns="period").groupby("run").mean().add_prefix("mean_")
    np.testing.assert_allclose(table[means.columns], means, rtol=1e-12)


def test_partition_equilibria_refuses_noise():
    with pytest.raises(lg.InputError, match="noise"):
        lg.partition_equilibria(lg.CheapTalk(noise=0.1))


def test_a_matrix_game_on_a_graph_is_scored_against_the_partners_met():
    payoffs = np.random.default_rng(0).random((2, 3, 2))
    result = lg.simulate(lg.MatrixGame(*payoffs, edges=UNEVEN), QUICK, periods=20)
    rows, columns = (result.policies[role][0, :, 0] for role in ("row", "column"))
    meetings = np.array([[2, 2, 2], [0, 6, 0], [0, 3, 3], [0, 0, 6]])
    by_row, by_column = rows @ payoffs @ columns.T * meetings
    table = result.table.iloc[0]
    assert [table[f"payoff_row_{k}"] for k in range(4)] == pytest.approx(by_row.sum(axis=1) / 6)
    assert [table[f"payoff_column_{k}"] for k in range(3)] == pytest.approx(
        by_column.sum(axis=0) / [2, 11, 11]
    )


def test_seats_of_one_role_are_filled_uniformly():
    rounds = rounds_of(lg.Market(n_buyers=2, population=2), 2_000, 0)
    seatings = Counter(tuple(agent for agent, _ in moves) for moves in rounds)
    possible = [
        (*buyers[:2], sellers[0], *buyers[2:], sellers[1])
        for buyers in itertools.permutations(f"buyer_{k}" for k in range(4))
        for sellers in itertools.permutations(["seller_0", "seller_1"])
    ]
    assert_drawn_from(seatings, dict.fromkeys(possible, 1 / 48))


def test_idle_lanes_stay_on_the_graph():
    game = lg.MatrixGame(np.eye(7), np.eye(7), edges=[(0, 0), (1, 0), (1, 1)])
    assert_identical(*(lg.simulate(game, QUICK, periods=50, lanes=lanes) for lanes in (1, 8)))
