"""A user's subclass of `Game` works everywhere."""

import numpy as np
import pandas as pd
import pyspiel
import pytest

import learngames as lg
from learngames.ops import where


class Entry(lg.Game):
    """A firm knows its strength. If it enters, the incumbent guesses that strength."""

    cost: float = 1.0

    @property
    def roles(self):
        return {"firm": lg.Role(2, 2), "incumbent": lg.Role(1, 2)}

    @property
    def lotteries(self):
        return {"strength": np.array([0.25, 0.75])}

    @lg.table
    def profits(self):
        return np.array([[0, 2], [4, 6]])

    def play(self, members):
        strength = yield lg.Chance("strength")
        enters = (yield lg.Choice(0, strength)) == 1
        guess = yield lg.Choice(1, reached=enters)
        profit = self.profits[strength, guess] - self.cost
        return where(enters, profit, 0), where(enters, guess == strength, 2)


POLICIES = {"firm": [[1, 0], [0, 1]], "incumbent": [0.5, 0.5]}


def test_its_scores_by_hand():
    scores = lg.score(Entry(), POLICIES)
    assert (scores.payoff_firm, scores.payoff_incumbent) == (0.75 * 4, 0.25 * 2 + 0.75 / 2)
    assert (scores.gain_firm, scores.gain_incumbent) == (0, 0.75 / 2)


def test_the_engines_agree():
    kernel, env = (
        lg.simulate(Entry(cost=2), lg.SoftmaxQ(temperature=1), runs=2, periods=50, engine=engine)
        for engine in ("kernel", "env")
    )
    pd.testing.assert_frame_equal(kernel.table, env.table, check_exact=True)


def test_the_vector_env_pays_a_player_who_may_not_move():
    envs = lg.gym_vector_env(Entry(), "incumbent", POLICIES["firm"], 4000)
    idle = envs.reset(seed=0)[0] == 1
    assert idle.mean() == pytest.approx(0.25, abs=0.03)
    np.testing.assert_array_equal(envs.step(np.ones(4000, int))[1], np.where(idle, 2, 1))


def test_openspiel_reads_it(tmp_path):
    lg.write_gambit(Entry(), tmp_path / "entry.efg")
    game = pyspiel.load_efg_game((tmp_path / "entry.efg").read_text())
    ours = lg.score(Entry(), dict.fromkeys(POLICIES, [0.5, 0.5]))
    theirs = pyspiel.nash_conv(game, pyspiel.UniformRandomPolicy(game))
    assert theirs == pytest.approx(ours.gain_firm + ours.gain_incumbent)
