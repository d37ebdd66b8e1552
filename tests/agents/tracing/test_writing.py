"""However a row is written back, it holds what the rule's own code gives on NumPy arrays."""

from types import SimpleNamespace

import numpy as np
import pytest
from running import assert_same_end, on_both_engines

import learngames as lg
from learngames.ops import exp, maximum, total, where


def game_of(actions):
    """The receiver has rows that differ between runs, and that rest between visits."""
    random = np.random.default_rng(actions)
    payoffs = random.integers(0, 5, (2, 3, actions)) / 4
    return lg.SenderReceiver(
        prior=[1, 1, 1], sender_payoffs=payoffs[0], receiver_payoffs=payoffs[1]
    )


class Base(lg.Rule):
    def start(self, player, uniforms):
        return uniforms()

    def weight(self, values, period):
        return values


UPDATES = {
    "played alone": lambda v, o: where(o.played, v + o.payoff, v),
    "others alone": lambda v, o: where(o.played, v, v + o.payoff / 8),
    "a factor": lambda v, o: 0.9 * (v + o.played * o.payoff) + o.played * 1e-3,
    "a factor that is often 0": lambda v, o: (1 - o.payoff) * v + o.played * o.payoff,
    "a large factor": lambda v, o: v * (2 + o.payoff) ** 3 + o.played,
    "a factor from the total": lambda v, o: (v + o.played * o.payoff) * (1 / total(v)),
    "the total after": lambda v, o: (v + o.played * o.payoff) / total(v + o.played * o.payoff),
    "not linear": lambda v, o: maximum(v * v / (1 + v), 0.01) + o.played,
    "conditions as numbers": lambda v, o: v + ~o.played * (v < 0.5) / 16 + (o.period % 3 == 0),
}


@pytest.mark.parametrize(
    ("name", "actions"),
    [*zip(UPDATES, [37, 9, 19, 37, 19, 37, 9, 37, 3], strict=True), ("played alone", 3)],
)
def test_one_table(name, actions):
    class Own(Base):
        def update(self, values, outcome):
            return UPDATES[name](values, outcome)

    agents, periods = {"sender": np.full(3, 1 / 3), "receiver": Own()}, 450
    options = {"runs": 4, "periods": periods, "record": [0], "log": range(1, periods + 1)}
    result = on_both_engines(game_of(actions), agents, lanes=4, **options)
    values = result.value_history["receiver"][3, 0].copy()
    for move in result.plays.query("run == 3 and role == 'receiver'").itertuples():
        played = np.arange(actions) == move.action
        assert values[move.observation, move.action] > 0
        outcome = SimpleNamespace(played=played, payoff=move.payoff, period=move.period)
        values[move.observation] = UPDATES[name](values[move.observation], outcome)
    np.testing.assert_allclose(result.values["receiver"][3], values, rtol=1e-10, atol=1e-300)


class Entangled(Base):
    """Every table's update reads the others, so each must be read before any is written."""

    keeps = {"trace": "per action", "mood": "per row", "after": "per pair", "last": "last action"}

    def start(self, player, uniforms):
        return {"values": uniforms(), "trace": 1, "after": np.arange(player.actions)}

    def weight(self, values, period, after, mood):
        return exp(values + after / (10 + mood))

    def update(self, values, outcome, trace, mood, after, last):
        return {
            "values": (trace + last) / 2,
            "trace": values / 2 + outcome.played * mood / (1 + mood),
            "mood": total(where(outcome.played, after, 0.0)) / 8 + outcome.payoff,
            "after": where(last, after + values, after),
        }


@pytest.mark.parametrize("actions", [3, 37])
def test_several_tables(actions):
    agents, periods = {"sender": np.full(3, 1 / 3), "receiver": Entangled()}, 60
    options = {"runs": 4, "periods": periods, "record": [0], "log": range(1, periods + 1)}
    result = on_both_engines(game_of(actions), agents, lanes=4, **options)
    values, trace = result.value_history["receiver"][3, 0].copy(), np.ones((3, actions))
    mood, last, after = (
        np.zeros(3),
        np.full(3, -1),
        np.tile(np.arange(actions, dtype=float), (3, actions, 1)),
    )
    for move in result.plays.query("run == 3 and role == 'receiver'").itertuples():
        row, each = move.observation, np.arange(actions)
        outcome = SimpleNamespace(played=each == move.action, payoff=move.payoff)
        pairs = after[row, move.action]
        new = Entangled().update(
            values[row], outcome, trace[row], mood[row], pairs, each == last[row]
        )
        values[row], trace[row], pairs[:] = new["values"], new["trace"], new["after"]
        mood[row], last[row] = new["mood"].item(), move.action
    np.testing.assert_allclose(result.values["receiver"][3], values, rtol=1e-12)
    weights = Entangled().weight(values, periods, after[range(3), last], mood[:, None])
    np.testing.assert_allclose(result.policies["receiver"][3], weights / total(weights), rtol=1e-10)


@pytest.mark.parametrize(
    ("keeps", "returned", "hint"),
    [
        ({"counts": "per actoin"}, {}, "kind of table 'per actoin'"),
        ({"streams": "per row"}, {}, "cannot be called 'streams'"),
        (["counts"], {}, "should map names to kinds"),
        ({"counts": "per action"}, {"count": 1}, "update.*table 'count'"),
        ({"counts": "per row"}, {"counts": None}, "counts should be one number"),
        ({"counts": "per action"}, {"counts": None}, "a value for each action"),
    ],
)
def test_a_mistake_with_tables_is_named(keeps, returned, hint):
    def define_and_run():
        members = {"keeps": keeps, "update": lambda *_: returned, "__module__": __name__}
        lg.simulate(game_of(3), type("Own", (Base,), members)(), periods=1)

    with pytest.raises(lg.InputError, match=hint):
        define_and_run()


def test_a_negative_entry_in_a_long_row_is_refused_though_it_is_mended():
    class Dips(Base):
        def update(self, values, outcome):
            return where(outcome.played, where(outcome.period == 2, -1e-3, 50.0), values)

    with pytest.raises(lg.InputError, match=r"Dips\.weight.*none negative"):
        lg.simulate(
            lg.MatrixGame([[0]] * 40, [[0]] * 40), {"row": Dips(), "column": [1]}, periods=4
        )


def test_long_rows_go_on_from_a_result_and_into_another_rule():
    game, rule = lg.Ultimatum(laboratory=True), lg.ErevRoth(experimentation=0.1, forgetting=0.6)
    first = lg.simulate(game, rule, runs=2, periods=300, engine="env")
    more = lg.simulate(game, rule, start=first, periods=200, lanes=4)
    assert_same_end(more, lg.simulate(game, rule, runs=2, periods=500, lanes=4))
    changed = lg.simulate(game, rule.replace(forgetting=0.5), start=more, periods=1, record=[500])
    np.testing.assert_equal(changed.value_history["proposer"][:, 0], more.values["proposer"])


def test_the_values_of_a_scaled_row_are_shown_whole_and_cannot_be_written():
    agent = lg.Agent(lg.ErevRoth(strength=40, forgetting=0.5), lg.Player("me", 1, 40))
    action = agent.act(0)
    agent.learn(1)
    np.testing.assert_equal(agent.values[0], np.where(np.arange(40) == action, 1, 0.5))
    assert not agent.values.flags.writeable
