"""The commands, and the framework that runs studies."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from sweeping import EXPERIMENT, pieces_in

import learngames as lg
from learngames.cli.app import main
from learngames.plots.style import new_figure
from learngames.studies.study import Report, Study, all_studies, experiment_files
from learngames.sweeps.experiment import read_experiment
from learngames.sweeps.prepared import PreparedSweep


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("first.toml").write_text("record = [0, 100]\n" + EXPERIMENT)
    Path("second.toml").write_text(EXPERIMENT.replace("0.25", "0.5"))


@pytest.fixture
def studies(tmp_path, monkeypatch):
    def report(sweeps):
        sizes = pd.DataFrame({"[bold]runs": {stem: len(each) for stem, each in sweeps.items()}})
        return Report({"blank": new_figure()[0]}, {"Runs: all": sizes.rename_axis("stem")}, ["Hm."])

    files = str(tmp_path / "first.toml"), str(tmp_path / "second.toml")
    known = {"one": Study("one", "", files[:1], report), "two": Study("two", "", files, report)}
    monkeypatch.setattr("learngames.studies.reproduce.all_studies", lambda: known)


def refusal(command):
    with pytest.raises(SystemExit) as stop:
        main(command.split())
    assert stop.value.code.startswith("error: ")
    return stop.value.code


def test_help_imports_nothing_heavy():
    code = (
        "import sys; sys.argv = ['learngames', '--help']\n"
        "from learngames.cli.app import main; main()\n"
        "print({'numpy', 'pydantic', 'pettingzoo', 'pyarrow'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert all(
        name in printed for name in ("reproduce", "summary", "plot", "export", "equilibria", "fit")
    )
    assert printed.endswith("set()\n")


def test_run_export_and_plot():
    main(["run", "first.toml", "--out", "out", "--workers", "1"])
    main(["export", "out", "runs.parquet"])
    assert pd.read_parquet("runs.parquet").equals(lg.load("out").table)
    assert "already exists" in refusal("export out runs.parquet")
    main(["export", "out", "runs.parquet", "--curves", "--overwrite"])
    assert pd.read_parquet("runs.parquet").equals(lg.load("out").curves)
    main(["plot", "out"])
    assert len(list(Path("out").glob("*.png"))) == len(list(Path("out").glob("*.pdf"))) > 0


def test_each_table_is_exported_by_its_flag():
    Path("kept.toml").write_text('keep = "values"\nrecord = [5]\nlog = [1, 2]\n' + EXPERIMENT)
    main(["run", "kept.toml", "--out", "out"])
    entries = 6 * (6 * 6 + 6 * 11)
    expected = {"log": (6 * 2 * 2, "payoff"), "policies": (entries, "probability")}
    expected |= {"value-history": (entries, "value")}
    for flag, (rows, last) in expected.items():
        main(["export", "out", f"{flag}.csv", f"--{flag}"])
        table = pd.read_csv(f"{flag}.csv")
        assert (len(table), list(table)[-1]) == (rows, last)
        assert ("period" in table) == (flag != "policies")
    assert "--values" in refusal("export out both.csv --policies --values")


def test_summary_and_heat_map(capsys):
    Path("grid.toml").write_text(EXPERIMENT + '"agents.decay" = [0.01, 0.02]')
    main(["run", "grid.toml", "--out", "out"])
    capsys.readouterr()
    expected = lg.load("out").summary(["is_nash", "payoff_sender"], by="game.bias")
    command = ["summary", "out", "--metrics", "is_nash,payoff_sender", "--by", "game.bias"]
    main([*command, "--out", "means.tex"])
    assert capsys.readouterr().out == f"{expected}\n"
    assert Path("means.tex").read_text() == expected.to_latex()
    main([*command, "--latex", "--out", "means.parquet"])
    assert capsys.readouterr().out == f"{expected.to_latex()}\n"
    pd.testing.assert_frame_equal(pd.read_parquet("means.parquet"), expected.table)
    assert "already exists" in refusal("summary out --out means.tex")
    assert "does not set record" in refusal("summary out --curves")
    main(["plot", "out", "--heatmap", "payoff_sender", "--x", "agents.decay"])
    assert len(list(Path("out").glob("*.png"))) == 1


def test_equilibria_of_a_game_in_a_file(capsys):
    payoffs = "row_payoffs = [[3, 0], [0, 1]]\ncolumn_payoffs = [[1, 0], [0, 3]]"
    Path("game.toml").write_text(f'[game]\nname = "matrix"\n{payoffs}')
    main(["equilibria", "game.toml"])
    assert "0.75" in capsys.readouterr().out  # the payoff in the mixed equilibrium
    assert "parameter of cheap talk" in refusal("equilibria game.toml --bias 0")


def test_an_unfinished_sweep_is_neither_plotted_nor_exported():
    main(["run", "first.toml", "--out", "out"])
    pieces_in(Path("out"))[0].unlink()
    assert "unfinished" in refusal("plot out")
    assert "unfinished" in refusal("export out runs.csv")
    assert not Path("runs.csv").exists()


def test_every_study_is_listed_and_has_readable_experiments(capsys):
    main(["reproduce"])
    listed = [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    assert "cheap-talk" in listed
    for name in listed:
        assert experiment_files(name) == all_studies()[name].files
        assert all(read_experiment(path).options for path in experiment_files(name).values())


@pytest.mark.usefixtures("studies")
def test_a_study_saves_and_prints_its_report(capsys):
    main(["reproduce", "one", "--runs", "2"])
    printed = capsys.readouterr().out
    assert all(text in printed for text in ("Runs: all", "[bold]runs", "Hm."))
    assert pd.read_csv("results/one/runs-all.csv").to_numpy().tolist() == [["first", 4]]
    assert len(lg.load("results/one")) == 4
    Path("results/one/blank.png").unlink()
    main(["plot", "results/one"])
    assert Path("results/one/blank.png").read_bytes().startswith(b"\x89PNG")
    assert Path("results/one/blank.pdf").read_bytes().startswith(b"%PDF")
    assert "holds the study one" in refusal("reproduce two --out results/one")


@pytest.mark.usefixtures("studies")
def test_a_study_of_several_experiments_opens_as_one_sweep():
    main(["reproduce", "two", "--out", "out"])
    assert len(lg.load("out/second")) == 6
    assert lg.load("out").table["experiment"].tolist() == ["first"] * 6 + ["second"] * 6
    assert lg.load("out").cell({"game.bias": 0.5}).game.bias == 0.5
    assert "different experiment" in refusal("run first.toml --out out")
    Path("out/second").rename("elsewhere")
    assert "unfinished" in refusal("export out runs.csv")
    assert "unfinished" in refusal("plot out")


@pytest.mark.usefixtures("studies")
def test_a_study_that_was_cut_short_between_experiments_is_unfinished(monkeypatch):
    main(["reproduce", "two", "--out", "out"])
    run = PreparedSweep.run

    def interrupted(self, folder, *arguments):
        if folder.name == "second":
            raise KeyboardInterrupt
        return run(self, folder, *arguments)

    monkeypatch.setattr(PreparedSweep, "run", interrupted)
    with pytest.raises(SystemExit, match="130"):
        main(["reproduce", "two", "--out", "out", "--runs", "4"])
    assert not lg.load("out", partial=True).finished
    assert "unfinished" in refusal("plot out")
    assert "unfinished" in refusal("export out runs.csv")


@pytest.mark.parametrize("prior", ["increasing", "1,2,3", "1 2 3"])
def test_equilibria_take_the_games_parameters(capsys, prior):
    main(
        f"equilibria --bias -0.05 --n-states 3 --n-actions 9 --loss fourth --prior {prior}".split()
    )
    game = lg.CheapTalk(bias=-0.05, n_states=3, n_actions=9, loss="fourth", prior="increasing")
    printed = capsys.readouterr().out
    for equilibrium in lg.partition_equilibria(game):
        assert f"{equilibrium.payoffs['sender']:.5g}" in printed


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("reproduce cheap-tlak", "did you mean 'cheap-talk'"),
        ("reproduce cheap-talk --runs 0", "runs"),
        ("reproduce cheap-talk-robustness --runs 0", "runs"),
        ("reproduce cheap-talk --runs many", "--runs"),
        ("run absent.toml --out out", "absent.toml: No such file"),
        ("run first.toml", "--out"),
        ("run first.toml --out out --workers 0", "workers"),
        ("run first.toml --out first.toml/out", "first.toml"),
        ("export . runs.xlsx", "unknown file type"),
        ("export . absent/runs.csv", "no folder"),
        ("plot . --x game.bias", "need --heatmap"),
        ("summary . --out means.doc", "unknown file type"),
        ("plot absent", "holds no sweep"),
        ("equilibria --bias nan", "bias"),
        ("equilibria --n-states 1", "n_states"),
        ("equilibria --prior 1,2", "prior has 2 weights"),
        ("equilibria --noise 0.1", "nois"),
        ("equilbria", "equilibria"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_nothing(command, message):
    assert message in refusal(command)
    assert sorted(path.name for path in Path().iterdir()) == ["first.toml", "second.toml"]
