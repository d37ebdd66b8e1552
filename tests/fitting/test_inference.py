"""Clusters, intervals, treatments and the summary."""

import laboratory as lab
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import learngames as lg

PAYOFFS = np.array([[1, 0, 4], [3, 1, 0], [0, 2, 1]])
DILEMMA = lg.MatrixGame([[3, 0], [5, 1]], [[3, 5], [0, 1]])


def trembling(seed, sessions=10, size=6, rounds=20):
    """Each session has a tremble of its own, with a mean of 0.5."""
    generator = np.random.default_rng(seed)
    session, subject, now = np.indices((sessions, size, rounds)).reshape(3, -1)
    trembles = generator.uniform(0.2, 0.8, sessions)[session]
    choices = (generator.random(len(now)) > trembles / 2).astype(int)
    columns = {"session": session, "subject": session * size + subject, "round": now}
    return pd.DataFrame(columns | {"choice": choices, "payoff": 1})


def tremble(data, **options):
    return lg.fit(data, DILEMMA, models="equilibrium", folds=0, starts=1, **options)


def test_intervals_against_the_textbook_formula():
    data = trembling(0, sessions=40)
    by_session = 2 * (1 - data.groupby("session").choice.mean())
    expected = stats.t.interval(0.95, 39, by_session.mean(), by_session.sem())
    for bootstrap in (0, 300):
        row = tremble(data, bootstrap=bootstrap).table.iloc[0]
        assert [row.tremble_low, row.tremble_high] == pytest.approx(expected, abs=0.012)
    summary = tremble(data).summary()
    errors = (2 * (1 - data.choice)).groupby(data.session).mean()
    ends = [end.loc["qdm", "equilibrium"] for end in (summary.low, summary.high)]
    assert ends == pytest.approx(stats.t.interval(0.95, 39, errors.mean(), errors.sem()))


def test_few_clusters_widen_an_interval():
    data = trembling(0, sessions=5)
    by_session = 2 * (1 - data.groupby("session").choice.mean())
    shifted = by_session.mean() + 0.01  # a tremble is searched on the scale of this logarithm
    logs = stats.t.interval(0.8, 4, np.log(shifted), by_session.sem() / shifted)
    row = tremble(data, confidence=0.8).table.iloc[0]
    assert [row.tremble_low, row.tremble_high] == pytest.approx(np.exp(logs) - 0.01, rel=2e-3)


def test_only_clustered_intervals_cover_the_truth():
    def coverage(**options):
        rows = [tremble(trembling(seed), **options).table.iloc[0] for seed in range(40)]
        return np.mean([row.tremble_low <= 0.5 <= row.tremble_high for row in rows])

    assert coverage() >= 0.9 > coverage(cluster="")


def test_folds_take_whole_clusters():
    data = trembling(0, sessions=5)
    fits = lg.fit(data, DILEMMA, models="equilibrium")
    rates = [1 - data.query(f"session != {held_out}").choice.mean() for held_out in range(5)]
    own = np.array(rates)[data.session]
    expected = np.log(np.where(data.choice, 1 - own, own)).sum()
    assert fits.table.cv_log_likelihood[0] == pytest.approx(expected, abs=1e-2)


def test_which_subjects_form_a_cluster():
    def clusters(data, **options):
        return lg.fit(data, models="random", **options).by_subject.cluster.nunique()

    data = lab.play(lab.Rps(0.1, [1, 1, 1]), PAYOFFS.T, sessions=12, size=4, rounds=12)
    # Each real session now has three matching groups, which only the pairings reveal.
    data = data.assign(group=data.group + 2 * (data.session % 3), session=data.session // 3)
    assert clusters(data) == 12
    assert clusters(data, cluster="session") == 4
    assert clusters(data, cluster="") == clusters(data.drop(columns="group")) == 48
    assert clusters(data.assign(set=data.group // 2), cluster="set") == 12
    assert clusters(data.assign(city=data.session // 2), cluster="city") == 2


def treatments(precisions, seed=0):
    parts = [
        lab.play(
            lab.exponential_rps(precision, 0.2),
            PAYOFFS.T,
            sessions=8,
            size=6,
            rounds=30,
            seed=[seed, k],
        ).assign(arm=f"t_{k}", subject=lambda part, k=k: part.subject + 100 * k)
        for k, precision in enumerate(precisions)
    ]
    return pd.concat(parts)


@pytest.fixture(scope="module")
def different():
    data = treatments([0.2, 0.4])
    return data, lg.fit(data, models=["random", "exp-rps"], by="arm", folds=2)


def test_treatments_are_fitted_apart_and_together(different):
    data, fits = different
    table = fits.table.query("model == 'exp-rps'").set_index("treatment")
    assert table.precision[["t_0", "t_1"]].tolist() == pytest.approx([0.2, 0.4], rel=0.2)
    for name, part in {"t_1": data.query("arm == 't_1'"), "pooled": data}.items():
        alone = lg.fit(part, models="exp-rps", folds=0).rule("exp-rps")
        assert fits.rule("exp-rps", treatment=name).precision == pytest.approx(
            alone.precision, 1e-3
        )
    (test,) = fits.tests.itertuples()
    assert test.likelihood_ratio == pytest.approx(2 * table.log_likelihood @ [1, 1, -1])
    assert test.restrictions == 2
    assert test.p_value < 0.01
    assert len(fits.predictions("exp-rps")) == len(data)
    with pytest.raises(lg.InputError, match="a rule for each treatment"):
        fits.rule("exp-rps")


def test_differences_between_sessions_are_not_taken_for_a_treatment_effect():
    tests = pd.concat(
        tremble(
            trembling(seed, 12, size=20).assign(arm=lambda data: data.session % 2), by="arm"
        ).tests
        for seed in range(30)
    )
    assert (tests.p_value < 0.05).mean() <= 0.1
    assert (stats.chi2.sf(tests.likelihood_ratio, 1) < 0.05).mean() > 0.3


def test_each_treatment_may_have_its_own_game():
    parts = []
    for size in (2, 3):
        payoffs = np.array([[0.2, 0.8], [1, 0.8], [1, 0.8]])
        part = lab.play(
            lab.Ewa(0.8, 0.5, 0.2, 3), payoffs, sessions=2, size=6, seats=size, rounds=9
        )
        parts.append(part.assign(n=size, subject=part.subject + 100 * size))
    games = {size: lg.VolunteersDilemma(n_players=size) for size in (2, 3)}
    options = {"models": lg.EWA(precision=3), "folds": 0}
    alone = [lg.fit(part, games[part.n[0]], **options).table.qdm[0] for part in parts]
    for given in ({"game": games}, {"game": "volunteers-dilemma", "game_parameter": "n_players"}):
        fits = lg.fit(pd.concat(parts), by="n", **given, **options)
        assert fits.table.qdm[:2].tolist() == pytest.approx(alone)
    with pytest.raises(lg.InputError, match="n '3' has no game"):
        lg.fit(pd.concat(parts), {2: games[2]}, by="n")


def test_the_summary(different):
    _, fits = different
    summary, row = fits.summary(), fits.table.query("model == 'exp-rps'").iloc[1]
    cell = ("t_1", "precision"), "exp-rps"
    shown = [each.loc[cell] for each in (summary.low, summary.values, summary.high)]
    assert shown == [row.precision_low, row.precision, row.precision_high]
    assert summary.values.loc[("t_0", "mean log-likelihood"), "random"] == pytest.approx(-np.log(3))
    assert "16 clusters" in str(summary)
    latex = fits.summary("exp-rps").to_latex()
    assert rf"t\_1 & precision & ${row.precision:.4g}$" in latex
    assert "random" not in latex
