"""What every rule's policy object does."""

import copy
import pickle

import numpy as np
import pytest
from catalogue import RULES

import learngames as lg
from learngames.parameters import named_subclasses

PLAYER = lg.MatrixGame([[0.9, 0.9], [0.1, 0.1], [0, 0]], np.eye(3, 2)).player("row")
TIED = lg.Player("me", observations=1, actions=3)
PAYOFFS = np.array([0.9, 0.1, 0.0])

pytestmark = pytest.mark.parametrize("rule", RULES.values(), ids=RULES)


def play(agent, rounds):
    actions = []
    for _ in range(rounds):
        if agent.rule.replies():
            agent.values[:] = PAYOFFS
        actions.append(agent.act(np.int64(0)))
        agent.learn(PAYOFFS[actions[-1]], forgone=PAYOFFS)
    return actions


def test_learns_to_prefer_the_better_action(rule):
    agents = [lg.Agent(rule, PLAYER, seed=0, run=run) for run in range(8)]
    for agent in agents:
        play(agent, 300)
    policies = np.array([agent.policy for agent in agents])
    assert policies.shape == (8, 1, 3)
    assert policies.min() >= 0
    np.testing.assert_allclose(policies.sum(axis=-1), 1, rtol=1e-12)
    assert policies.mean(axis=0).argmax() == 0


def first_moves(rule, player=TIED, **seeding):
    """Where all actions are alike, even a rule that never explores must draw."""
    agent = lg.Agent(rule, player, **seeding)
    agent.values[:] = 1
    return tuple(agent.act(0) for _ in range(40))


def test_the_seed_the_run_and_the_player_decide_its_play(rule):
    assert first_moves(rule, seed=5, run=2) == first_moves(rule, seed=5, run=2)
    assert play(lg.Agent(rule, PLAYER, seed=5), 50) == play(lg.Agent(rule, PLAYER, seed=5), 50)
    others = [
        first_moves(rule, seed=5, run=2),
        first_moves(rule, seed=2, run=5),
        first_moves(rule, seed=6, run=2),
        first_moves(rule, seed=5, run=3),
        first_moves(rule, copy.replace(TIED, name="another"), seed=5, run=2),
        first_moves(rule),
        first_moves(rule),
    ]
    assert len(set(others)) == len(others)


def test_its_tables_hold_all_that_it_carries(rule):
    agent, other = lg.Agent(rule, PLAYER, seed=1), lg.Agent(rule, PLAYER, seed=2)
    play(agent, 20)
    for name, table in other.tables.items():
        table[...] = agent.tables[name]
    assert play(other, 30) == play(agent, 30)
    np.testing.assert_equal(other.tables, agent.tables)


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda a: pickle.loads(pickle.dumps(a))]
)
def test_a_copy_carries_on_alike_and_apart(rule, clone):
    agent = lg.Agent(rule, PLAYER)
    play(agent, 5)
    agent.act(0)
    twin = clone(agent)
    twin.learn(0.5, PAYOFFS)
    actions = play(twin, 30)
    assert (agent.rounds, twin.rounds) == (5, 36)
    agent.learn(0.5, PAYOFFS)
    assert play(agent, 30) == actions
    np.testing.assert_array_equal(agent.policy, twin.policy)


def test_bad_input_is_refused(rule):
    agent = lg.Agent(rule, PLAYER)
    for observation in (-1, 1):
        with pytest.raises(lg.InputError, match="observation"):
            agent.act(observation)
    with pytest.raises(lg.InputError, match="payoff"):
        agent.learn(float("nan"), PAYOFFS)
    with pytest.raises(lg.InputError, match="no_such_parameter"):
        rule.replace(no_such_parameter=1)
    for name, value in rule.settings().items():
        if isinstance(value, float):
            with pytest.raises(lg.InputError, match=name):
                rule.replace(**{name: float("nan")})


def test_it_is_known_by_name(rule):
    assert named_subclasses(lg.Rule)[rule.name](**rule.settings()) == rule
