"""Legends, fonts, pooling and users' text, and the plots of values and of two parameters."""

import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import learngames as lg
from learngames.plots import new_figure, plot_heatmap, plot_means, plot_values

TABLE = pd.DataFrame(
    [
        {"variant": variant, "game.bias": bias, "game.noise": noise, "run": run}
        | {"demand": 10 * bias + noise + 100 * (variant == "_b"), "is_nash": True}
        for variant in ("$a^", "_b")
        for bias in (2, 0, 1)
        for noise in (0.5, 0)
        for run in (0, 1)
    ]
)


@pytest.fixture
def ax():
    return new_figure()[1]


def entries(ax):
    return [text.get_text().strip("\N{ZERO WIDTH SPACE}") for text in ax.get_legend().get_texts()]


def test_other_swept_parameters_get_lines_of_their_own(ax):
    plot_means(TABLE, "demand", "game.bias", ax=ax)
    assert entries(ax) == [f"{v}, noise = {n}" for v in (r"\$a^", "_b") for n in (0.5, 0)]
    assert ax.lines[2].get_xydata().tolist() == [[0, 100.5], [1, 110.5], [2, 120.5]]
    assert not ax.get_title()


def test_what_is_pooled_is_named(ax):
    plot_means(TABLE, "is_nash", "game.bias", by="variant", ax=ax)
    assert ax.get_title() == "pooled over noise"
    band = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert 0 < band.min() < band.max() == 1


@pytest.mark.parametrize("own_axes", [True, False])
def test_a_pdf_embeds_truetype_fonts(ax, own_axes):
    figure, file = (
        plot_means(TABLE, "demand", "variant", ax=ax if own_axes else None).figure,
        io.BytesIO(),
    )
    figure.savefig(file, format="pdf")
    plt.close(figure)
    assert b"/CIDFontType2" in file.getvalue()
    assert b"/Type3" not in file.getvalue()


def test_a_heat_map_sorts_numbers_and_leaves_gaps_blank(ax):
    rows = TABLE[(TABLE["game.bias"] > 0) | (TABLE["game.noise"] > 0)]
    plot_heatmap(rows, "demand", "game.bias", "game.noise", ax)
    assert ax.images[0].get_array().tolist() == [[None, 60, 70], [50.5, 60.5, 70.5]]
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["0", "0.5"]
    assert ax.get_title() == "pooled over variant"
    with pytest.raises(lg.InputError, match="give x and y"):
        plot_heatmap(TABLE, "demand", ax=ax)


def test_values_over_time():
    game = lg.SenderReceiver.beer_quiche(population=2)
    result = lg.simulate(game, lg.SoftmaxQ(), runs=3, periods=50, record=[0, 20, 50])
    values = result.value_history["sender"][:, :, 1, 1]
    for run, expected in ((2, values[2]), (None, values.mean(axis=0))):
        ax = plot_values(result, "sender", 1, run=run, member=1, ax=new_figure()[1])
        assert ax.lines[1].get_xydata() == pytest.approx(np.c_[[0, 20, 50], expected[:, 1]])
        assert entries(ax) == ["beer", "quiche"]
    with pytest.raises(lg.InputError, match="observation should be from 0 to 1"):
        plot_values(result, "sender", 2)
    with pytest.raises(lg.InputError, match="record="):
        plot_values(lg.simulate(game, lg.SoftmaxQ(), periods=1), "sender")


@pytest.mark.filterwarnings("error")
def test_a_long_legend_gets_room_and_says_what_it_leaves_out():
    table = pd.concat(TABLE.assign(**{"agents.a_very_long_name": k}) for k in range(10))
    ax = plot_means(table, "demand", "game.bias")
    ax.figure.draw_without_rendering()
    plt.close(ax.figure)
    assert (ax.get_legend().get_title().get_text(), len(entries(ax))) == ("15 of 40", 15)
    assert ax.get_legend().get_window_extent().x1 <= ax.figure.bbox.x1
    assert ax.bbox.width > 3 * ax.figure.dpi
