"""An outside agent that acts on the past is credited with what it earned, and no other is."""

from collections import deque
from functools import partial

import numpy as np
import pytest

import learngames as lg

PAYOFFS = np.array([[3, 0], [5, 1]])
DILEMMA = lg.MatrixGame(PAYOFFS, PAYOFFS.T)
play = partial(lg.simulate, engine="env")


class TitForTat:
    """The row player starts by defecting. With `slips` it plays the other action now and then."""

    def __init__(self, player, rng, slips=0.0, shows=None):
        self.next, self.rng, self.slips, self.earned = int(player.name == "row_0"), rng, slips, []
        if shows == "next move":
            self.policy = lambda: np.abs(np.eye(2)[self.next] - slips)
        elif shows == "average":
            self.policy = [0.5, 0.5]

    def act(self, observation):
        return self.next ^ (self.rng.random() < self.slips)

    def learn(self, payoff):
        self.next = int(payoff in (0, 1))
        self.earned.append(payoff)


@pytest.mark.parametrize("shows", [None, "next move", "average"])
def test_tit_for_tats_that_take_turns_earn_the_average(shows):
    agent = partial(TitForTat, shows=shows)
    result = play(DILEMMA, agent, periods=400, record=[0, 100, 200], average_over=3)
    row = result.table.iloc[0]
    assert (row.payoff_row, row.payoff_column) == (2.5, 2.5)
    assert (row.mean_payoff_row, row.mean_payoff_column) == pytest.approx((5 / 3, 10 / 3))
    assert result.curves.payoff_row.tolist()[1:] == [2.5, 2.5]
    if shows is None:
        assert result.policies["row"].tolist() == [[[0.5, 0.5]]]


@pytest.mark.parametrize("shows", [None, "next move"])
@pytest.mark.parametrize("slips", [0, 0.1])
def test_a_partner_that_is_a_rule_is_credited_too(slips, shows):
    agents = {"row": partial(TitForTat, slips=slips, shows=shows), "column": [0.7, 0.3]}
    result = play(DILEMMA, agents, runs=3, periods=600, log=range(301, 601))
    for run, learner in enumerate(result.agents["row"].learners):
        assert result.table.payoff_row[run] == pytest.approx(np.mean(learner.earned[300:]))
    paid = result.plays.query("role == 'column'").groupby("run").payoff.mean()
    np.testing.assert_allclose(result.table.payoff_column, paid)


class Cycle:
    def __init__(self, player, rng, actions, policy):
        self.actions, self.policy = deque(actions), policy

    def act(self, observation):
        self.actions.rotate(-1)
        return self.actions[-1]

    def learn(self, payoff):
        pass


@pytest.mark.parametrize(
    ("actions", "policy", "payoff"),
    [
        ([0, 0, 1, 1], [0.5, 0.5], 2),
        ([0] * 10 + [1] * 10, [0, 1], 2),
        ([0] * 300 + [1] * 100, [0, 1], 1),  # it has learnt, and its policy says how it plays now
        ([0] * 300 + [1] * 100, None, 2),
    ],
)
def test_a_cycle_is_told_from_learning(actions, policy, payoff):
    agent = partial(Cycle, actions=actions, policy=policy)
    assert play(DILEMMA, agent, periods=400).table.payoff_row[0] == payoff


class Table:
    def __init__(self, player, rng):
        self.rng, self.policy = (
            rng,
            rng.dirichlet(np.full(player.actions, 0.3), player.observations),
        )

    def act(self, observation):
        return self.policy[observation].cumsum()[:-1].searchsorted(self.rng.random())

    def learn(self, payoff):
        pass


@pytest.mark.parametrize("game", [DILEMMA, lg.CheapTalk(population=2), lg.Centipede()], ids=str)
def test_an_agent_that_keeps_to_its_table_is_scored_exactly(game):
    result = play(game, Table, runs=8, periods=300)
    columns = [f"payoff_{role}" for role in game.roles]
    np.testing.assert_array_equal(result.table[columns], lg.score(game, result.policies)[columns])
