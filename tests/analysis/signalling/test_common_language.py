import itertools

import numpy as np
import pytest

import learngames as lg
from learngames.analysis.signalling.common_language import common_language

TWO_STATES = {"n_states": 2, "n_messages": 4, "n_actions": 3}


def measure(senders, receivers, **parameters):
    """For pure policies: each sender's message by state, and each receiver's action by message."""
    game = lg.CheapTalk(population=len(senders), **TWO_STATES, **parameters)
    policies = {"sender": np.eye(4)[[senders]], "receiver": np.eye(3)[[receivers]]}
    return common_language(game, policies)["common_language"].item()


@pytest.mark.parametrize("noise", [0, 0.3])
@pytest.mark.parametrize(
    ("senders", "receivers", "share"),
    [
        pytest.param([[0, 1]], [[0, 2, 1, 1]], 1, id="one pair"),
        pytest.param([[0, 1], [2, 3]], [[0, 2, 0, 2]] * 2, 1, id="synonyms that all know"),
        pytest.param([[0, 1], [2, 3]], [[0, 2, 1, 1], [1, 1, 0, 2]], 0.5, id="two vocabularies"),
        pytest.param([[0, 1], [1, 0]], [[0, 2, 1, 1], [2, 0, 1, 1]], 0, id="opposite meanings"),
        pytest.param([[0, 0]] * 2, [[1, 1, 1, 1]] * 2, 0, id="babbling"),
        pytest.param([[0, 1]], [[1, 1, 1, 1]], 0, id="nobody listens"),
    ],
)
def test_cases_worked_by_hand(senders, receivers, share, noise):
    assert measure(senders, receivers, noise=noise) == pytest.approx(share, abs=1e-12)


def random_policies(game, runs):
    generator = np.random.default_rng(0)
    return {
        name: generator.dirichlet(
            [0.3] * role.actions, (runs, game.members[name], role.observations)
        )
        for name, role in game.roles.items()
    }


def test_against_every_pair():
    game = lg.CheapTalk(n_states=3, prior=[1, 2, 5], noise=0.2, edges=[(0, 0), (1, 1), (2, 1)])
    policies, prior = random_policies(game, 1), game.state_probabilities
    channel = 0.8 * np.eye(3) + 0.2 / 3
    pairs = itertools.product(policies["sender"][0], policies["receiver"][0])
    replies = np.array([sender @ channel @ receiver @ game.actions for sender, receiver in pairs])
    centred = replies - replies.mean(axis=0) @ prior
    expected = centred.mean(axis=0) ** 2 @ prior / ((centred**2).mean(axis=0) @ prior)
    assert common_language(game, policies)["common_language"] == pytest.approx([expected])


def test_a_run_does_not_depend_on_its_batch():
    game = lg.CheapTalk(population=100, noise=0.1)
    policies = random_policies(game, 7)
    together = common_language(game, policies)["common_language"]
    for run, share in enumerate(together):
        alone = {role: policy[[run]] for role, policy in policies.items()}
        assert common_language(game, alone)["common_language"].item() == share
