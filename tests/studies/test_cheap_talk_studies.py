"""The paper's result on a small sample, and the studies' reports."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import learngames as lg
from learngames.studies.cheap_talk import modal_table
from learngames.studies.cheap_talk_reference import PAPER_SCHEDULE, SLIDES_SCHEDULE, Reference
from learngames.studies.cheap_talk_robustness import beside_figure_2
from learngames.studies.study import all_studies

# Figure 6 of Condorelli and Furlan (2024), at one bias inside each of its wide steps.
PUBLISHED = {0.0: 1, 0.02: 0.8710, 0.04: 0.7421, 0.1: 0.5645, 0.15: 0.3552, 0.25: 0.2515, 0.4: 0}
# Of 45 comparisons, one would pass this many standard errors by chance in under 1 sample in 300.
SAMPLING_ERROR = 4


def runs_at(biases, rule, **options):
    return {bias: lg.simulate(lg.CheapTalk(bias=bias), rule, runs=32, **options) for bias in biases}


def joined(results):
    return pd.concat(result.table.assign(**{"game.bias": bias}) for bias, result in results.items())


@pytest.fixture(scope="module")
def baseline():
    return runs_at(PUBLISHED, lg.SoftmaxQ())


def test_the_modal_information_is_the_papers(baseline):
    for bias, result in baseline.items():
        assert result.table["converged"].all()
        modal = lg.modal_policy(result, nash_only=True)
        assert modal.mutual_information == pytest.approx(PUBLISHED[bias], abs=5e-4), bias


def test_means_are_those_of_the_authors_program(baseline):
    # Runs this short stop measurably sooner unless they are tested as often as the authors' are.
    slides = runs_at([0.0, 0.1, 0.2, 0.3], lg.SoftmaxQ(temperature=1, decay=5e-5), check_every=1)
    compared = pd.concat(
        [PAPER_SCHEDULE.compare(joined(baseline)), SLIDES_SCHEDULE.compare(joined(slides))]
    )
    assert len(compared) == 45
    assert compared["gap"].abs().max() < SAMPLING_ERROR, compared


def test_the_gap_uses_the_larger_deviation():
    reference = Reference(4, {0.1: (0, 0, 0, 0, 0)}, {0.1: (2, 0.5, 0, 0, 0)})
    names = ["payoff_sender", "payoff_receiver", "mutual_information", "is_nash", "periods"]
    table = pd.DataFrame(dict.fromkeys(names, [0, 0, 2, 2]) | {"game.bias": 0.1})
    gaps = reference.compare(table)["gap"]
    assert gaps[:2].tolist() == pytest.approx([0.5 * 2**0.5, 2**0.5], rel=1e-4)


def test_the_modal_table_names_the_biases_that_differ():
    table = modal_table(pd.Series({0.0: 1.0, 0.005: np.nan, 0.01: 0.871, 0.02: 0.87105}))
    assert table["biases that agree"][:3].tolist() == ["1 of 3", "1 of 1", "0 of 0"]
    assert table["differs at"][0] == "0.005, 0.01"


@pytest.mark.parametrize(
    ("name", "step", "numbers"),
    [
        ("cheap-talk-slides", 0.025, [1, 3, 4, 5, 6]),
        ("cheap-talk-robustness", 0.5, [8, 9, 10, 11, 12]),
        ("cheap-talk-hyperparameters", 0.5, [2, 7]),
    ],
)
def test_a_report_on_one_untrained_run_a_cell(tmp_path, monkeypatch, name, step, numbers):
    monkeypatch.setattr("learngames.plots.cheap_talk.FINEST_GRID", 2)
    study, options = all_studies()[name], {"runs": 1, "periods": 0, "progress": False}
    sweeps = {}
    for stem, path in study.files.items():
        coarse = tmp_path / path.name
        coarse.write_text(re.sub(r"step = [\d.]+", f"step = {step}", path.read_text()))
        sweeps[stem] = lg.sweep(coarse, out=tmp_path / stem, **options)
    assert not any(sweep.table["is_nash"].any() for sweep in sweeps.values())
    report = study.report(sweeps)
    assert [int(stem.split("-")[1]) for stem in report.figures] == numbers
    assert all(len(getattr(table, "table", table)) for table in report.tables.values())


def test_each_setting_is_set_beside_its_own_curve_of_figure_2():
    compared = beside_figure_2(pd.Series({(0.4, 2e-5): 0.6, (0.025, 1.25e-6): 1.0}))
    assert compared[["paper", "difference"]].to_numpy().tolist() == [[0.63, -0.03], [0.99, 0.01]]


def test_the_example_finds_an_informative_language(tmp_path):
    script = Path(__file__).parents[2] / "examples" / "train_cheaptalk.py"
    printed = subprocess.check_output([sys.executable, script], cwd=tmp_path, text=True)
    actions = [float(row.split()[-1]) for row in printed.splitlines() if "->" in row]
    assert len(actions) == 6
    assert actions == sorted(actions)
    assert actions[-1] - actions[0] > 0.5
    assert (tmp_path / "cheap_talk_language.png").stat().st_size > 5_000
