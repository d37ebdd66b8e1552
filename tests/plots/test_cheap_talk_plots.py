"""What the plots draw, read back from their axes."""

import io

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest

import learngames as lg
from learngames.plots.cheap_talk import plot_distribution, plot_modal_information
from learngames.plots.means import plot_learning_curve, plot_means
from learngames.plots.overview import overview
from learngames.plots.policies import plot_language, plot_policy
from learngames.plots.style import new_figure

FAST = lg.SoftmaxQ(decay=1e-4)


@pytest.fixture
def ax():
    return new_figure()[1]


def line(ax, name):
    (found,) = (each for each in ax.lines if each.get_label() == name)
    return dict(found.get_xydata().tolist())


def results_at(biases, periods=1000, **settings):
    games = [lg.CheapTalk(bias=bias, **settings) for bias in biases]
    return [lg.simulate(game, FAST, runs=5, periods=periods) for game in games]


def test_the_style_leaves_global_settings_alone():
    before = mpl.rcParams.find_all("^axes")
    new_figure(2, 2)
    assert mpl.rcParams.find_all("^axes") == before


def test_the_distribution_shows_every_run_and_the_benchmarks(ax):
    results = results_at([0.15, 0.1])
    assert plot_distribution(results, "payoff_receiver", ax) is ax
    (biases, values), shares = ax.collections[-1].get_offsets().T, ax.collections[-1].get_array()
    for result in results:
        own = biases == result.game.bias
        assert shares[own].sum() == pytest.approx(1)
        assert (shares * values)[own].sum() == pytest.approx(result.table["payoff_receiver"].mean())
    optimal = line(ax, "optimal equilibrium")
    assert [optimal[0.1], optimal[0.15]] == pytest.approx([0, -1 / 60])
    assert line(ax, "babbling")[0.1] == pytest.approx(-7 / 60)


def test_noise_gets_the_noiseless_benchmark_and_says_so(ax):
    plot_distribution(results_at([0.1], noise=0.2), ax=ax)
    assert line(ax, "optimal equilibrium, noiseless")[0.1] == 1


def test_a_bias_with_no_nash_run_is_left_blank(ax):
    plot_modal_information(results_at([0.4], periods=0) + results_at([0.5], periods=150_000), ax)
    modal = line(ax, "modal policy")
    assert np.isnan(modal[0.4])
    assert modal[0.5] == pytest.approx(0, abs=1e-6)


def test_results_that_differ_in_more_than_the_bias_are_refused(ax):
    with pytest.raises(lg.InputError, match="nothing else"):
        plot_distribution(results_at([0.1]) + results_at([0.2], loss="fourth"), ax=ax)
    with pytest.raises(lg.InputError, match="did you mean 'payoff_sender'"):
        plot_distribution(results_at([0.1]), "payof_sender", ax)


def test_a_language_is_drawn_with_low_states_on_low_messages():
    game = lg.CheapTalk(n_states=2, n_messages=3)
    policies = {"sender": [[0, 0, 1], [1, 0, 0]], "receiver": [[0, 0, 1], [0, 1, 0], [1, 0, 0]]}
    sender, receiver = plot_language(game, policies, new_figure(1, 2)[1])
    assert sender.images[0].get_array().T.tolist() == [[1, 0, 0], [0, 1, 0]]
    assert receiver.images[0].get_array().argmax(axis=0).tolist() == [0, 2, 1]
    with pytest.raises(lg.InputError, match="one run's"):
        plot_policy(np.ones((4, 6, 6)))


def test_means_and_their_band(ax):
    table = pd.DataFrame({"x": [2, 2, 1, 1], "y": [0.0, 2.0, 5.0, 5.0], "variant": "$a_$"})
    plot_means(table, "y", "x", "variant", ax)
    assert line(ax, r"\$a_\$") == {1: 5, 2: 1}
    assert ax.collections[0].get_paths()[0].vertices[:, 1].min() == pytest.approx(1 - 12.7062)


def test_a_learning_curve(ax):
    result = lg.simulate(lg.CheapTalk(), FAST, runs=3, periods=500, record=[0, 500])
    plot_learning_curve(result, "payoff_sender", ax=ax)
    assert ax.lines[0].get_xydata()[-1] == pytest.approx(
        [500, result.table["payoff_sender"].mean()]
    )
    with pytest.raises(lg.InputError, match="record"):
        plot_learning_curve(results_at([0.1])[0], "payoff_sender", ax=ax)


MANY = {"agents.decay": [1e-3, 1e-4, 1e-5], "agents.temperature": [0.1, 0.2, 0.3]}


@pytest.mark.parametrize(
    ("options", "stems"),
    [
        ({"runs": 1}, ["metrics"]),
        ({"over": {"game.bias": [0, 0.01]}}, ["metrics", "against-equilibria"]),
        ({"variants": {"$_$": {}, "b": {"game.loss": "fourth"}}}, ["metrics"]),
        (
            {"over": {"game.bias": [0, 0.1, 0.2, 0.3], **MANY}, "record": [0, 10]},
            ["metrics-by-agents-decay", "metrics-by-agents-temperature", "learning-curves"],
        ),
    ],
)
def test_the_overview_of_any_sweep(tmp_path, options, stems):
    options = {"runs": 2, "periods": 10, "progress": False} | options
    figures = overview(lg.sweep(lg.CheapTalk(), FAST, out=tmp_path, **options))
    assert list(figures) == stems
    assert all(ax.has_data() for figure in figures.values() for ax in figure.axes)
    if "variants" in options:
        figures["metrics"].savefig(io.BytesIO(), dpi=20)
