"""What the Q-learners share: foresight, first values and the type of their numbers."""

import numpy as np
import pytest
from running import DILEMMA, PAYOFFS, on_both_engines

import learngames as lg
from learngames.ops import among, largest, where

REPEATED = DILEMMA.replace(memory=1)
TIT_FOR_TAT = np.eye(2)[[0, 1, 0, 1]]


class Farsighted(lg.Rule):
    discount: float = 0.9

    looks_ahead = True
    float_type = np.float32

    def weight(self, values, period):
        return among(values == largest(values), 0.5)

    def update(self, values, outcome):
        target = outcome.payoff + self.discount * largest(outcome.next_values)
        return where(outcome.played, values + 0.1 * (target - values), values)


@pytest.mark.parametrize(("following", "expected"), [(1, 1 + 0.5 * 8), (0, 1 + 0.5 * 2)])
def test_one_step_by_hand(following, expected):
    rule = lg.EpsilonGreedyQ(epsilon=0, learning_rate=1, discount=0.5, initial=[[1, 2], [8, 4]])
    agent = lg.Agent(rule, lg.Player("me", 2, 2))
    assert agent.act(0) == 1
    agent.learn(1, next_observation=following)
    assert agent.values.tolist() == [[1, expected], [8, 4]]


@pytest.mark.parametrize("kind", [lg.SoftmaxQ, lg.EpsilonGreedyQ])
@pytest.mark.parametrize(("discount", "payoff"), [(0.1, 1), (0.45, 2.5), (0.9, 3), (0.99, 3)])
def test_by_default_it_finds_the_best_reply_to_tit_for_tat(kind, discount, payoff):
    agents = {"row": kind(discount=discount), "column": TIT_FOR_TAT}
    table = lg.simulate(REPEATED, agents, runs=32, workers=1).table
    np.testing.assert_allclose(table.payoff_row, payoff)


def test_expected_first_values_are_those_of_random_play_for_ever():
    agent = lg.Agent(lg.SoftmaxQ(discount=0.75, initial="expected"), REPEATED.player("row"))
    np.testing.assert_equal(agent.values, [PAYOFFS.mean(axis=1) * 4] * 4)
    with pytest.raises(lg.InputError, match="against random play"):
        lg.Agent(lg.SoftmaxQ(initial="expected"), lg.Player("me", 1, 2))


@pytest.mark.parametrize("discount", [0, 0.9])
def test_a_users_rule_with_foresight_equals_the_built_in_one(discount):
    ours = lg.EpsilonGreedyQ(epsilon=0.5, decay=0, initial="zero", discount=discount)
    own = on_both_engines(REPEATED, Farsighted(discount=discount), runs=2, periods=200)
    built_in = lg.simulate(REPEATED, ours, runs=2, periods=200)
    np.testing.assert_equal(own.values, built_in.values)
    np.testing.assert_equal(own.table.gain_row.to_numpy(), built_in.table.gain_row.to_numpy())


@pytest.mark.parametrize("rule", [lg.SoftmaxQ(discount=0.5), Farsighted()])
def test_a_discount_without_a_state_is_refused(rule):
    for attempt in (
        lambda: lg.simulate(DILEMMA, rule, periods=1),
        lambda: lg.Agent(rule, DILEMMA.player("row")),
        lambda: lg.gym_env(DILEMMA, "row", rule),
    ):
        with pytest.raises(lg.InputError, match="discount has no meaning.*memory=1"):
            attempt()


def test_only_a_discount_of_the_future_is_foresight():
    assert lg.FictitiousPlay(discount=0.9).foresight == 0
    assert Farsighted().foresight == 0.9


def test_a_missing_or_impossible_next_observation_is_refused_and_nothing_is_lost():
    agent = lg.Agent(lg.SoftmaxQ(discount=0.5, initial="zero"), REPEATED.player("row"))
    action = agent.act(0)
    for bad in (None, -1, 4):
        with pytest.raises(lg.InputError, match="next_observation"):
            agent.learn(5, next_observation=bad)
    agent.learn(5, next_observation=3)
    assert (agent.values[0, action], agent.rounds) == (0.5, 1)


def test_looking_ahead_must_be_declared():
    class Undeclared(Farsighted):
        looks_ahead = False

    with pytest.raises(lg.InputError, match="looks_ahead = True"):
        lg.simulate(REPEATED, Undeclared(), periods=1)
    with pytest.raises(lg.InputError, match="needs a parameter `discount`"):
        type("Vague", (lg.Rule,), {"looks_ahead": True, "__module__": __name__})


def test_small_steps_beside_large_values_are_not_lost():
    game = lg.MatrixGame([[1000.0], [1000.1]], [[0], [0]])
    rule = lg.EpsilonGreedyQ(learning_rate=1e-4, decay=0, initial=[1000.2, 999.9])
    values = lg.simulate(game, {"row": rule, "column": [1]}, periods=300_000).values["row"]
    np.testing.assert_allclose(values[0, 0], [1000.0, 1000.1], rtol=0, atol=1e-6)


def test_the_published_games_keep_float32():
    collusive = lg.EpsilonGreedyQ(learning_rate=0.15, discount=0.95)
    assert collusive.dtype(lg.Pricing().player("firm")) == np.float32
    for role in ("sender", "receiver"):
        player = lg.CheapTalk(bias=0.5).player(role)
        assert lg.SoftmaxQ(learning_rate=0.025).dtype(player) == np.float32


def test_cells_of_a_sweep_each_get_their_own_type(tmp_path):
    rates, options = [0.1, 1e-4], {"runs": 2, "periods": 50}
    over = {"agents.learning_rate": rates}
    swept = lg.sweep(DILEMMA, lg.SoftmaxQ(), over=over, out=tmp_path, progress=False, **options)
    alone = [lg.simulate(DILEMMA, lg.SoftmaxQ(learning_rate=r), **options) for r in rates]
    assert [each.values["row"].dtype for each in alone] == [np.float32, np.float64]
    assert swept.table.payoff_row.tolist() == [p for each in alone for p in each.table.payoff_row]


@pytest.mark.parametrize("rule", [lg.EpsilonGreedyQ(initial=[1]), Farsighted(discount=0)])
@pytest.mark.parametrize("payoff", [0, -1e-33])
def test_a_value_that_decays_reaches_zero_without_a_subnormal_step(rule, payoff):
    agent = lg.Agent(rule, lg.Player("me", 1, 1, payoffs=(-1, 0)))
    agent.values[:] = -1e-25
    for _ in range(300):
        agent.act(0)
        agent.learn(payoff)
        assert not 0 < 0.1 * abs(payoff - float(agent.values[0, 0])) < np.finfo(np.float32).tiny
    assert agent.values[0, 0] == 0


@pytest.mark.filterwarnings("ignore:Field name")
def test_parameters_may_have_the_names_of_a_rules_properties():
    class Older(lg.ErevRoth):
        decay_rate: float = 0.5
        foresight: float = 0.25

    agent = lg.Agent(Older(), DILEMMA.player("row"))
    agent.learn(agent.act(0))
    assert (agent.rule.decay_rate, agent.rule.foresight) == (0.5, 0.25)
