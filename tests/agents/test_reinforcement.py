"""The reinforcement rules against their equations, and the numerical traps around them."""

import numpy as np
import pytest

import learngames as lg

TINIEST_NORMAL = np.finfo(float).tiny


def player(actions, observations=1, grid=None, payoffs=(0, 1)):
    return lg.Player("me", observations, actions, payoffs, payoffs, grid=grid)


def normalised(rows):
    return rows / rows.sum(axis=-1, keepdims=True)


def certain_of(action, size):
    return np.eye(size)[action].tolist()


def against_nature(payoffs):
    """A game in which each row has a fixed payoff."""
    return lg.MatrixGame(np.c_[payoffs], np.ones((len(payoffs), 1)))


def erev_roth_round(table, row, action, payoff, cutoff=0, experimentation=0, forgetting=0):
    table[row, action] += payoff * (1 - experimentation)
    for neighbour in np.clip([action - 1, action + 1], 0, table.shape[1] - 1):
        table[row, neighbour] += payoff * experimentation / 2
    table *= 1 - forgetting
    table[normalised(table) < cutoff] = 0


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"cutoff": 0.08},
        {"experimentation": 0.3, "forgetting": 0.05},
        {"cutoff": 0.08, "experimentation": 0.3, "forgetting": 0.05},
    ],
)
def test_erev_roth_follows_its_equations_at_every_row(changes):
    agent = lg.Agent(lg.ErevRoth(strength=2, **changes), player(5, 3, grid=(5,)), seed=0)
    table, chance = np.full((3, 5), 0.4), np.random.default_rng(0)
    for _ in range(200):
        row, payoff = chance.integers(3), chance.random()
        erev_roth_round(table, row, agent.act(row), payoff, **changes)
        agent.learn(payoff)
        np.testing.assert_allclose(agent.policy, normalised(table), rtol=1e-11)
    assert (table == 0).any() == ("cutoff" in changes)


@pytest.mark.parametrize(
    ("rule", "kept", "weigh", "lowest"),
    [
        (lg.ErevRoth.rps(), 0.9, lambda sums: sums, 0),
        (lg.PowerRPS(), 0.8, lambda sums: sums**0.58, 0),
        (lg.ExponentialRPS(), 0.85, lambda sums: np.exp(0.018 * sums), -100),
    ],
)
def test_relative_payoff_sums_follow_their_equations(rule, kept, weigh, lowest):
    agent = lg.Agent(
        rule, lg.Player("me", 2, 7, (lowest, 100), published_setting="centipede"), seed=0
    )
    sums, chance = np.full((2, 7), 50 / 7), np.random.default_rng(1)
    for _ in range(200):
        row, payoff = chance.integers(2), chance.uniform(lowest, 100)
        sums *= kept
        sums[row, agent.act(row)] += payoff
        agent.learn(payoff)
        np.testing.assert_allclose(agent.policy, normalised(weigh(sums)), rtol=1e-11)


def test_cross_follows_its_equation_on_rescaled_payoffs():
    agent = lg.Agent(
        lg.Cross(step=0.2, initial=[1, 1, 2], rescale=True), player(3, payoffs=(-2, 6))
    )
    expected = np.array([0.25, 0.25, 0.5])
    for payoff in np.random.default_rng(2).uniform(-2, 6, 50):
        x = 0.2 * (payoff + 2) / 8
        expected = (1 - x) * expected + x * np.eye(3)[agent.act(0)]
        agent.learn(payoff)
        np.testing.assert_allclose(agent.policy[0], expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("grid", "action", "gains"),
    [
        ((4,), 1, {0: 3, 1: 6, 2: 3}),
        ((4,), 0, {0: 9, 1: 3}),
        ((4,), 3, {2: 3, 3: 9}),
        (None, 0, {0: 6, 1: 2, 2: 2, 3: 2}),
        ((3, 3, 3), 13, {13: 6, 4: 1, 22: 1, 10: 1, 16: 1, 12: 1, 14: 1}),
        ((3, 3, 3), 2, {2: 9, 1: 1, 5: 1, 11: 1}),
    ],
)
def test_experimentation_keeps_a_missing_neighbours_share(grid, action, gains):
    size = int(np.prod(grid or 4))
    rule = lg.ErevRoth(experimentation=0.5, initial=certain_of(action, size))
    agent = lg.Agent(rule, player(size, grid=grid, payoffs=(0, 12)), seed=0)
    before = agent.values.copy()
    agent.act(0)
    agent.learn(12)
    np.testing.assert_allclose(agent.values - before, [[gains.get(k, 0) for k in range(size)]])


def test_first_propensities_sum_to_the_strength():
    def first(run=0, **settings):
        return lg.Agent(lg.ErevRoth(strength=6, **settings), player(3, 2), seed=0, run=run).values

    np.testing.assert_allclose(first(), 2)
    np.testing.assert_allclose(first(initial=[1, 2, 0]), [[2, 4, 0]] * 2)
    np.testing.assert_allclose(first(initial=[[1e308] * 3, [0, 0, 5]]), [[2, 2, 2], [0, 0, 6]])
    np.testing.assert_allclose(first(initial=[1, 33, 66], cutoff=0.02), [[0, 2, 4]] * 2)
    random = np.array([first(run, initial="random") for run in range(2)])
    np.testing.assert_allclose(random.sum(axis=-1), 6)
    assert len(np.unique(random)) == random.size


@pytest.mark.parametrize("initial", [[1, 2], [1, -1, 1], [0, 0, 0], [[1, 1, 1]] * 3, [], "even"])
@pytest.mark.parametrize("kind", [lg.ErevRoth, lg.Cross])
def test_a_bad_start_is_refused(kind, initial):
    with pytest.raises(lg.InputError, match="initial"):
        lg.Agent(kind(initial=initial), player(3, 2))


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (lg.ErevRoth, "strength", 0),
        (lg.ErevRoth, "cutoff", -0.1),
        (lg.ErevRoth, "experimentation", 1.5),
        (lg.ErevRoth, "forgetting", 1),
        (lg.ErevRoth.rps, "forgetting", 1),
        (lg.PowerRPS, "exponent", -1),
        (lg.ExponentialRPS, "precision", -1),
        (lg.Cross, "step", 0),
    ],
)
def test_a_bad_parameter_is_named(kind, name, value):
    with pytest.raises(lg.InputError, match=name):
        kind(**{name: value})


@pytest.mark.parametrize("rule", [lg.ErevRoth(), lg.Cross(rescale=True)])
def test_it_needs_a_number_of_periods(rule):
    with pytest.raises(lg.InputError, match="periods"):
        lg.simulate(lg.Ultimatum(), rule)


def test_propensities_keep_growing_past_the_reach_of_float32():
    agent = lg.Agent(lg.ErevRoth(strength=2.0**30, initial=[1, 0]), player(2), seed=0)
    agent.act(0)
    agent.learn(1)
    assert agent.values[0, 0] == 2**30 + 1


def test_cross_stays_on_the_simplex():
    agent = lg.Agent(lg.Cross(step=0.001), player(3), seed=0)
    for _ in range(20_000):
        agent.learn([0.3, 0.31, 0.29][agent.act(0)])
    assert agent.values.sum() == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize("forgetting", [0.1, 1 - 1e-15])
@pytest.mark.parametrize(("kind", "power"), [(lg.ErevRoth, 1), (lg.PowerRPS, 0.58)])
def test_earning_nothing_changes_no_probability(kind, power, forgetting):
    rule = kind(forgetting=forgetting, initial=[0.02, 0.98, 0])
    result = lg.simulate(against_nature([0, 0, 0]), {"row": rule, "column": [1]}, periods=20_000)
    expected = normalised(np.array([0.02, 0.98, 0]) ** power)
    np.testing.assert_allclose(result.policies["row"][0, 0], expected, rtol=1e-11)


def test_a_row_that_rests_for_long_keeps_its_ratios_and_then_learns_afresh():
    agent = lg.Agent(lg.ErevRoth(forgetting=0.5, initial=[1, 3]), player(2, 2), seed=0)
    for _ in range(3000):
        agent.act(0)
        agent.learn(1)
    np.testing.assert_allclose(agent.policy[1], [0.25, 0.75])
    action = agent.act(1)
    agent.learn(1e-6)
    assert 0 < agent.policy[1, 1 - action] < 1e-30


@pytest.mark.parametrize(
    "rule",
    [
        lg.ErevRoth(forgetting=0.5),
        lg.ErevRoth(forgetting=1 - 1e-15),
        lg.PowerRPS(forgetting=0.5),
        lg.ExponentialRPS(forgetting=0.5, precision=100),
    ],
)
def test_unplayed_values_are_never_subnormal(rule):
    agent = lg.Agent(rule, player(3), seed=0)
    for _ in range(1500):
        agent.act(0)
        agent.learn(1)
        assert ((agent.values == 0) | (agent.values >= TINIEST_NORMAL)).all()
    assert agent.values.min() < 1e-180
    assert agent.values.all() == isinstance(rule, lg.PowerRPS)
    assert agent.policy.max() == pytest.approx(1)


def test_what_the_cutoff_removed_stays_removed():
    rule = lg.ErevRoth(cutoff=0.05, forgetting=0.1)
    result = lg.simulate(
        against_nature([1, 0, 0]), {"row": rule, "column": [1]}, runs=8, periods=20_000
    )
    np.testing.assert_array_equal(result.policies["row"], [[[1, 0, 0]]] * 8)


@pytest.mark.parametrize(("payoff", "revived"), [(0.1, False), (10, True)])
def test_experimentation_revives_an_action_only_above_the_cutoff(payoff, revived):
    rule = lg.ErevRoth(strength=10, cutoff=0.1, experimentation=0.5, initial=[1, 0])
    agent = lg.Agent(rule, player(2, payoffs=(0, 10)), seed=0)
    agent.act(0)
    agent.learn(payoff)
    assert agent.policy[0, 1] == (0.25 if revived else 0)


def test_a_cutoff_that_could_remove_everything_is_refused():
    with pytest.raises(lg.InputError, match=r"cutoff should be below 1/201 = 0\.004975"):
        lg.simulate(lg.Ultimatum(laboratory=True), lg.ErevRoth(cutoff=0.01), periods=1)
    for cutoff in (1 / 7, np.nextafter(1 / 7, 0)):
        with pytest.raises(lg.InputError, match="1/7"):
            lg.Agent(lg.ErevRoth(cutoff=cutoff), player(7))
    agent = lg.Agent(lg.ErevRoth(cutoff=1 / 7 - 1e-9), player(7), seed=0)
    for payoff, survivors in [(0, 7), (1, 1)]:
        agent.act(0)
        agent.learn(payoff)
        assert np.count_nonzero(agent.policy) == survivors


@pytest.mark.parametrize("kind", [lg.ErevRoth, lg.PowerRPS, lg.Cross])
def test_negative_payoffs_need_rescaling_which_leaves_the_results_in_their_units(kind):
    game = against_nature([-1, -3])
    with pytest.raises(lg.InputError, match="rescale=True"):
        lg.simulate(game, kind(), periods=1)
    result = lg.simulate(game, {"row": kind(rescale=True), "column": [1]}, runs=8, periods=2000)
    assert result.agents["row"].rescale
    assert result.table.payoff_row.between(-1.1, -1).all()


def test_cross_refuses_a_step_that_overshoots():
    with pytest.raises(lg.InputError, match="rescale=True"):
        lg.Agent(lg.Cross(step=1), lg.Ultimatum().player("proposer"))
    with pytest.raises(lg.InputError, match="step should be at most 1"):
        lg.Agent(lg.Cross(step=2, rescale=True), lg.Ultimatum().player("proposer"))
    assert lg.Agent(lg.Cross(step=0.1), lg.Ultimatum().player("proposer")).rounds == 0


@pytest.mark.parametrize(
    ("rule", "payoff"), [(lg.ErevRoth(), -1), (lg.Cross(), 2), (lg.Cross(rescale=True), 2)]
)
def test_an_agent_refuses_a_payoff_that_would_break_its_rule(rule, payoff):
    agent = lg.Agent(rule, player(2), seed=0)
    agent.act(0)
    with pytest.raises(lg.InputError, match="rescale"):
        agent.learn(payoff)
    assert agent.policy.tolist() == [[0.5, 0.5]]


def test_rescaling_needs_the_range_of_the_payoffs():
    with pytest.raises(lg.InputError, match="game_payoffs"):
        lg.Agent(lg.ErevRoth(rescale=True), lg.Player("me", 1, 2, (-5, 5), game_payoffs=(0, 1)))


@pytest.mark.parametrize("rule", [lg.ExponentialRPS(precision=1e300), lg.PowerRPS(exponent=1e4)])
def test_steep_weights_do_not_overflow(rule):
    agent = lg.Agent(rule, player(3, payoffs=(0, 1e6)), seed=0)
    action = agent.act(0)
    agent.learn(1e6)
    assert agent.policy[0].tolist() == certain_of(action, 3)
