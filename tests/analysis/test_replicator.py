import numpy as np
import pytest
from scipy.integrate import odeint

import learngames as lg
from learngames.plots import new_figure, plot_phase_portrait

PENNIES = lg.MatrixGame(np.eye(2), 1 - np.eye(2))


def test_a_dominant_action_grows_logistically():
    game, times = lg.MatrixGame([[3, 3], [1, 1]], np.zeros((2, 2))), np.linspace(0, 20, 9)
    path = lg.replicator(game, times, {"row": [1, 9]})
    np.testing.assert_allclose(path["row"][:, 1], 9 / (9 + np.exp(2 * times)), rtol=1e-7)
    np.testing.assert_allclose(path["column"], 0.5)


def test_it_solves_the_textbook_equation():
    a, b = np.random.default_rng(0).normal(size=(2, 3, 4))

    def motion(state, _):
        p, q = state[:3], state[3:]
        return np.r_[p * (a @ q - p @ a @ q), q * (p @ b - p @ b @ q)]

    start, times = {"row": [0.2, 0.8, 0], "column": [0.1, 0.2, 0.3, 0.4]}, np.linspace(0, 5, 6)
    expected = odeint(motion, np.r_[start["row"], start["column"]], times, rtol=1e-11, atol=1e-11)
    path = lg.replicator(lg.MatrixGame(a, b, population=3), times, start)
    np.testing.assert_allclose(np.hstack([path["row"], path["column"]]), expected, atol=1e-7)


def test_orbits_of_matching_pennies_are_closed():
    path = lg.replicator(PENNIES, [0, 200], {"row": [0.7, 0.3], "column": [0.4, 0.6]})
    np.testing.assert_allclose(path["row"].prod(1) * path["column"].prod(1), 0.21 * 0.24, rtol=1e-6)
    assert lg.replicator(PENNIES, [0])["row"].tolist() == [[0.5, 0.5]]


def test_buyers_compete_the_price_up():
    assert lg.replicator(lg.Market(strategy_method=True), [300])["buyer"][0, -1] > 0.99


@pytest.mark.parametrize(
    ("game", "times", "start", "named"),
    [
        (lg.Ultimatum(), [1], None, "strategy_method"),
        (PENNIES, [2, 1], None, "times"),
        (PENNIES, [], None, "times"),
        (PENNIES, [np.nan], None, "times"),
        (PENNIES, [1e12], None, "times"),
        (PENNIES, [1], {"rows": [1, 1]}, "did you mean 'row'"),
        (PENNIES, [1], {"row": [1, 1, 1]}, "start"),
        (PENNIES, [1], {"row": [0, 0]}, "start"),
        (PENNIES, [1], [0.7, 0.4], "start"),
    ],
)
def test_bad_input_is_named(game, times, start, named):
    with pytest.raises(lg.InputError, match=named):
        lg.replicator(game, times, start)


@pytest.fixture(scope="module")
def learners():
    game = PENNIES.replace(population=2)
    return lg.simulate(game, lg.Cross(step=0.1), runs=6, periods=20, record=[0, 10, 20])


def test_the_phase_portrait_lays_the_paths_over_the_flow(learners):
    ax = plot_phase_portrait(learners, new_figure()[1], paths=2)
    shares = [learners.history[role][..., 0, 0].mean(axis=2) for role in ("row", "column")]
    np.testing.assert_allclose(ax.lines[1].get_data(), np.array(shares)[:, 1])
    np.testing.assert_allclose(ax.lines[2].get_data(), np.mean(shares, axis=1))
    # The row player follows the column player, who flees: the flow is clockwise.
    for line in ax.collections[0].get_segments():
        (x, y), (dx, dy) = (line[:-1] - 0.5).T, np.diff(line, axis=0).T
        assert (x * dy - y * dx <= 1e-12).all()


def test_the_phase_portrait_says_what_it_lacks(learners):
    with pytest.raises(lg.InputError, match="two actions each"):
        plot_phase_portrait(lg.Ultimatum(strategy_method=True))
    with pytest.raises(lg.InputError, match="record="):
        plot_phase_portrait(lg.simulate(learners.game, lg.Cross(step=0.1), periods=1))
