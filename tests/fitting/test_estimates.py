"""Each kind of estimate finds the parameters of subjects that a plain NumPy loop simulated."""

import laboratory as lab
import numpy as np
import pandas as pd
import pytest

import learngames as lg

PAYOFFS = np.array([[1, 0, 4], [3, 1, 0], [0, 2, 1]])
GAME = lg.MatrixGame(PAYOFFS, PAYOFFS.T)
VOLUNTEERS = np.array([[0.2, 0.8], [1, 0.8], [1, 0.8], [1, 0.8]])
QUICK = {"folds": 0, "starts": 2, "confidence": 0.999}


def assert_recovered(row, truth, widest):
    """Each 99.9% interval holds the truth, and says something: it is at most so wide."""
    for name, value in truth.items():
        low, high = row[f"{name}_low"], row[f"{name}_high"]
        assert low <= value <= high, name
        assert high - low < widest * max(abs(value), 0.5), name


def test_ewa_with_first_attractions_and_experience():
    truth = {"retention": 0.85, "imagination": 0.5, "cumulation": 0.3, "precision": 1.2}
    # Experience starts far from its limit of 2.5, or cumulation would be only a matter of scale.
    learners = lab.Ewa(**truth, experience=8, initial=[0, 1, -0.5])
    data = lab.play(learners, PAYOFFS.T, sessions=200, size=8, rounds=20)
    fits = lg.fit(data, GAME, models="ewa", initial="estimated", **QUICK)
    truth |= {"experience": 8, "log_odds_1": 1.2, "log_odds_2": -0.6}
    assert_recovered(fits.table.iloc[0], truth, widest=1.2)
    assert fits.rule("ewa").initial[0] == pytest.approx([0, 1, -0.5], abs=0.15)


@pytest.mark.parametrize("initial", ["estimated", "first-round"])
def test_first_propensities(initial):
    data = lab.play(lab.Rps(0.1, [2, 6, 4]), PAYOFFS.T, sessions=100, size=8, rounds=20)
    row = lg.fit(data, models="rps", initial=initial, **QUICK).table.iloc[0]
    assert_recovered(row, {"forgetting": 0.1, "strength": 12}, widest=0.6)
    assert [row.log_odds_1, row.log_odds_2] == pytest.approx(np.log([3, 2]), abs=0.25)
    assert row.estimated == 4


def test_every_model_starts_from_first_round_play():
    data = lab.play(lab.Rps(0.1, [2, 6, 4]), PAYOFFS.T, sessions=2, size=8, rounds=6)
    models = ["rps", "power-rps", "exp-rps", "erev-roth", "cross", "softmax-q", "ewa"]
    options = {"initial": "first-round", "folds": 0, "starts": 1, "fixed": {"spread": 0}}
    fits = lg.fit(data, GAME, models=models, **options)
    counts = np.bincount(data.query("round == 1").choice, minlength=3) + 0.5
    for model in models:
        first = fits.predictions(model).filter(like="p_").iloc[0]
        np.testing.assert_allclose(first, counts / counts.sum(), rtol=1e-6, err_msg=model)


def test_a_fold_does_not_read_its_own_first_round():
    data = pd.DataFrame({"subject": [1, 2, 3], "round": 1, "choice": [0, 0, 1], "payoff": 1})
    row = lg.fit(data, models="cross", initial="first-round").table.iloc[0]
    assert row.cv_log_likelihood == pytest.approx(np.log(1.5 / 3 * 1.5 / 3 * 0.5 / 3))


def test_softmax_q_with_random_first_values():
    first = np.random.default_rng(1).uniform(1.5, 4, (400, 3))
    data = lab.play(lab.SoftmaxQ(0.15, 0.4, first), PAYOFFS.T, sessions=50, size=8, rounds=40)
    fits = lg.fit(data, models="softmax-q", fixed={"decay": 0}, **QUICK)
    truth = {"learning_rate": 0.15, "temperature": 0.4, "initial": 2.75, "spread": 1.25}
    assert_recovered(fits.table.iloc[0], truth, widest=0.6)
    agent = lg.Agent(fits.rule("softmax-q"), GAME.player("row"), seed=0)
    assert 0 < np.ptp(agent.values) < 2 * fits.table.spread[0]


def test_the_likelihood_of_random_first_values_is_the_integral_over_them():
    first = np.random.default_rng(1).uniform(4 / 3, 4, (50_000, 3))
    data = lab.play(lab.SoftmaxQ(0.2, 0.4, first[:2]), PAYOFFS.T, sessions=1, size=2, rounds=200)
    data = data.query("subject == 1 or round <= 8")
    learners, chances = lab.SoftmaxQ(0.2, 0.4, first), 1
    for row in data.query("subject == 0").itertuples():
        chances = chances * learners.chances(first.shape)[:, row.choice]
        learners.learn(np.arange(3) == row.choice, row.payoff)
    fits = lg.fit(data, GAME, models=lg.SoftmaxQ(learning_rate=0.2, decay=0), draws=256)
    assert fits.by_subject.log_likelihood[0] == pytest.approx(np.log(chances.mean()), abs=0.05)


@pytest.mark.parametrize("others", [{}, {"total": "sum"}], ids=["group", "total"])
def test_ewa_among_four_volunteers(others):
    truth = {"retention": 0.8, "imagination": 0.6, "cumulation": 0.4, "precision": 4}
    data = lab.play(lab.Ewa(**truth), VOLUNTEERS, sessions=50, size=12, seats=4, rounds=40)
    # With two strategies, cumulation and precision are hard to tell apart.
    options = QUICK | others | {"fixed": {"cumulation": truth.pop("cumulation")}}
    fits = lg.fit(data, lg.VolunteersDilemma(n_players=4), models="ewa", **options)
    assert_recovered(fits.table.iloc[0], truth, widest=0.5)


def test_fictitious_play_among_four_volunteers():
    learners = lab.FictitiousPlay(0.7, 0.3, [0.2 / 8 + 7 / 8, 0.8])
    data = lab.play(learners, VOLUNTEERS, sessions=20, size=12, seats=4, rounds=40)
    fits = lg.fit(data, lg.VolunteersDilemma(n_players=4), models="fictitious-play", **QUICK)
    assert_recovered(fits.table.iloc[0], {"tremble": 0.3}, widest=0.3)
    assert fits.table.discount[0] == pytest.approx(0.7, abs=0.03)


def test_senders_and_receivers_learn_for_each_observation():
    generator, count, rows = np.random.default_rng(0), 60, []
    everyone, tables = (
        np.arange(count),
        {"S": np.zeros((count, 3, 3)), "R": np.zeros((count, 3, 5))},
    )
    truth = {"S": (0.3, 0.05), "R": (0.15, 0.03)}
    for now in range(80):
        states, order = generator.integers(3, size=count), generator.permutation(count)
        messages = lab.draw(generator, lab.logit(tables["S"][everyone, states] / truth["S"][1]))
        actions = lab.draw(generator, lab.logit(tables["R"][order, messages] / truth["R"][1]))
        moves = {"S": (everyone, states, messages, 0.1), "R": (order, messages, actions, 0)}
        for role, (who, seen, chosen, bias) in moves.items():
            payoffs = -((actions / 4 - states / 2 - bias) ** 2)
            tables[role][who, seen, chosen] += truth[role][0] * (
                payoffs - tables[role][who, seen, chosen]
            )
            columns = {"state": states / 2, "message": messages + 1, "action": actions / 4}
            rows.append(
                pd.DataFrame(columns).assign(subject=who, role=role, round=now, payoff=payoffs)
            )
    options = {
        "choice": {"S": "message", "R": "action"},
        "observation": {"S": "state", "R": "message"},
        "models": "softmax-q",
        "fixed": {"decay": 0, "initial": 0, "spread": 0},
    }
    game = lg.CheapTalk(n_states=3)
    fits = lg.fit(pd.concat(rows), game, role_names=["S", "R"], **options, **QUICK)
    for _, row in fits.table.iterrows():
        assert (row.learning_rate, row.temperature) == pytest.approx(truth[row.role], rel=0.25)
    without_game = lg.fit(pd.concat(rows), **options, **QUICK)
    assert without_game.table.log_likelihood.sum() == pytest.approx(fits.table.log_likelihood.sum())
    result = lg.simulate(game, fits.agents("softmax-q"), periods=5, engine="env")
    assert result.policies["receiver"].shape == (1, 3, 5)


@pytest.fixture(scope="module")
def two_types():
    sharp = np.arange(240) % 10 < 3
    learners = lab.exponential_rps(np.where(sharp, 0.8, 0.15), np.where(sharp, 0.5, 0.1))
    data = lab.play(learners, PAYOFFS.T, sessions=30, size=8, rounds=60)
    return data, sharp, lg.fit(data, models=["exp-rps", "exp-rps+exp-rps"], **QUICK | {"folds": 2})


def test_a_mixture_finds_the_types(two_types):
    _, sharp, fits = two_types
    truth = {"type1_share": 0.7, "type1_precision": 0.15, "type1_forgetting": 0.1}
    truth |= {"type2_share": 0.3, "type2_precision": 0.8, "type2_forgetting": 0.5}
    assert_recovered(fits.table.iloc[1], truth, widest=0.7)
    assert fits.best() == "exp-rps+exp-rps"
    assert fits.table.estimated.tolist() == [2, 5]
    assert ((fits.posteriors("exp-rps+exp-rps").type == 2) == sharp).mean() > 0.9


def test_a_mixture_follows_from_its_types_by_bayes_rule(two_types):
    data, _, fits = two_types
    name, row = "exp-rps+exp-rps", fits.table.iloc[1]
    types = {str(number): fits.rule(name, type=number) for number in (1, 2)}
    apart = lg.fit(data, models=types, folds=0).by_subject
    joint = np.exp(apart.pivot(index="subject", columns="model", values="log_likelihood"))
    joint *= [row.type1_share, row.type2_share]
    assert row.log_likelihood == pytest.approx(np.log(joint.sum(axis=1)).sum())
    np.testing.assert_allclose(fits.posteriors(name).p_type1, joint["1"] / joint.sum(axis=1))
    predictions = fits.predictions(name)
    chances, chosen = predictions.filter(like="p_").to_numpy(), np.eye(3)[predictions.choice]
    assert np.log(chances[chosen > 0]).sum() == pytest.approx(row.log_likelihood)
    assert ((chances - chosen) ** 2).sum(axis=1).mean() == pytest.approx(row.qdm)
    with pytest.raises(lg.InputError, match="a rule for each type"):
        fits.agents(name)


def test_a_mixture_of_three_kinds():
    precision = np.where(np.arange(200) % 5 < 2, 0, 0.6)
    data = lab.play(lab.exponential_rps(precision, 0.3), PAYOFFS.T, sessions=25, size=8, rounds=50)
    data.loc[data.subject % 5 == 0, "choice"] = 2
    types = ["random", lg.FixedPolicy(table=[0, 0, 1]), "exp-rps"]
    fits = lg.fit(data, models={"three": types}, fixed={"type3_forgetting": 0.3}, **QUICK)
    truth = {"type1_share": 0.2, "type2_share": 0.2, "type3_share": 0.6, "type3_precision": 0.6}
    assert_recovered(fits.table.iloc[0], truth, widest=0.3)
