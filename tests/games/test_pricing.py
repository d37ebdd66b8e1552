import numpy as np
import pettingzoo
import pytest

import learngames as lg


def profits(game, prices):
    appeal = np.exp((np.array(game.quality) - prices) / game.differentiation)
    return (
        (prices - game.cost) * appeal / (appeal.sum() + np.exp(game.outside / game.differentiation))
    )


def test_the_papers_baseline():
    game = lg.Pricing()
    found = game.nash_prices, game.nash_profits, game.joint_prices, game.joint_profits
    assert np.transpose(found) == pytest.approx(
        np.tile([1.47293, 0.22293, 1.92498, 0.33749], (2, 1)), abs=5e-6
    )
    assert game.prices[0] == pytest.approx(np.linspace(1.42772, 1.97019, 15), abs=1e-5)
    assert pettingzoo.make("parallel", "learngames/pricing-v0").observation_space("firm_1").n == 225


@pytest.mark.parametrize("seed", range(8))
def test_no_nearby_price_is_better_for_a_firm_or_the_cartel(seed):
    rng, firms = np.random.default_rng(seed), 2 + seed % 4
    game = lg.Pricing(
        n_firms=firms,
        memory=0,
        cost=rng.uniform(0.5, 1.5, firms),
        quality=rng.uniform(1.5, 2.5, firms),
        outside=rng.uniform(-1, 1),
        differentiation=rng.uniform(0.1, 1),
    )
    assert game.nash_profits == pytest.approx(profits(game, game.nash_prices))
    for change in (*np.eye(firms) * 1e-4, *np.eye(firms) * -1e-4):
        firm = np.abs(change).argmax()
        assert profits(game, game.nash_prices + change)[firm] < game.nash_profits[firm]
        assert profits(game, game.joint_prices + change).sum() < game.joint_profits.sum()


def test_near_perfect_substitutes_do_not_overflow():
    game = lg.Pricing(differentiation=1e-4)
    assert game.nash_prices == pytest.approx([1.0002, 1.0002])
    assert np.isfinite(game.profits).all()


@pytest.mark.parametrize(("firms", "memory"), [(2, 1), (3, 0), (9, 0)])
def test_the_profit_gain_runs_from_nash_to_joint_profits(firms, memory):
    game = lg.Pricing(n_firms=firms, n_prices=4, margin=0, memory=memory)
    nash, joint = (lg.score(game, {"firm": np.eye(4)[price]}) for price in (0, -1))
    assert (nash.profit_gain, joint.profit_gain) == pytest.approx((0, 1), abs=1e-12)
    assert (nash.mean_price, joint.mean_price) == pytest.approx(game.prices[0, [0, -1]])
    assert (nash.is_nash, joint.is_nash) == (True, False)


def test_unequal_firms_have_prices_of_their_own():
    game = lg.Pricing(cost=[1, 0.5], n_prices=2, margin=0)
    scores = lg.score(game, {"firm": np.eye(2)[:, None].repeat(4, axis=1)})
    prices = np.array([game.nash_prices[0], game.joint_prices[1]])
    earned = profits(game, prices)
    assert (scores.payoff_firm_0, scores.payoff_firm_1) == pytest.approx(earned)
    assert scores.mean_price == pytest.approx(prices.mean())
    nash, joint = game.nash_profits.sum(), game.joint_profits.sum()
    assert scores.profit_gain == pytest.approx((earned.sum() - nash) / (joint - nash))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cost": [1, 1, 1]}, "3 values for 2 firms"),
        ({"cost": [1, 0.9], "memory": 0, "population": 2}, "cannot form a population"),
        ({"outside": 50}, "hardly compete"),
        ({"memory": 3}, "11,390,625 states"),
        ({"memory": 10**9}, r"225\*\*1000000000 states"),
        ({"population": 2}, "fixed partners"),
    ],
)
def test_bad_parameters_are_named(settings, message):
    with pytest.raises(lg.InputError, match=message):
        lg.Pricing(**settings)
