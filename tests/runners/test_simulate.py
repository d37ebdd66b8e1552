import os
import subprocess
import sys

import numpy as np
import pytest

import learngames as lg

GAME, RULE, NAN = lg.CheapTalk(), lg.SoftmaxQ(decay=5e-3), float("nan")


@pytest.mark.parametrize(
    ("make", "values", "message"),
    [
        (lg.CheapTalk, {"bais": 0.1}, "'bais'; did you mean 'bias'"),
        (lg.CheapTalk, {"bias": NAN}, "bias should be a finite number"),
        (lg.CheapTalk, {"bias": True}, "bias cannot be True"),
        (lg.CheapTalk, {"bias": [0.1, 0.2], "population": 3}, "bias has 2 values for 3"),
        (lg.CheapTalk, {"n_states": 1}, "n_states should be greater than or equal to 2"),
        (lg.CheapTalk, {"n_states": 10**6}, "n_states should be less than or equal to 500"),
        (lg.CheapTalk, {"n_states": 2.5}, "n_states"),
        (lg.CheapTalk, {"prior": [0.5, 0.5]}, "prior has 2 weights, but n_states is 6"),
        (lg.CheapTalk, {"prior": [1, 1, 1, 1, 1, 0]}, "prior should be greater than 0"),
        (lg.CheapTalk, {"prior": "flat"}, "prior should be 'uniform'"),
        (lg.CheapTalk, {"loss": "cubic"}, "loss should be 'quadratic'"),
        (lg.CheapTalk, {"n_states": 101, "population": 1000}, "the limit is 4,000,000"),
        (lg.MatrixGame, {"row_payoffs": [[1]]}, "column_payoffs is missing"),
        (lg.MatrixGame, {"row_payoffs": [[1], [1, 2]], "column_payoffs": [[1]]}, "one length"),
        (lg.MatrixGame, {"row_payoffs": [[1, 2]], "column_payoffs": [[1]]}, "has shape"),
        (lg.SoftmaxQ, {"learning_rate": -0.1}, "learning_rate should be greater than 0"),
        (lg.SoftmaxQ, {"temperature": -1}, "temperature"),
        (lg.SoftmaxQ, {"decay": NAN}, "decay"),
    ],
)
def test_a_bad_parameter_gets_one_line_that_names_it(make, values, message):
    with pytest.raises(lg.InputError, match=message) as error:
        make(**values)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("agents", "options", "message"),
    [
        (RULE, {"runs": 0}, "runs"),
        (RULE, {"runs": 10**8}, "runs.*limit"),
        (RULE, {"seed": -1}, "seed"),
        (RULE, {"period": 5}, "did you mean 'periods'"),
        (RULE, {"periods": 10**12}, "periods should be less"),
        (RULE, {"engine": "fast"}, "engine"),
        (RULE, {"workers": 0}, "workers"),
        (RULE, {"lanes": 0}, "lanes"),
        (RULE, {"check_every": 0}, "check_every"),
        (RULE, {"periods": 5, "record": [6]}, "record has period 6"),
        (RULE, {"record": range(10**7)}, "record should have at most"),
        (RULE, {"average_over": 5}, "average_over needs periods"),
        (lg.SoftmaxQ(decay=0), {}, "periods is needed"),
        (lg.SoftmaxQ(initial=[[0.0, 1.0]]), {}, "initial should be a table of shape"),
        (lg.SoftmaxQ, {}, "SoftmaxQ"),
        ({"sender": RULE}, {}, "receiver"),
        ({"sender": RULE, "reciever": RULE}, {}, "did you mean 'receiver'"),
        ({"sender": np.ones((6, 6)), "receiver": RULE}, {}, "sum to 1"),
    ],
)
def test_a_bad_request_is_refused(agents, options, message):
    with pytest.raises(lg.InputError, match=message):
        lg.simulate(GAME, agents, **options)


def test_a_changed_copy_has_its_own_tables():
    game = lg.CheapTalk(bias=0)
    assert game.sender_table[0, 0, 0, 0] == 0
    for copy in (game.replace(bias=0.5), game.model_copy(update={"bias": 0.5})):
        assert copy.sender_table[0, 0, 0, 0] == -0.25


def test_a_list_parameter_of_a_users_rule_can_be_swept(tmp_path):
    class Tilted(lg.Rule):
        tilts: list[float] = [0.0]

        def weight(self, values, period):
            return values + self.tilts[0]

        def update(self, values, outcome):
            return 1.0 * outcome.played

    game, over = lg.MatrixGame(np.eye(2), np.eye(2)), {"agents.tilts": [[1.0], [2.0]]}
    sweep = lg.sweep(game, Tilted(), over, periods=1, out=tmp_path, progress=False)
    np.testing.assert_allclose(sweep.policies["row"].max(axis=(1, 2)), [2 / 3, 3 / 5])


def test_periods_is_exact_and_curves_match_shorter_runs():
    result = lg.simulate(GAME, RULE, runs=3, periods=301, record=[200, 0, 17])
    assert result.table.periods.tolist() == [301] * 3
    assert not result.table.converged.any()
    assert result.curves.period.tolist() == [0, 17, 200] * 3
    shorter = lg.simulate(GAME, RULE, runs=3, periods=17)
    np.testing.assert_equal(result.history["receiver"][:, 1], shorter.policies["receiver"])
    at_17 = result.curves[result.curves.period == 17]
    assert at_17.payoff_sender.tolist() == shorter.table.payoff_sender.tolist()


def test_a_stopped_run_keeps_its_final_policy_in_later_records():
    result = lg.simulate(GAME, RULE, runs=3, window=200, record=[10**6])
    assert result.table.converged.all()
    np.testing.assert_equal(result.history["sender"][:, 0], result.policies["sender"])


def test_the_prior_sets_how_often_each_state_comes():
    env, counts = lg.GameEnv(lg.CheapTalk(n_states=3, prior=[1, 2, 7])), np.zeros(3)
    for episode in range(20_000):
        env.reset(seed=None if episode else 0)
        counts[env.observe("sender_0")] += 1
    np.testing.assert_allclose(counts / 20_000, [0.1, 0.2, 0.7], atol=0.01)


def test_it_runs_where_nothing_can_be_cached():
    # Numba then finds no folder, as on a read-only installation without a home.
    environment = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator"}
    environment.pop("NUMBA_CACHE_DIR", None)
    code = "import learngames as lg; print(lg.simulate(lg.CheapTalk(), lg.SoftmaxQ(), periods=9))"
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert done.stdout.startswith(b"<Result: 1 runs"), done.stderr
