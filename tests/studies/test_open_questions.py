"""The three studies, on shortened runs."""

import numpy as np
import pytest

import learngames as lg
from learngames.studies.reproduce import find_study, reproduce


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
    np.testing.assert_allclose(summary.values[measure], means, atol=1e-12)
    assert list(report.figures) == [name]
