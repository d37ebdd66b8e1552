"""The options of `fit`, its result, the command and the study."""

import numpy as np
import pandas as pd
import pytest

import learngames as lg
from learngames.cli.app import main
from learngames.plots.choices import choice_figure

GAME = lg.MatrixGame([[5, -2], [1, 7], [2, 1]], [[3, 6], [7, 1], [6, 7]])
RULES = {
    "row": lg.ExponentialRPS(precision=0.1, forgetting=0.1),
    "column": lg.ExponentialRPS(precision=0.3, forgetting=0.6),
}


@pytest.fixture(scope="module")
def choices():
    return lg.simulate_choices(GAME, RULES, subjects=60, rounds=60)


def test_roles_are_fitted_apart_or_pooled(choices):
    apart = lg.fit(choices, GAME, models="exp-rps", folds=0)
    assert apart.table.role.tolist() == ["column", "row"]
    assert apart.table.forgetting.tolist() == pytest.approx([0.6, 0.1], rel=0.25)
    assert apart.agents("exp-rps") == {role: apart.rule("exp-rps", role) for role in GAME.roles}
    with pytest.raises(lg.InputError, match="role"):
        apart.rule("exp-rps")
    (pooled,) = lg.fit(choices, GAME, models="exp-rps", folds=0, pooled=True).table.itertuples()
    assert (pooled.role, pooled.choices) == ("pooled", 3_600)
    assert pooled.log_likelihood < apart.table.log_likelihood.sum() - 10


def test_every_model_fits_negative_payoffs_and_goes_back_into_simulate(choices):
    options = {"folds": 0, "starts": 1, "pooled": True, "fixed": {"spread": 0}}
    fits = lg.fit(choices.query("round < 15"), GAME, **options)
    assert not fits.left_out
    assert np.isfinite(fits.table.log_likelihood).all()
    assert fits.rule("rps").rescale
    for model in fits.table.model:
        agents = fits.agents(model)
        first = fits.predictions(model, "row").query("round == 1").filter(like="p_").mean()
        start = lg.simulate(GAME, agents, periods=0, engine="env").policies["row"]
        np.testing.assert_allclose(start.ravel(), first, rtol=1e-5)


def test_models_that_the_data_does_not_allow(choices):
    fits = lg.fit(choices.query("role == 'column' and round < 9"), folds=0, starts=1)
    assert list(fits.left_out) == ["equilibrium", "quantal-response", "fictitious-play", "ewa"]
    assert "ewa is left out: it needs a game" in str(fits)
    with pytest.raises(lg.InputError, match="ewa cannot be fitted: it needs a game"):
        lg.fit(choices, models=["rps", "ewa"])
    assert lg.fit(choices, payoff="").table.model.tolist() == ["random", "mean"] * 2


def test_predictions_join_the_data(choices):
    numbered = choices.assign(role=(choices.role == "row") + 1)
    predictions = lg.fit(numbered, models="random").predictions("random")
    assert len(numbered.merge(predictions, on=["subject", "role", "round", "choice"])) == 3_600


def test_columns_that_only_look_like_ours_are_left_alone(choices):
    data = choices.assign(observation=np.arange(len(choices)), type=choices.subject % 2)
    fits = lg.fit(data, models="random+random", subject=["type", "subject"], folds=0, starts=1)
    assert [panel.player.observations for panel in fits.choices.panels] == [1, 1]
    types = fits.posteriors("random+random")
    assert (types.subject_type == types.subject % 2).all()


def test_bounds_and_their_flag(choices):
    options = {"models": "exp-rps", "folds": 0, "bounds": {"exp-rps.forgetting": (0, 0.3)}}
    fits = lg.fit(choices, GAME, **options)
    assert fits.table.at_bound.tolist() == ["forgetting", ""]
    assert "forgetting=0.3*" in str(fits)


def test_a_rule_of_ones_own_is_fitted_within_bounds(choices):
    models = {"mine": RULES["row"], "built-in": "exp-rps"}
    options = {"bounds": {"mine.precision": (0, 2)}, "fixed": {"built-in.forgetting": 0.1}}
    mine, built_in = lg.fit(choices, models=models, folds=0, **options).table.precision[2:]
    assert mine == pytest.approx(built_in, rel=1e-4)


def test_threads_and_the_order_of_rows_change_nothing(choices):
    options = {"models": ["random", "exp-rps"], "bootstrap": 3, "starts": 1, "folds": 2}
    plain = lg.fit(choices, GAME, workers=1, **options).table
    shuffled = lg.fit(choices.sample(frac=1, random_state=0), GAME, workers=3, **options).table
    pd.testing.assert_frame_equal(plain, shuffled, check_exact=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": "ewaa"}, "did you mean 'ewa'"),
        ({"models": []}, "at least one"),
        ({"method": "mle"}, "method"),
        ({"folds": 1}, "folds"),
        ({"start": 3}, "did you mean 'starts'"),
        ({"fixed": {"forgeting": 0.1}}, "did you mean 'forgetting'"),
        ({"fixed": {"forgetting": 2}}, "forgetting"),
        ({"fixed": {"equilibrium.tremble": 2}}, "tremble"),
        ({"fixed": {"rps.rescale": False}}, "negative payoffs"),
        ({"bounds": {"step": (0.5, 0.1)}}, "bounds of step"),
        ({"bounds": {"step": 0.5}}, "bounds"),
        ({"game": "centipeed"}, "did you mean 'centipede'"),
        (
            {
                "game": lg.Centipede(),
                "role_names": ["row", "column"],
                "payoff": "",
                "strategies": [0, 1],
            },
            "not a strategy",
        ),
        ({"strategies": ["a", "A", "b"]}, "differ in more than letter case"),
        ({"models": "rps+mean"}, "sees the future"),
        ({"equilibrium": 7}, "equilibrium should be from 0 to"),
        ({"game_parameter": "x"}, "needs the option by"),
        ({"game": {"a": GAME}}, "option by"),
    ],
)
def test_bad_options(choices, options, message):
    with pytest.raises(lg.InputError, match=message):
        lg.fit(choices, **{"game": GAME} | options)


def test_the_plot_shows_observed_and_predicted_shares(choices):
    fits = lg.fit(choices.replace({"choice": {0: "$_x$"}}), models="exp-rps", folds=0)
    ax = choice_figure(fits).axes[0]
    ax.figure.draw_without_rendering()
    first = fits.predictions("exp-rps", "column").query("round <= 3")
    assert ax.lines[0].get_ydata()[0] == pytest.approx((first.choice == "1").mean())
    assert ax.lines[1].get_ydata()[0] == pytest.approx(first.p_1.mean())
    assert r"\$_x\$" in [text.get_text() for text in ax.get_legend().texts]


@pytest.mark.filterwarnings("ignore:Glyph 27")
def test_the_command(choices, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    saved = choices.assign(session=choices.subject % 2, id=(choices.subject - 1) // 2)
    saved = saved.replace({"role": {"row": "=A1", "column": "[b]\x1b"}}).drop(columns="subject")
    saved.to_csv("lab.csv", index=False)
    lines = ["[game]", 'name = "matrix"']
    lines += [
        f"{k} = {np.array(getattr(GAME, k)).tolist()}" for k in ("row_payoffs", "column_payoffs")
    ]
    (tmp_path / "game.toml").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    command = "fit lab.csv --game game.toml --subject session,id --role-names==A1,[b]\x1b --folds 0"
    command += " --models random --models exp-rps --fixed forgetting=0.1 --bounds precision=0:1"
    main([*command.split(), "--out", "fits.csv", "--plot", "fits.png"])
    assert "[b]\\x1b" in capsys.readouterr().out
    assert (tmp_path / "fits.png").stat().st_size
    table = pd.read_csv("fits.csv")
    assert table.role[0] == "'=A1"
    expected = lg.fit(choices, GAME, models="exp-rps", folds=0, fixed={"forgetting": 0.1})
    assert table.precision[1] == pytest.approx(expected.rule("exp-rps", "row").precision, rel=1e-4)
    for more, message in [
        ("--out fits.csv", "already exists"),
        ("--out lab.csv --overwrite", "choices itself"),
        ("--fixed precision", "name=number"),
    ]:
        with pytest.raises(SystemExit, match=message):
            main([*command.split(), *more.split()])


def test_the_study(tmp_path, capsys):
    main(["reproduce", "model-comparison", "--runs", "2", "--out", str(tmp_path)])
    assert "SIMULATED" in capsys.readouterr().out
    qdm = pd.read_csv(tmp_path / "fit-to-simulated-subjects.csv", index_col="model").qdm
    assert qdm["random"] == pytest.approx(6 / 7, abs=1e-3)
    assert qdm["equilibrium"] > qdm["fictitious-play"] > qdm["random"] > qdm["exp-rps"] > qdm["rps"]
