"""What every rule's policy object does."""

import copy
import pickle

import numpy as np
import pytest
from catalogue import RULES

import learngames as lg
from learngames.parameters import named_subclasses

PLAYER = lg.MatrixGame([[0.9, 0.9], [0.1, 0.1], [0, 0]], np.eye(3, 2)).player("row")
PAYOFFS = np.array([0.9, 0.1, 0.0])

pytestmark = pytest.mark.parametrize("rule", RULES.values(), ids=RULES)


def play(agent, rounds):
    actions = []
    for _ in range(rounds):
        if agent.rule.feedback == "values":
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


def test_the_seed_decides_its_play(rule):
    assert play(lg.Agent(rule, PLAYER, seed=5), 50) == play(lg.Agent(rule, PLAYER, seed=5), 50)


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
