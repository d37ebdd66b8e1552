"""Rules and games from a user's script: stored, opened without them, and never mixed."""

import gc
import subprocess
import sys

import pytest
from sweeping import assert_same, contents_of, small_sweep

import learngames as lg

SCRIPT = """
LATE = 10_000

class Mine(lg.Rule):
    rate: float = 0.1
    first: float = 1.0

    def weight(self, values, period):
        return lg.ops.softmax(values, precision=lg.ops.where(period > LATE, 20.0, 10.0))

    def update(self, values, outcome):
        return values + outcome.played * self.rate * (outcome.payoff - values)

    def start(self, player, uniforms):
        return self.first

class Halved(lg.CheapTalk):
    def initial_range(self, role, member):
        return -0.5, 0.0
"""
OVER = {"agents.first": [1.0, 2.0]}


def define(script=SCRIPT):
    names = {"lg": lg, "__name__": "script"}
    exec(script, names)
    return {"game": names["Halved"](), "agents": names["Mine"]()}


@pytest.fixture(autouse=True)
def forget_the_classes():
    yield
    gc.collect()


def test_own_classes_sweep_and_open_without_their_code(tmp_path):
    own = define()
    stored = small_sweep(tmp_path, OVER, **own)
    alone = lg.simulate(own["game"], own["agents"].replace(first=2.0), runs=3, seed=7, periods=300)
    assert_same(stored.cell({"agents.first": 2}), alone)
    assert stored.cell({"agents.first": 2}).agents == alone.agents
    code = f"""
import learngames as lg
result = lg.load({str(tmp_path)!r}).cell({{"agents.first": 2}})
print(result.game.name, result.agents["sender"], result.table["payoff_sender"].tolist())
"""
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.startswith("Halved Absent(name='Mine', parameters={'rate': 0.1, 'first': 2.0})")
    assert str(alone.table["payoff_sender"].tolist()) in printed


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("self.rate *", "self.rate * 0.5 *", "behaviour of Halved with Mine has changed"),
        ("10_000", "20_000", "code of Halved with Mine has changed"),
        ("return self.first", "return self.first**2", "first values of Halved or Mine"),
        ("rate: float = 0.1", "rate: float = 0.2", "rate was 0.1 and is now 0.2"),
    ],
)
def test_an_edit_is_refused(tmp_path, old, new, message):
    small_sweep(tmp_path, OVER, **define())
    before = contents_of(tmp_path)
    for over in (OVER, {"agents.first": [3.0]}):
        with pytest.raises(lg.InputError, match=message):
            small_sweep(tmp_path, over, runs=5, **define(SCRIPT.replace(old, new)))
    assert contents_of(tmp_path) == before


def test_comments_are_no_edit(tmp_path):
    small_sweep(tmp_path, OVER, **define())
    commented = SCRIPT.replace("    def update", "    # The usual step.\n\n    def update")
    assert len(small_sweep(tmp_path, OVER, runs=4, **define(commented))) == 8


LOTTERY = """
import numpy as np
from functools import cached_property

class Lottery(lg.Game):
    stake: float = 1.0

    @property
    def roles(self):
        return dict.fromkeys(["gambler", "house"], lg.Role(observations=1, actions=2))

    @lg.table
    def prizes(self):
        return np.array([0.5, 1.0 if self.stake == 2 else 0.75])

    @cached_property
    def lotteries(self):
        return {"luck": np.array([0.25, 0.75] if self.stake == 2 else [0.5, 0.5])}

    def play(self, members):
        ticket = yield lg.Choice(0)
        rigged = yield lg.Choice(1)
        luck = yield lg.Chance("luck")
        return [self.prizes[ticket] * luck, 0.5 * rigged]

    def measures(self, policies):
        taken = policies["gambler"][:, 0, 0, 1]
        return {"taken": taken} | ({"doubled": 2 * taken} if self.stake == 2 else {})

class Keen(lg.SoftmaxQ):
    def start(self, player, uniforms):
        return 0.125 if player.payoffs[1] == 1 else 0.0
"""
STAKES = {"game.stake": [1.0, 2.0, 3.0]}


def gamble(out, over, script=LOTTERY):
    names = {"lg": lg, "__name__": "script"}
    exec(script, names)
    return small_sweep(out, over, names["Lottery"](), names["Keen"](), workers=1)


@pytest.mark.parametrize(
    ("old", "new"),
    [("1.0 if", "1.0 + 1e-15 if"), ("0.25, 0.75", "0.3, 0.7"), ("2 *", "3 *"), ("0.125", "0.25")],
    ids=["table", "lottery", "measure", "start"],
)
def test_an_edit_that_shows_in_one_cell_only_is_refused(tmp_path, old, new):
    gamble(tmp_path, STAKES)
    for over in (STAKES, {"game.stake": [4.0]}):
        with pytest.raises(lg.InputError, match=r"changed in the cell \{'game.stake': 2.0\}"):
            gamble(tmp_path, over, LOTTERY.replace(old, new))


def test_a_column_that_only_some_cells_have_is_kept(tmp_path):
    table = gamble(tmp_path, STAKES).table
    assert table["doubled"].notna().tolist() == [False] * 3 + [True] * 3 + [False] * 3


def test_a_class_does_not_take_over_a_built_in_name(tmp_path):
    built_in = small_sweep(tmp_path / "built-in", {})

    class Impostor(lg.SoftmaxQ):
        name = "softmax-q"

        def update(self, values, outcome):
            return values

    with pytest.raises(lg.InputError, match=r"was 'softmax-q' and is now 'softmax-q \(own\)'"):
        small_sweep(tmp_path / "built-in", {}, agents=Impostor())
    assert type(lg.load(tmp_path / "built-in").cell().agents["sender"]) is lg.SoftmaxQ
    both = small_sweep(tmp_path / "both", {"agents.rule": ["softmax-q", Impostor]})
    assert [type(result.agents["sender"]) for _, result in both.cells()] == [lg.SoftmaxQ, Impostor]
    assert_same(both.cell({"agents.rule": "softmax-q"}), built_in.cell())
    loaded = lg.load(tmp_path / "both").cell({"agents.rule": "softmax-q (own)"})
    assert type(loaded.agents["sender"]) is not lg.SoftmaxQ


def test_two_classes_of_one_name_are_refused(tmp_path):
    agents = {"sender": define()["agents"], "receiver": define()["agents"]}
    with pytest.raises(lg.InputError, match="two of your classes go by the name of Mine"):
        small_sweep(tmp_path, agents=agents)
