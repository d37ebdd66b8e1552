"""Selten and Chmura's games, and that held-out games have no say in their own parameters."""

import numpy as np
import pandas as pd
import pytest

import learngames as lg
from learngames.studies.two_by_two import GAMES, NASH, PEOPLE, Model, benchmarks, report


def test_the_games_come_in_pairs_with_one_equilibrium():
    nash = benchmarks()[NASH].play[0]
    assert nash[0] == pytest.approx([1 / 11, 10 / 11])  # by hand, from the two indifferences
    assert nash[:6] == pytest.approx(nash[6:])
    assert [np.ptp(game.payoffs.sum(axis=0)) == 0 for game in GAMES] == [True] * 6 + [False] * 6


def test_a_pair_of_games_is_predicted_without_either():
    play = np.array([PEOPLE + 0.1, PEOPLE + 0.11])
    play[0, [2, 8]] += 0.1  # the first setting is the better one in all other games
    model = Model(pd.DataFrame({"step": [1, 2]}), play)
    errors = (model.held_out() - PEOPLE)[:, 0]
    assert errors == pytest.approx([0.11, 0.11, 0.2, 0.11, 0.11, 0.11] * 2)


def test_the_ranking_against_plain_matrix_games(tmp_path):
    options = {"runs": 2, "periods": 20}
    over = {"game.number": list(range(1, 13)), "agents.precision": [2.0, 0.5]}
    game = lg.SeltenChmura(population=4)
    sweep = lg.sweep(
        game, lg.EWA(), over=over, average_over=1, out=tmp_path, progress=False, **options
    )
    distances = {}
    for precision in over["agents.precision"]:
        games = [lg.MatrixGame(*each.payoffs, population=4) for each in GAMES]
        results = [lg.simulate(each, lg.EWA(precision=precision), **options) for each in games]
        play = [[own[..., 0].mean() for own in each.policies.values()] for each in results]
        distances[precision] = ((play - PEOPLE) ** 2).sum() / 12
    ranking, _ = report({"ewa": sweep}).tables.values()
    row, best = ranking.set_index("model").loc["ewa"], min(distances, key=distances.get)
    assert row["in sample"] == pytest.approx(distances[best], abs=1e-4)
    assert row["parameters"] == f"precision={best:g}*"
    assert ranking["held out"].is_monotonic_increasing
