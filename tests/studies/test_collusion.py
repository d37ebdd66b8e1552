import numpy as np
import pytest

import learngames as lg
from learngames.studies.collusion import table_one
from learngames.studies.reproduce import reproduce


def test_the_baseline_colludes_as_in_the_paper():
    rule = lg.EpsilonGreedyQ(learning_rate=0.15, decay=4e-6, discount=0.95, initial="expected")
    result = lg.simulate(lg.Pricing(), rule, runs=64)
    table = table_one(result)
    assert table.loc["all", "profit gain"] == pytest.approx(0.849, abs=3 * 0.112 / np.sqrt(64))
    assert table["share"].iloc[:-1].sum() == 1
    firm, rival = result.policies["firm"].argmax(axis=-1).swapaxes(0, 1)
    diagonal, runs = result.table.state // 15 * 16, np.arange(64)
    stays = (firm[runs, diagonal] * 16 == diagonal) & (rival[runs, diagonal] * 16 == diagonal)
    assert (
        table.loc["1, equal prices", "share"] == (stays & (result.table.state == diagonal)).mean()
    )


def test_the_report(tmp_path):
    report = reproduce("collusion", tmp_path, runs=2, periods=500, workers=1, progress=False)
    assert report.tables["Other figures of the baseline"]["paper"].iloc[1] == 0.505
    assert (
        report.tables["Claims"]["measured"][0]
        == lg.load(tmp_path / "baseline").table.profit_gain.mean()
    )
    assert len(report.figures["collusion"].axes) == 6
