"""The unit of payoff changes no conclusion: defaults follow the game's payoff range."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import learngames as lg
from learngames.agents.fixed import FixedPolicy
from learngames.parameters import named_subclasses

KINDS = {
    name: kind
    for name, kind in named_subclasses(lg.Rule).items()
    if kind.built_in() and kind.__name__ in lg.__all__ and kind is not FixedPolicy
}
DEFAULTS = {name: kind() for name, kind in KINDS.items()} | {
    "rps": lg.ErevRoth.rps(),
    "forgetful": lg.ErevRoth(forgetting=0.9),
    "far-sighted": lg.SoftmaxQ(discount=0.5),
}
DILEMMA = np.array([[3.0, 0.0], [5.0, 1.0]])


def play(rule, payoffs):
    game = lg.MatrixGame(*payoffs, memory=int(rule.foresight > 0))
    agents = {"row": lg.SoftmaxQ() if rule.replies() else rule, "column": rule}
    return lg.simulate(game, agents, runs=4, periods=400, log=range(1, 401), workers=1)


@pytest.mark.parametrize("rule", DEFAULTS.values(), ids=DEFAULTS)
@settings(max_examples=4, derandomize=True, deadline=None)
@given(
    payoffs=arrays(int, (2, 3, 2), elements=st.integers(0, 20), fill=st.nothing()).filter(np.any),
    power=st.integers(-40, 40).filter(bool),
)
def test_powers_of_two_change_no_move_and_no_conclusion(rule, payoffs, power):
    plain, scaled = (play(rule, payoffs * unit) for unit in (1.0, 2.0**power))
    np.testing.assert_equal(scaled.plays.action.to_numpy(), plain.plays.action.to_numpy())
    for role in plain.policies:
        np.testing.assert_allclose(scaled.policies[role], plain.policies[role], atol=1e-12)
    assert scaled.table.is_nash.tolist() == plain.table.is_nash.tolist()


@pytest.mark.parametrize("unit", [1e-25, 1e25])
def test_q_learners_leave_float32_for_extreme_units(unit):
    game = lg.MatrixGame(DILEMMA * unit, DILEMMA.T * unit)
    result = lg.simulate(game, lg.SoftmaxQ(decay=1e-3), runs=4, periods=60_000)
    assert result.values["row"].dtype == np.float64
    assert result.table.payoff_row.tolist() == [unit] * 4


@pytest.mark.parametrize("rule", DEFAULTS.values(), ids=DEFAULTS)
def test_a_rule_in_force_means_the_same_in_any_game(rule):
    small, large = (lg.Player("me", 1, 2, payoffs=(0, top)) for top in (3, 300))
    in_force = rule.for_player(small)
    assert in_force.for_player(large) == in_force
    assert type(rule)(**in_force.settings()) == in_force


@pytest.mark.parametrize(
    ("game", "rule", "expected"),
    [
        (lg.CheapTalk(bias=0.4), lg.SoftmaxQ(), {"temperature": 0.1, "decay": 5e-6}),
        (lg.Ultimatum(), lg.SoftmaxQ(), {"temperature": 0.9}),
        (lg.Ultimatum(), lg.SoftmaxQ(temperature=2), {"temperature": 2}),
        (lg.Ultimatum(), lg.ErevRoth(), {"strength": 10}),
        (lg.Ultimatum(laboratory=True), lg.ErevRoth(), {"strength": 10_000}),
        (lg.Ultimatum(laboratory=True), lg.ErevRoth(rescale=True), {"strength": 10}),
        (lg.Ultimatum(laboratory=True), lg.Cross(), {"step": 0.001}),
        (lg.Centipede(), lg.ErevRoth.rps(), {"strength": 45}),
        (lg.Centipede(), lg.PowerRPS(), {"strength": 50}),
        (lg.Centipede(), lg.ExponentialRPS(), {"strength": 50, "precision": 0.018}),
        (lg.MatrixGame(DILEMMA - 9, DILEMMA.T - 9), lg.EWA(), {"precision": 2}),
        (lg.MatrixGame(DILEMMA + 95, DILEMMA.T + 95), lg.ErevRoth(), {"strength": 1000}),
        (lg.Pricing(), lg.EpsilonGreedyQ(), {"decay": 4e-6}),
        (lg.Pricing(memory=0, n_prices=800), lg.EpsilonGreedyQ(), {"decay": 2e-5}),
    ],
)
def test_the_values_in_force(game, rule, expected):
    for role in game.roles:
        in_force = rule.for_player(game.player(role)).settings()
        assert {name: in_force[name] for name in expected} == pytest.approx(expected)


def test_a_player_with_far_smaller_stakes_goes_by_its_own():
    result = lg.simulate(lg.MatrixGame(1000 * DILEMMA, DILEMMA.T), lg.EWA(), runs=64, periods=200)
    assert [rule.precision for rule in result.agents.values()] == [0.002, 2]
    assert result.policies["column"][:, 0, 1].mean() > 0.8


def test_a_player_made_by_hand_sets_its_own_unit():
    agent = lg.Agent(lg.SoftmaxQ(), lg.Player("me", 1, 50, payoffs=(100, 300)), seed=0)
    assert agent.rule.temperature == 20
    assert 100 < agent.values.min() < 150 < 250 < agent.values.max() < 300
