"""Cross-play against scoring each pair by itself."""

from types import SimpleNamespace

import numpy as np
import pytest
from catalogue import GAMES

import learngames as lg
from learngames.analysis.cross_play import cross_play
from learngames.analysis.metrics import metrics

TWO_ROLES = {name: g for name, g in GAMES.items() if len(g.roles) == 2 and g.state_count == 1}
WITH_STATE = {
    "pricing": lg.Pricing(n_prices=4, cost=[1, 1.1]),
    "matrix": lg.MatrixGame([[5, 2], [1, 7], [2, 1]], [[3, 6], [7, 1], [6, 7]], memory=2),
} | {name: g for name, g in GAMES.items() if g.own_states > 1 and 2 in (len(g.roles), len(g.seats))}


def random_runs(game, runs, seed=0):
    rng = np.random.default_rng(seed)
    policies = {
        name: rng.dirichlet(np.ones(role.actions), (runs, game.members[name], role.observations))
        for name, role in game.roles.items()
    }
    return SimpleNamespace(
        game=game, agents={}, columns={"run": np.arange(runs)}, policies=policies
    )


@pytest.mark.parametrize("name", TWO_ROLES)
def test_each_entry_is_the_score_of_that_pair(name):
    game = TWO_ROLES[name]
    own, other = random_runs(game, 40), random_runs(game, 37, seed=1)
    (first, second), rows, columns = game.roles, [0, 3, 39], [5, 36, 0]
    pairs = {first: own.policies[first][rows], second: other.policies[second][columns]}
    scores = lg.score(game, pairs)
    for metric in (f"payoff_{first}", f"payoff_{second}", f"gain_{second}"):
        matrix = cross_play(own, metric, other=other).to_numpy()
        assert matrix[rows, columns] == pytest.approx(scores[metric].to_numpy())


def test_languages_that_were_learned_apart_do_not_fit():
    result = lg.simulate(lg.SenderReceiver.lewis(2), lg.ErevRoth(), runs=32, periods=5000)
    matrix = cross_play(result)
    assert np.diag(matrix) == pytest.approx(result.table["payoff_receiver"].to_numpy())
    assert np.diag(matrix).mean() > 0.9
    assert matrix.to_numpy().mean() < 0.6
    ax = lg.plots.plot_cross_play(matrix.iloc[:3], lg.plots.new_figure()[1])
    assert ax.images[0].get_array().tolist() == matrix.iloc[:3].to_numpy().tolist()
    assert (ax.get_ylabel(), ax.get_xlabel()) == ("run of sender", "run of receiver")


def test_two_firms_are_crossed_by_seat():
    runs = random_runs(lg.Pricing(memory=0, n_prices=3, cost=[1, 1.2]), 5)
    pair = [[runs.policies["firm"][1, 0], runs.policies["firm"][4, 1]]]
    scores = lg.score(runs.game, {"firm": np.array(pair)})
    for metric in ("payoff_firm", "payoff_firm_1"):
        assert cross_play(runs, metric).loc[1, 4] == pytest.approx(scores[metric][0])


@pytest.mark.parametrize("name", WITH_STATE)
def test_play_with_a_state_goes_on_from_the_first_sides_state(name):
    game = WITH_STATE[name]
    runs = random_runs(game, 5)
    for own in runs.policies.values():  # the last run alone mixes
        own[:-1] = np.eye(own.shape[-1])[own[:-1].argmax(axis=-1)]
    runs.columns["state"] = states = np.arange(5) % game.state_count
    rows, columns = np.indices((5, 5)).reshape(2, -1)
    seats = [
        runs.policies[role][columns if role == game.seats[-1] and seat else rows, member]
        for seat, (role, member) in enumerate(zip(game.seats, game.seated, strict=True))
    ]
    pairs = {
        role: np.stack([own for own, r in zip(seats, game.seats, strict=True) if r == role], axis=1)
        for role in game.roles
    }
    for metric, scores in metrics(game, pairs, states[rows]).items():
        if not metric.startswith(("gain", "suboptimal", "is_")):
            found = cross_play(runs, metric).to_numpy().ravel()
            assert found == pytest.approx(scores, nan_ok=True), metric


def test_refusals():
    runs = random_runs(lg.CheapTalk(n_states=2), 2)
    for arguments, cause in [
        ({"result": runs, "metric": "payof_sender"}, "did you mean 'payoff_sender'"),
        ({"result": runs, "other": random_runs(lg.CheapTalk(), 2)}, "should fit the game"),
        ({"result": random_runs(runs.game, 5001)}, "at most 25,000,000 pairs"),
        ({"result": random_runs(lg.Pricing(n_firms=3, memory=0), 2)}, "3 in the role firm"),
        ({"result": runs.policies}, "what simulate returns"),
    ]:
        with pytest.raises(lg.InputError, match=cause):
            cross_play(**arguments)
