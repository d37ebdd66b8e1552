"""Each way to draw an action, against the exact probabilities."""

import numpy as np
import pytest
from scipy.stats import chisquare

import learngames as lg
from learngames.ops import among
from learngames.simd.streams import advance, first_states


class Idle(lg.Game):
    actions: int

    @property
    def roles(self):
        return {"chooser": lg.Role(observations=1, actions=self.actions)}

    def play(self, members):
        yield lg.Choice(0, sees=0)
        return [0]


class Chosen(lg.Rule):
    tremble: float = 0.0

    def start(self, player, uniforms):
        return np.arange(player.actions) % 3

    def weight(self, values, period):
        return among(values == 1, self.tremble)

    def update(self, values, outcome):
        return values


class Mixed(Chosen):
    def weight(self, values, period):
        return 0.5 * super().weight(values, period) + 0.5 * among(values == 0)


def assert_drawn_with(probabilities, rule):
    """The rule earns nothing, so its probabilities stay as they start."""
    size = len(probabilities)
    result = lg.simulate(
        Idle(actions=size), rule, runs=50, periods=2_000, log=range(1, 2_001), workers=1
    )
    np.testing.assert_allclose(result.policies["chooser"][0, 0], probabilities, rtol=1e-6)
    counts = np.bincount(result.plays.action, minlength=size)
    possible = probabilities > 0
    assert not counts[~possible].any()
    assert chisquare(counts[possible], counts.sum() * probabilities[possible]).pvalue > 1e-4


@pytest.mark.parametrize(("size", "tremble"), [(2, 0.01), (15, 0), (15, 0.3), (7, 1), (41, 0.3)])
def test_among_some_actions(size, tremble):
    chosen = np.arange(size) % 3 == 1
    assert_drawn_with(
        (1 - tremble) * chosen / chosen.sum() + tremble / size, Chosen(tremble=tremble)
    )


def test_among_gives_probabilities_to_compute_with():
    assert_drawn_with(np.array([0.25, 0.5, 0, 0.25]), Mixed())
    np.testing.assert_allclose(among(np.array([[True, False]]), 0.2), [[0.9, 0.1]])


@pytest.mark.parametrize("rule", [Chosen(tremble=1.5), Chosen()])
def test_among_no_action_or_with_an_impossible_tremble_is_refused(rule):
    with pytest.raises(lg.InputError, match=r"Chosen\.weight"):
        lg.simulate(Idle(actions=3 if rule.tremble else 1), rule, periods=3)


@pytest.mark.parametrize("size", [9, 33, 300, 1_100])
def test_in_proportion_to_the_values(size):
    weights = np.random.default_rng(size).integers(0, 4, size).astype(float)
    weights[size // 2 : size // 2 + 20 * (size > 40)] = weights[-1] = 0  # whole blocks too
    assert_drawn_with(weights / weights.sum(), lg.ErevRoth(initial=weights))


@pytest.mark.parametrize("exponent", [0.02, 0.58, 3])
def test_in_proportion_to_a_power(exponent):
    sums = np.array([1e-60, 1, 0, 1.4, 0.3, 1.5])
    powers = sums**exponent * (sums**exponent > 1e-20)
    rule = lg.PowerRPS(exponent=exponent, initial=sums * (powers > 0), forgetting=0)
    assert_drawn_with(powers / powers.sum(), rule)


def test_a_long_row_is_drawn_from_as_it_stands_even_after_a_change_from_outside():
    agent = lg.Agent(lg.ErevRoth(strength=1), lg.Player("me", 2, 70), seed=4)
    stream, random = first_states(4, range(1), "me")[0].tolist(), np.random.default_rng(0)
    for _ in range(500):
        seen = random.integers(2)
        agent.values[seen, random.integers(70)] = 3 * random.random()
        bits, stream = advance(stream)
        totals = agent.values[seen].cumsum()
        assert agent.act(seen) == np.searchsorted(totals, (bits + 0.5) / 2**31 * totals[-1])
        agent.learn(random.random())
