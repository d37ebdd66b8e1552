"""Partitional equilibria, against a table worked out exactly and a walk over every partition."""

import itertools
import math
import pickle
from fractions import Fraction
from unittest.mock import Mock

import numpy as np
import pytest

import learngames as lg
from learngames.analysis.equilibria_table import equilibria_report
from learngames.analysis.metrics import metrics

EXPONENTS = {"absolute": 1, "quadratic": 2, "fourth": 4}


def brute_force(bias, n_states, n_messages, n_actions, loss, weights):
    """Each equilibrium's blocks and the receiver's payoff, best first, in exact fractions."""
    states = [Fraction(i, n_states - 1) for i in range(n_states)]
    actions = [Fraction(i, n_actions - 1) for i in range(n_actions)]
    power, bias = EXPONENTS[loss], Fraction(str(bias))
    sender = [[-(abs(a - state - bias) ** power) for a in actions] for state in states]
    best = {}
    for low, high in itertools.combinations(range(n_states + 1), 2):
        values = [
            -sum(weights[s] * abs(a - states[s]) ** power for s in range(low, high))
            for a in actions
        ]
        best[low, high] = max(values), [a for a, v in enumerate(values) if v == max(values)]
    found = []
    for count in range(min(n_messages, n_states)):
        for cuts in itertools.combinations(range(1, n_states), count):
            spans = list(itertools.pairwise((0, *cuts, n_states)))
            if any(
                all(
                    sender[s][own] >= sender[s][other]
                    for span, own in zip(spans, replies, strict=True)
                    for s in range(*span)
                    for other in replies
                )
                for replies in itertools.product(*(best[span][1] for span in spans))
            ):
                payoff = sum(best[span][0] for span in spans) / sum(weights)
                found.append((tuple(high - low for low, high in spans), payoff))
    return sorted(found, key=lambda each: (-each[1], each[0]))


@pytest.mark.parametrize(
    ("bias", "count", "blocks", "payoff"),
    [
        (0, 27, (1,) * 6, 0),
        (0.05, 22, (1,) * 6, 0),
        (0.1, 11, (1,) * 6, 0),
        (0.105, 4, (1, 2, 3), -1 / 60),
        (0.15, 4, (1, 2, 3), -1 / 60),
        (0.155, 3, (2, 4), -11 / 300),
        (0.2, 3, (2, 4), -11 / 300),
        (0.205, 2, (1, 5), -1 / 15),
        (0.3, 2, (1, 5), -1 / 15),
        (3 * 0.1, 2, (1, 5), -1 / 15),
        (0.305, 1, (6,), -7 / 60),
    ],
)
def test_the_baseline_table(bias, count, blocks, payoff):
    equilibria = lg.partition_equilibria(lg.CheapTalk(bias=bias))
    assert (len(equilibria), equilibria[0].blocks) == (count, blocks)
    assert equilibria[0].payoffs == pytest.approx({"receiver": payoff, "sender": payoff - bias**2})
    assert equilibria[-1].is_babbling
    assert equilibria[-1].mutual_information == 0


@pytest.mark.parametrize("loss", EXPONENTS)
def test_agrees_with_a_walk_over_every_partition(loss):
    random = np.random.default_rng(EXPONENTS[loss])
    for _ in range(60):
        n = int(random.integers(2, 8))
        rising = list(range(1, n + 1))
        weights = [[1] * n, rising, rising[::-1], random.integers(1, 4, n).tolist()][
            random.integers(4)
        ]
        settings = {
            "bias": int(random.integers(-4, 13)) / 40,
            "n_states": n,
            "n_messages": int(random.choice([n, n + 2, random.integers(1, n + 1)])),
            "n_actions": int(random.choice([2 * n - 1, n, random.integers(2, 14)])),
            "loss": loss,
        }
        game = lg.CheapTalk(prior=weights, **settings)
        expected = brute_force(weights=weights, **settings)
        equilibria = lg.partition_equilibria(game)
        assert [each.blocks for each in equilibria] == [blocks for blocks, _ in expected], game
        levels = sorted({payoff for _, payoff in expected}, reverse=True)
        for each, (_, payoff) in zip(equilibria, expected, strict=True):
            assert each.payoffs["receiver"] == pytest.approx(float(payoff), abs=1e-14)
            assert each.is_optimal == (levels.index(payoff) == 0)
            assert each.is_second_best == (levels.index(payoff) == 1)
        scores = metrics(
            game, {r: np.array([[each.policies[r]] for each in equilibria]) for r in game.roles}
        )
        assert scores["is_nash"].all(), game
        assert scores["payoff_sender"] == pytest.approx([e.payoffs["sender"] for e in equilibria])


def test_finds_the_tied_reply_that_supports_a_partition():
    game = lg.CheapTalk(bias=0.18, prior="increasing", loss="absolute")
    by_blocks = {each.blocks: each for each in lg.partition_equilibria(game)}
    assert by_blocks[3, 3].actions == pytest.approx((0.4, 0.8))


def test_information_by_hand():
    halves = lg.partition_equilibria(lg.CheapTalk(bias=0, n_messages=2))[0]
    assert halves.blocks == (3, 3)
    assert halves.mutual_information == pytest.approx(math.log(2) / math.log(6))
    assert halves.residual_variance == pytest.approx((2 / 75) / (7 / 60))


def unbiased_count(n_states):
    """With no bias a partition is an equilibrium if neighbouring blocks differ by at most 2."""
    ways = {(size, size): 1 for size in range(1, n_states + 1)}
    for covered in range(1, n_states):
        for last in range(1, covered + 1):
            for size in range(max(1, last - 2), min(last + 2, n_states - covered) + 1):
                key = covered + size, size
                ways[key] = ways.get(key, 0) + ways.get((covered, last), 0)
    return sum(count for (covered, _), count in ways.items() if covered == n_states)


@pytest.mark.parametrize("n_states", [21, 101])
def test_a_huge_set_is_counted_and_not_listed(n_states):
    equilibria = lg.partition_equilibria(lg.CheapTalk(bias=0, n_states=n_states))
    assert equilibria.size == unbiased_count(n_states) > 100_000
    assert equilibria.optimal.blocks == (1,) * n_states
    assert [(e.blocks.count(2), e.is_second_best) for e in equilibria[1:4]] == [(1, True)] * 3
    assert equilibria[-1].blocks == (n_states,)
    for too_many in (iter, lambda e: e[:], lambda e: e[200_000]):
        with pytest.raises(lg.InputError, match="100,000"):
            too_many(equilibria)


def test_an_interrupted_listing_goes_on_where_it_stopped(monkeypatch):
    game = lg.CheapTalk(bias=0)
    equilibria = lg.partition_equilibria(game)
    equilibria[2]
    with monkeypatch.context() as patch:
        patch.setattr(
            "learngames.analysis.signalling.partition_search._rounded",
            Mock(side_effect=MemoryError),
        )
        with pytest.raises(MemoryError):
            list(equilibria)
    assert list(equilibria) == list(lg.partition_equilibria(game))


def test_behaves_as_a_sequence():
    equilibria = lg.partition_equilibria(lg.CheapTalk(bias=0.15))
    assert equilibria[::-1] == list(reversed(equilibria))
    assert equilibria.index(equilibria.babbling) == equilibria.position([6]) == 3
    assert equilibria.position([3, 3]) is None
    assert list(pickle.loads(pickle.dumps(equilibria))) == list(equilibria)
    assert pickle.loads(pickle.dumps(equilibria[0])).actions == equilibria[0].actions
    with pytest.raises(IndexError):
        equilibria[4]


@pytest.mark.parametrize(
    ("game", "cause"),
    [
        (lg.CheapTalk(noise=0.1), "noise"),
        (lg.CheapTalk(bias=[0.1, 0.2]), "bias"),
        (lg.Centipede(), "CheapTalk"),
    ],
)
def test_refuses_other_games(game, cause):
    with pytest.raises(lg.InputError, match=cause):
        lg.partition_equilibria(game)


def test_a_search_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("learngames.analysis.signalling.partition_search.MAX_SEARCH_STATES", 100)
    with pytest.raises(lg.InputError, match="n_messages.*limit is 100"):
        lg.partition_equilibria(lg.CheapTalk(bias=0, n_states=21, n_messages=8))


def test_the_printed_table():
    table, note = equilibria_report(lg.CheapTalk(bias=0.15))
    assert table["blocks"].tolist() == ["1,2,3", "2,4", "1,5", "6"]
    assert table["mark"].tolist() == ["optimal", "second best", "", "babbling"]
    assert note.startswith("4 ")
    table, note = equilibria_report(lg.CheapTalk(bias=0, n_states=21))
    assert table["blocks"].iloc[[0, -1]].tolist() == ["1 (21 times)", "21"]
    assert note.startswith(f"{unbiased_count(21):,} ")
