"""The three studies, on shortened runs, and their intervals."""

import numpy as np
import pandas as pd
import pytest

import learngames as lg
from learngames.studies.open_questions import margin
from learngames.studies.reproduce import find_study, reproduce


def test_margins_worked_by_hand():
    assert margin(pd.Series([1.0, 2.0, 3.0])) == pytest.approx(4.3027 / 3**0.5, rel=1e-4)
    assert margin(pd.Series([False] * 48)) == pytest.approx(1.96**2 / (48 + 1.96**2), rel=1e-4)


@pytest.mark.parametrize(
    ("name", "cells", "measure", "options"),
    [
        ("populations", 16, "common_language", {}),
        ("noise", 32, "mutual_information", {}),
        ("rational-receiver", 36, "mean_payoff_receiver", {"average_over": 5, "record": [1, 50]}),
    ],
)
def test_the_report_holds_each_cells_mean(name, cells, measure, options, tmp_path):
    report = reproduce(find_study(name), tmp_path, runs=2, periods=50, progress=False, **options)
    (summary,) = report.tables.values()
    means = [result.table[measure].mean() for _, result in lg.load(tmp_path).cells()]
    assert len(means) == cells
    np.testing.assert_allclose(summary[measure], means, atol=5.1e-5)
    assert list(report.figures) == [name]
