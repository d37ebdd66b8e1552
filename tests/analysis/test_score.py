import numpy as np
import pandas as pd
import pytest
from catalogue import GAMES

import learngames as lg

TRUTH = {"sender": np.eye(6), "receiver": np.eye(11)[::2]}
QUICK = lg.SoftmaxQ(temperature=0.5, decay=1e-2)


def test_truth_and_babbling_by_hand():
    truth = lg.score(lg.CheapTalk(bias=0.2), TRUTH)
    # In five states of six the sender would gain 0.2 ** 2 by claiming the next one.
    assert truth.payoff_sender == pytest.approx(-0.04)
    assert truth.gain_sender == pytest.approx(0.04 * 5 / 6)
    assert (truth.payoff_receiver, truth.mutual_information, truth.is_nash) == (0, 1, False)
    babbling = lg.score(lg.CheapTalk(), {"sender": [1 / 6] * 6, "receiver": np.eye(11)[5]})
    assert babbling.payoff_receiver == pytest.approx(-7 / 60)
    assert (babbling.nearest_equilibrium, babbling.equilibrium_distance) == ((6,), 0)


def test_tables_functions_and_learners_score_alike():
    game = lg.CheapTalk()
    agent = lg.Agent(QUICK, game.player("sender"))
    table = agent.policy
    expected = lg.score(game, TRUTH | {"sender": table})
    forms = (
        agent,
        table.tolist(),
        pd.DataFrame(table),
        table.__getitem__,
        lg.FixedPolicy(table=table),
    )
    for form in forms:
        pd.testing.assert_series_equal(lg.score(game, TRUTH | {"sender": form}), expected)


@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
def test_a_results_policies_get_its_table(game):
    result = lg.simulate(game, QUICK, runs=2, periods=20, engine="env")
    expected = result.table.drop(columns=["run", "periods", "converged"])
    states = expected.pop("state") if "state" in expected else [0, 0]
    scores = lg.score(game, result.policies, state=states)
    pd.testing.assert_frame_equal(scores[expected.columns], expected)
    last = lg.score(game, {role: own[1] for role, own in result.policies.items()}, state=states[1])
    assert last[expected.columns[0]] == pytest.approx(expected.iloc[1, 0])


@pytest.mark.parametrize(
    "game",
    [
        lg.CheapTalk(bias=0),
        lg.CheapTalk(bias=0.05, n_messages=3),
        lg.CheapTalk(bias=0.1),
        lg.CheapTalk(bias=0.18, prior="increasing", loss="absolute"),
    ],
)
def test_the_nearest_partition_against_the_full_list(game):
    equilibria = lg.partition_equilibria(game)
    outcomes = np.array([e.policies["sender"] @ e.policies["receiver"] for e in equilibria])
    for equilibrium in equilibria:
        scores = lg.score(game, equilibrium.policies)
        assert (scores.nearest_equilibrium, scores.equilibrium_distance) == (equilibrium.blocks, 0)
    rng = np.random.default_rng(0)
    policies = {
        name: rng.dirichlet(np.full(role.actions, 0.2), (20, role.observations))
        for name, role in game.roles.items()
    }
    gaps = np.abs((policies["sender"] @ policies["receiver"])[:, None] - outcomes).sum(axis=-1)
    listed = (gaps @ game.state_probabilities / 2).min(axis=1)
    found = lg.score(game, policies)
    assert set(found.nearest_equilibrium) <= {each.blocks for each in equilibria}
    if game.loss == "absolute":  # the list holds just one of the replies that support a partition
        assert (found.equilibrium_distance <= listed + 1e-9).all()
    else:
        np.testing.assert_allclose(found.equilibrium_distance, listed)


def test_the_nearest_of_too_many_to_list():
    game = lg.CheapTalk(bias=0, n_states=41)
    scores = lg.score(game, {"sender": np.eye(41), "receiver": np.eye(81)[40]})
    assert (scores.nearest_equilibrium, scores.equilibrium_distance) == ((41,), 0)


def test_the_nearest_pure_equilibrium_of_other_games():
    sexes = lg.MatrixGame([[2, 0], [0, 1]], [[1, 0], [0, 2]])
    scores = lg.score(sexes, {"row": [0.1, 0.9], "column": [0.2, 0.8]})
    assert scores.nearest_equilibrium == {"row": (1,), "column": (1,)}
    assert scores.equilibrium_distance == pytest.approx(1 - 0.9 * 0.8)
    scores = lg.score(lg.Centipede(), {"first": [0.25, 0.75], "second": [0.5, 0.5]})
    assert (scores.nearest_equilibrium["first"][0], scores.equilibrium_distance) == (0, 0.75)
    pennies = lg.MatrixGame([[1, 0], [0, 1]], [[0, 1], [1, 0]])
    scores = lg.score(pennies, {"row": [0.5, 0.5], "column": [0.5, 0.5]})
    assert scores.is_nash
    assert scores.equilibrium_distance == 0


@pytest.mark.parametrize(
    ("policies", "message"),
    [
        ({"sender": np.eye(6)}, "no policy for receiver"),
        (TRUTH | {"reciever": 0}, "did you mean 'receiver'"),
        (np.eye(6), "should map each role"),
        (TRUTH | {"receiver": TRUTH["receiver"].T}, r"receiver's policy should have shape \(6, 11"),
        (TRUTH | {"sender": np.eye(6) * 2}, "sum to 1"),
        (TRUTH | {"sender": [2, -1, 0, 0, 0, 0]}, "sum to 1"),
        (TRUTH | {"sender": np.full((6, 6), np.nan)}, "sum to 1"),
        (TRUTH | {"sender": lambda state: state}, r"policy\(0\) should be a probability for each"),
        (TRUTH | {"sender": lg.SoftmaxQ()}, "SoftmaxQ has no `policy`"),
        (TRUTH | {"sender": np.tile(np.eye(6), (2, 2, 1, 1))}, "at most the axes"),
        ({role: [t] * (2 + (role == "sender")) for role, t in TRUTH.items()}, "numbers of runs"),
    ],
)
def test_bad_policies_are_named(policies, message):
    with pytest.raises(lg.InputError, match=message):
        lg.score(lg.CheapTalk(), policies)
