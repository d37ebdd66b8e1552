"""Values, logs, checkpoints and the values in force come back from a store as they were."""

import pandas as pd
import pytest
from sweeping import assert_same, assert_same_arrays, rows_on_disk, small_sweep

import learngames as lg

OPTIONS = {"runs": 3, "seed": 7, "periods": 300, "record": [0, 100], "log": [1, 2, 300]}


@pytest.mark.parametrize(
    ("game", "rule", "key", "values"),
    [
        (lg.Centipede(population=2), lg.ErevRoth(), "agents.forgetting", [0.1, 0.2]),
        (lg.Pricing(n_prices=3), lg.EpsilonGreedyQ(), "agents.discount", [0.5, 0.9]),
        (lg.PublicGoods(n_players=3), lg.RegretMatching(), "game.n_players", [3, 4]),
    ],
    ids=["moves not reached", "memory", "many players and tables"],
)
def test_a_stored_cell_is_the_simulation_and_goes_on_like_it(tmp_path, game, rule, key, values):
    for runs in (1, 3):  # so that a cell lies in two pieces
        small_sweep(
            tmp_path, {key: values}, game, rule, keep="checkpoint", **OPTIONS | {"runs": runs}
        )
    sweep, (owner, name) = lg.load(tmp_path), key.split(".")
    for swept, stored in sweep.cells():
        parts = {"game": game, "agents": rule}
        parts[owner] = parts[owner].replace(**{name: swept[key]})
        alone = lg.simulate(**parts, **OPTIONS)
        assert_same(stored, alone)
        for field in ("values", "value_history", "checkpoint"):
            assert_same_arrays(getattr(stored, field), getattr(alone, field))
        rows = sweep.plays[sweep.plays[key] == swept[key]].drop(columns=key)
        pd.testing.assert_frame_equal(rows.reset_index(drop=True), alone.plays)
        longer = lg.simulate(**parts, runs=3, seed=7, periods=350, log=[350])
        assert_same(
            lg.simulate(stored.game, stored.agents, start=stored, periods=50, log=[350]), longer
        )


def test_fixed_policies_for_each_run_are_stored_with_the_cell(tmp_path):
    receivers = lg.simulate(lg.CheapTalk(), lg.SoftmaxQ(), runs=3, periods=50).policies["receiver"]
    agents = {"sender": lg.SoftmaxQ(), "receiver": receivers}
    for _ in ("made", "resumed"):
        small_sweep(tmp_path, agents=agents, workers=3)
    alone = lg.simulate(lg.CheapTalk(bias=0.25), agents, runs=3, seed=7, periods=300)
    stored = lg.load(tmp_path).cell({"game.bias": 0.25})
    assert_same(stored, alone)
    assert stored.agents == alone.agents


def test_runs_that_ended_before_the_log_have_no_rows(tmp_path):
    options = {"periods": None, "window": 200, "log": [8000]}
    stored = small_sweep(tmp_path, {"agents.decay": [0.5, 1e-4]}, **options)
    assert stored.plays["agents.decay"].tolist() == [1e-4] * 6
    assert stored.cell({"agents.decay": 0.5}).plays.empty


def test_what_was_not_kept_says_how_to_keep_it(tmp_path):
    stored = small_sweep(tmp_path, {})
    for look in (lambda: stored.values, lambda: stored.cell().values["sender"]):
        with pytest.raises(lg.InputError, match='no values: for that it needs keep="values"'):
            look()
    with pytest.raises(lg.InputError, match='keep="checkpoint"'):
        lg.simulate(lg.CheapTalk(), lg.SoftmaxQ(), start=stored.cell(), periods=1)
    with pytest.raises(lg.InputError, match="no plays: for that it needs log"):
        stored.export(tmp_path / "plays.csv", "plays")


def dilemma(unit):
    return {
        "game.row_payoffs": [[3 * unit, 0], [5 * unit, unit]],
        "game.column_payoffs": [[3 * unit, 5 * unit], [0, unit]],
    }


def test_each_cell_has_the_defaults_that_were_in_force_in_it(tmp_path):
    game, options = lg.MatrixGame([[1]], [[1]]), {"periods": None, "max_periods": 200}
    over = {"agents.decay": [1e-3, 1e-6]}
    small_sweep(tmp_path, over, game, variants={"euros": dilemma(1)}, **options)
    small_sweep(tmp_path, over, game, variants={"cents": dilemma(100)}, **options)
    in_force = [
        (result.agents["row"].temperature, result.options["window"])
        for _, result in lg.load(tmp_path).cells()
    ]
    assert in_force == [(0.5, 10_000), (0.5, 50_000), (50, 10_000), (50, 50_000)]
    assert lg.load(tmp_path).options["window"] is None


def test_a_sweep_over_games_and_rules_grows_though_their_defaults_differ(tmp_path):
    over = {"game.name": ["cheap-talk"], "agents.rule": ["softmax-q"]}
    small_sweep(tmp_path, over)
    over = {
        "game.name": ["cheap-talk", "ultimatum"],
        "agents.rule": ["epsilon-greedy-q", "softmax-q"],
    }
    stored = small_sweep(tmp_path, over, runs=4)
    assert rows_on_disk(tmp_path) == 16
    cell = stored.cell({"game.name": "ultimatum", "agents.rule": "softmax-q"})
    assert cell.agents == lg.simulate(lg.Ultimatum(), lg.SoftmaxQ(), periods=0).agents
    assert cell.agents["proposer"].temperature > 0.1


def test_a_summary_has_a_row_for_each_cell(tmp_path):
    stored = small_sweep(tmp_path)
    means = stored.summary("payoff_sender").table["payoff_sender"]
    payoffs = stored.table["payoff_sender"]
    assert means.tolist() == pytest.approx([payoffs[:3].mean(), payoffs[3:].mean()])
