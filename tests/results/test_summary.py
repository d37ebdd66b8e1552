"""Means and intervals against SciPy's, and the table in each of its forms."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import learngames as lg
from learngames.results.summary import summarise
from learngames.results.summary_table import Summary


def ends(summary, metric, row=0):
    return summary.low[metric].iloc[row], summary.high[metric].iloc[row]


@pytest.mark.parametrize("confidence", [0.5, 0.95])
def test_intervals_are_students_and_wilsons(confidence):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"game.bias": rng.choice([0.3, 0.1, np.nan], 60), "run": range(60)})
    table = table.assign(demand=rng.normal(5, 3, 60), is_nash=rng.random(60) < 0.8)
    table.loc[:5, "demand"] = np.nan
    summary = summarise(table, confidence=confidence)
    for row, (_, cell) in enumerate(table.groupby("game.bias", sort=False, dropna=False)):
        student = stats.ttest_1samp(cell.demand.dropna(), 0).confidence_interval(confidence)
        wilson = stats.binomtest(cell.is_nash.sum(), len(cell)).proportion_ci(confidence, "wilson")
        assert ends(summary, "demand", row) == pytest.approx(tuple(student))
        assert ends(summary, "is_nash", row) == pytest.approx(tuple(wilson))
        assert summary.table.loc[row, ["runs", "demand"]].tolist() == pytest.approx(
            [len(cell), cell.demand.mean()]
        )


def test_the_interval_of_a_share_stays_within_0_and_1():
    table = pd.DataFrame({"mutual_information": [1, 1, 0.1], "is_nash": [True, None, True]})
    summary = summarise(table.assign(payoff_row=table.mutual_information))
    assert ends(summary, "mutual_information") == (0, 1)
    assert ends(summary, "is_nash") == pytest.approx((2 / (2 + 1.96**2), 1), abs=1e-4)
    assert ends(summary, "payoff_row")[1] > 1


def test_pooling_is_said_and_copies_of_a_run_add_no_precision():
    cell = pd.DataFrame(
        {"run": range(5), "demand": [1, 4, 2, 8, 5], "is_nash": [True] * 4 + [False]}
    )
    cell["converged"] = True
    table = pd.concat(cell.assign(**{"game.bias": bias}) for bias in (0, 1, 2))
    pooled, alone = summarise(table, by=()), summarise(cell)
    assert pooled.notes[1:] == ["Pooled over game.bias."]
    assert alone.notes[1:] == []
    pd.testing.assert_frame_equal(pooled.low, alone.low)


def test_one_cell_is_printed_with_a_row_for_each_metric():
    table = pd.DataFrame({"run": [0, 1], "payoff_row": [1e-9, 1e-9], "equilibrium": [0, 3]})
    lines = [line.split() for line in str(summarise(table)).splitlines()]
    assert lines[2:5] == [["runs", "2"], ["payoff_row", "1e-09", "[1e-09,", "1e-09]"], []]


def test_a_wide_table_is_printed_in_blocks():
    metrics = {f"metric_{k}": [1.0, 2.0, 4.0, 8.0] for k in range(12)}
    text = str(summarise(pd.DataFrame({"variant": list("aabb")} | metrics)))
    assert max(map(len, text.splitlines())) <= 100
    assert all(name in text.split() for name in metrics)


def test_users_text_stays_text():
    names = pd.Index([r"\input{x} 5% & $_#", "[a]--b", "*α|\x1b<i>"], name="my_key")
    values = pd.DataFrame({"a^b": [-1.5, 2e-7, np.nan]}, names)
    summary = Summary(values, values.sub([1, np.nan, 1], axis=0), values + 1, ["100% <b>"])
    assert summary.to_latex().splitlines()[2:-2] == [
        r"my\_key & a{\textasciicircum}b \\",
        r"\midrule",
        r"{\textbackslash}input\{x\} 5\% \& \$\_\# & $-1.5$ \\",
        r" & {\footnotesize $[-2.5, -0.5]$} \\",
        r"{}[a]-{}-b & $2\times10^{-7}$ \\",
        r"{}*\ensuremath{\alpha}\textbar{}{\textbackslash}x1b\ensuremath{<}i\ensuremath{>} &  \\",
    ]
    floating = summary.to_latex(caption=r"At $\alpha$", label="tab:a_b")
    assert all(part in floating for part in (r"\caption{At $\alpha$}", "{tab:a_b}", r"100\%"))
    assert "\x1b" not in str(summary)
    assert not any(tag in summary._repr_html_() for tag in ("<i>", "<b>"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"metrics": "demnd"}, "did you mean 'demand'"),
        ({"by": ["treatment"]}, "unknown column 'treatment'"),
        ({"metrics": "name"}, "holds no numbers"),
        ({"metrics": []}, "no metric"),
        ({"confidence": 95}, "between 0 and 1"),
    ],
)
def test_mistakes_are_named(options, cause):
    with pytest.raises(lg.InputError, match=cause):
        summarise(pd.DataFrame({"demand": [1, 2], "name": ["a", "b"]}), **options)


def test_rounding_error_is_printed_as_0():
    table = pd.DataFrame(
        {"payoff_row": [-250, -251], "gain_row": [0, 1e-14], "nash_gap": [0, 1e-17]}
    )
    lines = [line.split(maxsplit=1)[1] for line in str(summarise(table)).splitlines()[4:6]]
    assert lines == ["0 [0, 0]", "0.000 [0.000, 0.000]"]
    assert summarise(table).low["gain_row"].item() == 0
