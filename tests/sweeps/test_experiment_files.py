"""Experiments in TOML."""

import pytest
from sweeping import EXPERIMENT, assert_same, small_sweep

import learngames as lg
from learngames.games.core.game_file import read_game
from learngames.runners.options import Options
from learngames.sweeps.axes import read_axes
from learngames.sweeps.experiment import read_experiment
from learngames.sweeps.plan import Plan

HEAD = 'game.name = "cheap-talk"\n'


@pytest.fixture
def file(tmp_path):
    return tmp_path / "experiment.toml"


@pytest.fixture
def cells_of(file):
    def cells(text):
        file.write_text(text, encoding="utf-8")
        plan = Plan(read_experiment(file), Options(periods=10))
        points = sorted(point for group in plan.groups for point in group.points)
        return [plan.cell(point)[0].asked for point in points]

    return cells


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_is_the_same_experiment_as_the_call(file, tmp_path, encoding, newline):
    file.write_text("# théorie\n" + EXPERIMENT, encoding=encoding, newline=newline)
    called = small_sweep(tmp_path / "out")
    assert_same(lg.sweep(file, out=tmp_path / "other"), called)
    assert_same(lg.sweep(file, out=tmp_path / "out"), called)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_other_encodings_are_named_as_the_cause(file, encoding):
    file.write_text(EXPERIMENT + ("# é" if encoding == "cp1252" else ""), encoding=encoding)
    with pytest.raises(lg.InputError, match="save it with the encoding UTF-8"):
        read_experiment(file)


def test_arguments_override_the_file(file, tmp_path):
    file.write_text("workers = 1\nlanes = 4\n" + EXPERIMENT)
    stored = lg.sweep(file, over={"game.bias": [0.5]}, runs=2, out=tmp_path / "out")
    assert stored.table[["game.bias", "run"]].to_numpy().tolist() == [[0.5, 0], [0.5, 1]]


def test_ranges_are_exact_and_have_both_ends():
    def values(start, stop, step):
        return read_axes({"key": {"start": start, "stop": stop, "step": step}})["key"]

    assert values(0, 0.5, 0.005) == [k / 200 for k in range(101)]
    assert values(0.3, -0.1, -0.2) == [0.3, 0.1, -0.1]
    assert values(1e-6, 3e-6, 1e-6) == [1e-6, 2e-6, 3e-6]
    assert repr(values(3, 7, 2)) == "[3, 5, 7]"


def test_a_role_overrides_and_takes_only_what_its_rule_has(cells_of):
    (cell,) = cells_of(
        HEAD + '[agents]\nrule = "softmax-q"\ndecay = 0.01\n'
        '[agents.receiver]\nrule = "cross"\nrescale = true\n'
    )
    assert cell.agents == {"sender": lg.SoftmaxQ(decay=0.01), "receiver": lg.Cross(rescale=True)}


def test_a_roles_own_value_wins_over_one_swept_for_all(cells_of):
    cells = cells_of(
        HEAD + 'agents.rule = "softmax-q"\nagents.receiver.decay = 0.5\n'
        "[sweep]\nagents.decay = [0.1, 0.2]"
    )
    decays = [[rule.decay for rule in cell.agents.values()] for cell in cells]
    assert decays == [[0.1, 0.5], [0.2, 0.5]]


def test_a_parameter_called_step_is_no_range(cells_of):
    cells = cells_of(
        HEAD + 'agents = { rule = "cross", rescale = true }\n'
        "[sweep.agents]\nstep = { start = 0.5, stop = 1, step = 0.5 }"
    )
    assert [cell.agents["sender"].step for cell in cells] == [0.5, 1]


def test_variants_change_several_parameters_together(cells_of):
    cells = cells_of(
        EXPERIMENT + '[variants.plain]\n[variants."fine, rising"]\n'
        'game = { prior = "increasing", n_actions = 21 }\nagents.sender.decay = 0.5'
    )
    changed = {"prior": "increasing", "n_actions": 21}
    assert [cell.game for cell in cells] == [
        lg.CheapTalk(bias=bias, **more) for more in ({}, changed) for bias in (0, 0.25)
    ]
    assert [cell.agents["sender"].decay for cell in cells] == [None, None, 0.5, 0.5]


def test_a_game_is_read_from_its_table(file):
    file.write_text('[game]\nname = "matrix"\nrow_payoffs = [[1, 2]]\ncolumn_payoffs = [[3, 4]]')
    assert read_game(file) == lg.MatrixGame([[1, 2]], [[3, 4]])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("runs", "rnus", "did you mean 'runs'"),
        ("[sweep]", "[sweeps]", "did you mean 'sweep'"),
        ("[sweep]", "[[sweep]]", "sweep should be a table"),
        ("[agents]", "[agents]\nruns = 4", "at the top of the file"),
        ("[game]", "[game]\nseed = 4", "at the top of the file"),
        ('name = "cheap-talk"', "", "game.name is missing"),
        ("cheap-talk", "cheap_talk", "did you mean 'cheap-talk'"),
        ('rule = "softmax-q"', "", "agents.rule .* is missing"),
        ('"softmax-q"', "3", "unknown rule 3"),
        ("[agents]", "[agents]\nlearning_rte = 0.1", "did you mean 'learning_rate'"),
        ("[sweep]", "[agents.reciever]\ndecay = 0.1\n[sweep]", "did you mean 'receiver'"),
        ("[sweep]", '[agents.sender]\nrule = "cross"\ndecay = 0.1\n[sweep]', "parameter 'decay'"),
        ("[sweep]", "[variants.a]\nagents.cutoff = 0.1\n[sweep]", "parameter 'cutoff'"),
        ("[sweep]", "[variants.a]\nperiods = 5\n[sweep]", "periods is an option of the whole"),
        ("[sweep]", "[sweep]\ngame.bias = [1]", "given twice"),
        (
            "[sweep]",
            "sender.decay = 0.1\nreceiver.decay = 0.1\n[sweep]\nagents.decay = [0.2]",
            "has no effect",
        ),
        ("[0.0, 0.25]", "{ start = 0, stop = 0.5, step = 1e-12 }", "limit is 100,000"),
        ("[0.0, 0.25]", "{ start = 0, stop = 0.5, step = 0.2 }", "no whole number of steps"),
        ("[0.0, 0.25]", "{ start = 0, stop = 0.5, step = 0 }", "needs a step"),
        ("[0.0, 0.25]", "{ start = 0, stop = inf, step = 1 }", "finite number for stop"),
        ("[0.0, 0.25]", "{ start = 0, stop = 1 }", "finite number for step"),
        ("[0.0, 0.25]", "{ start = 0, stop = 1, steps = 1 }", "did you mean 'step'"),
        ("seed = 7", "seed = 0,5", "not valid TOML.*line 2"),
        ("seed = 7", "seed =\xa07", r"line 2.*'seed =\\xa07'"),
    ],
)
def test_mistakes_in_a_file_are_named(cells_of, old, new, message):
    with pytest.raises(lg.InputError, match=message):
        cells_of(EXPERIMENT.replace(old, new))
