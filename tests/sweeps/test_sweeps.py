"""A sweep gives what `simulate` gives, cell by cell, and checks its cells first."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sweeping import assert_same, pieces_in, small_sweep

import learngames as lg


def test_each_cell_equals_its_own_simulation(tmp_path):
    options = {"runs": 3, "seed": 7, "periods": 300, "record": [0, 100], "average_over": 50}
    over = {"game.bias": [0, 0.25], "game.n_states": [6, 3], "agents.sender.decay": [1e-3, 1e-2]}
    stored = small_sweep(tmp_path, over, **options)
    cells = list(lg.load(tmp_path).cells())
    assert [tuple(values.values()) for values, _ in cells] == [
        (bias, states, decay) for bias in (0, 0.25) for states in (6, 3) for decay in (1e-3, 1e-2)
    ]
    for position, (values, result) in enumerate(cells):
        game = lg.CheapTalk(bias=values["game.bias"], n_states=values["game.n_states"])
        sender = lg.SoftmaxQ(decay=values["agents.sender.decay"])
        alone = lg.simulate(game, {"sender": sender, "receiver": lg.SoftmaxQ()}, **options)
        assert_same(result, alone)
        assert (result.game, result.agents) == (game, alone.agents)
        for frame, own in ((stored.table, alone.table), (stored.curves, alone.curves)):
            rows = frame.iloc[position * len(own) :][: len(own)].reset_index(drop=True)
            assert rows.equals(own.assign(**values)[list(frame)])
        assert np.array_equal(stored.policies["sender"][3 * position], alone.policies["sender"][0])


def test_cells_can_leave_out_their_policies(tmp_path):
    stored = small_sweep(tmp_path, record=[100])
    for (_, light), (_, full) in zip(stored.cells(policies=False), stored.cells(), strict=True):
        assert light.table.equals(full.table)
        assert light.curves.equals(full.curves)
        assert light.policies == light.history == {}


def test_runs_stop_where_they_would_alone(tmp_path):
    stored = small_sweep(tmp_path, {"agents.decay": [1e-3, 2e-3]}, periods=None, window=500)
    alone = lg.simulate(lg.CheapTalk(), lg.SoftmaxQ(decay=2e-3), runs=3, seed=7, window=500)
    assert alone.table["converged"].all()
    assert_same(stored.cell({"agents.decay": 2e-3}), alone)


@pytest.mark.parametrize("how", [{"workers": 3}, {"lanes": 1}, {"engine": "env"}])
def test_the_way_of_computing_changes_nothing(tmp_path, how):
    assert_same(small_sweep(tmp_path / "a", **how), small_sweep(tmp_path / "b", workers=1))


def test_an_executor_is_used_and_left_open(tmp_path):
    with ThreadPoolExecutor(2, thread_name_prefix="mine") as pool:
        assert_same(small_sweep(tmp_path / "a", executor=pool), small_sweep(tmp_path / "b"))
        assert pool._threads
        assert pool.submit(int).result() == 0


def test_small_cells_share_pieces(tmp_path):
    stored = small_sweep(tmp_path, {"game.bias": np.linspace(0, 0.5, 100)}, runs=2, workers=1)
    assert len(stored) == 200
    assert len(pieces_in(tmp_path)) <= 4


def test_cells_may_differ_in_columns(tmp_path):
    stored = small_sweep(tmp_path, {"game.population": [1, 2]}, runs=2)
    assert stored.table["payoff_sender_1"].isna().tolist() == [True, True, False, False]
    assert [policy.shape for policy in stored.policies["sender"]] == [(6, 6)] * 2 + [(2, 6, 6)] * 2


def test_lists_are_text_in_the_table_and_tuples_in_cells(tmp_path):
    stored = small_sweep(tmp_path, {"game.prior": ["uniform", [1, 1, 1, 1, 1, 3]]}, runs=1)
    assert stored.table["game.prior"].tolist() == ["uniform", "[1.0, 1.0, 1.0, 1.0, 1.0, 3.0]"]
    assert stored.cell({"game.prior": [1, 1, 1, 1, 1, 3]}).game.prior == (1, 1, 1, 1, 1, 3)


def test_a_swept_rule_keeps_the_parameters_that_it_has(tmp_path):
    rules = {"agents.rule": ["softmax-q", lg.EpsilonGreedyQ]}
    stored = small_sweep(tmp_path, rules, agents=lg.SoftmaxQ(learning_rate=0.3, temperature=0.2))
    assert [result.agents["sender"] for _, result in stored.cells()] == [
        lg.SoftmaxQ(learning_rate=0.3, temperature=0.2, decay=5e-6),
        lg.EpsilonGreedyQ(learning_rate=0.3, decay=2e-5),
    ]
    assert stored.table["agents.rule"].unique().tolist() == ["softmax-q", "epsilon-greedy-q"]


def test_a_policy_table_plays_a_role(tmp_path):
    agents = {"sender": np.eye(6), "receiver": lg.SoftmaxQ()}
    stored = small_sweep(tmp_path, {"agents.decay": [1e-3]}, agents=agents)
    assert stored.table["mutual_information"].tolist() == pytest.approx([1, 1, 1])


def test_progress_goes_to_standard_error(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("learngames.sweeps.progress._LOG_SECONDS", 0)
    small_sweep(tmp_path, progress=True, workers=2)
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "3 of 6 runs (50%), 0:00:" in printed.err
    assert "Computed 6 runs" in printed.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"over": {"game.bais": [0]}}, "did you mean 'bias'"),
        ({"over": {"bias": [0]}}, r"'bias' should have the form game\.<parameter>"),
        ({"over": {"seed": [0, 1]}}, "seed is an option of the whole experiment"),
        ({"over": {"agents.dcay": [0.1]}}, "did you mean 'decay'"),
        ({"over": {"agents.sendr.decay": [0.1]}}, "did you mean 'sender'"),
        ({"over": {"agents.sender": [lg.SoftmaxQ()]}}, r"agents\.sender\.rule"),
        ({"over": {"agents.learning_rate": [0.1, -0.1]}}, "learning_rate .* in the cell with"),
        ({"over": {"game.bias": [0, float("nan")]}}, "bias"),
        ({"over": {"game.n_states": [6, 10**6]}}, "n_states .* 500"),
        ({"over": {"game.bias": [0, 0.0]}}, "twice"),
        ({"over": {"game.bias": []}}, "from 1 value"),
        ({"over": {"game.bias": 0.1}}, "should be a list"),
        ({"over": {"game.loss": "absolute"}}, "should be a list"),
        ({"over": {"game.n_states": range(10**15)}}, "limit of 100,000"),
        ({"over": {"game.bias": range(1000), "agents.decay": range(1000)}}, "limit is 100,000"),
        ({"over": ["game.bias"]}, "should be a table"),
        ({"runs": 10**8}, "limit of 100,000,000 runs"),
        ({"runs": 10**7, "over": {"game.n_states": [200]}}, "limit of 1 TiB"),
        ({"variants": {"a": {"game.bias": 0.3}}}, "both swept and set"),
        ({"rnus": 3}, "did you mean 'runs'"),
        ({"keep": "everything"}, 'keep should be "values", or "checkpoint"'),
        ({"start": None}, "give it phases"),
        ({"record": [301]}, "record has period 301"),
        ({"log": [0]}, "log has period 0"),
        ({"workers": 0}, "workers"),
        ({"lanes": 0}, "lanes"),
        ({"executor": 4}, "executor should be"),
        ({"agents": lg.SoftmaxQ(decay=0), "periods": None}, "periods is needed"),
        ({"agents": lambda player, rng: None, "engine": "env"}, "needs a rule"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(tmp_path, arguments, message):
    with pytest.raises(lg.InputError, match=message):
        small_sweep(tmp_path / "out", **arguments)
    assert not (tmp_path / "out").exists()
