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
        ("return self.first", "return self.first**2", "behaviour"),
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
