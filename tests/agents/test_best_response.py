import numpy as np
import pandas as pd
import pytest

import learngames as lg

AGENTS = {"sender": lg.SoftmaxQ(temperature=0.02, decay=2e-3), "receiver": lg.BestResponse()}


def best_reply(game, sender):
    messages = sender.shape[1]
    joint = game.state_probabilities[:, None] * ((1 - game.noise) * sender + game.noise / messages)
    beliefs = [each / each.sum() if each.any() else game.state_probabilities for each in joint.T]
    power = {"absolute": 1, "quadratic": 2, "fourth": 4}[game.loss]
    losses = beliefs @ abs(game.actions - game.states[:, None]) ** power
    best = losses < losses.min(axis=1, keepdims=True) + 1e-10
    return best / best.sum(axis=1, keepdims=True)


def reply_to(game, sender):
    agents = {"sender": sender, "receiver": lg.BestResponse()}
    return lg.simulate(game, agents, periods=0).policies["receiver"][0]


@pytest.mark.parametrize("noise", [0, 0.2])
@pytest.mark.parametrize(("loss", "prior"), [("quadratic", "uniform"), ("absolute", "increasing")])
def test_it_answers_the_reported_sender(noise, loss, prior):
    game = lg.CheapTalk(noise=noise, loss=loss, prior=prior)
    result = lg.simulate(game, AGENTS, runs=4, periods=4_000, record=[0, 1, 300, 4_000])
    senders, receivers = (np.concatenate(result.history[role]) for role in game.roles)
    for sender, receiver in zip(senders, receivers, strict=True):
        np.testing.assert_array_equal(receiver, best_reply(game, sender))
    np.testing.assert_array_equal(result.policies["receiver"], result.history["receiver"][:, -1])
    assert result.curves.gain_receiver.max() < 1e-10


@pytest.mark.parametrize("noise", [0, 0.2])
def test_in_play_it_answers_the_current_sender(noise):
    """A sender that is paid by the NumPy reply, drawn with the receiver's stream, ends alike."""
    game = lg.CheapTalk(noise=noise)
    env, sender = lg.GameEnv(game), lg.Agent(AGENTS["sender"], game.player("sender"), seed=0)
    receiver = lg.Agent(lg.BestResponse(), game.player("receiver"), seed=0)
    for period in range(500):
        env.reset(seed=None if period else 0)
        weights = sender.weights(upcoming=True).astype(float)
        receiver.values[:] = best_reply(game, weights / weights.sum(axis=1, keepdims=True))
        env.step(sender.act(env.observe("sender_0")))
        env.step(receiver.act(env.observe("receiver_0")))
        sender.learn(env.rewards["sender_0"])
    result = lg.simulate(game, AGENTS, periods=500)
    np.testing.assert_array_equal(result.policies["sender"][0], sender.policy)


def test_an_unsent_message_is_answered_by_the_prior_and_a_rare_one_by_bayes():
    game = lg.CheapTalk(n_states=3, prior=[1, 2, 5])
    sender = [[1, 1e-30, 0], [1, 0, 0], [1, 0, 0]]
    assert (reply_to(game, sender) @ game.actions).tolist() == [0.75, 0, 0.75]


def test_ties_are_shared_despite_rounding():
    game = lg.CheapTalk(loss="absolute")
    replies = reply_to(game, np.eye(6)[[0, 0, 0, 0, 1, 1]])
    for reply, actions in zip(replies, ([2, 3, 4], [8, 9, 10], [4, 5, 6]), strict=False):
        np.testing.assert_array_equal(reply, np.isin(range(11), actions) / 3)


def test_it_can_be_the_sender():
    agents = {"sender": lg.BestResponse(), "receiver": np.eye(5)[[0, 2, 4]]}
    result = lg.simulate(lg.CheapTalk(n_states=3, bias=0.25), agents, periods=0)
    assert result.policies["sender"][0].tolist() == [[0.5, 0.5, 0], [0, 0.5, 0.5], [0, 0, 1]]


@pytest.mark.parametrize("noise", [0, 0.2])
def test_engines_stop_in_the_same_period(noise):
    game, options = lg.CheapTalk(noise=noise), {"runs": 2, "window": 300, "max_periods": 6_000}
    kernel, env = (lg.simulate(game, AGENTS, engine=e, **options) for e in ("kernel", "env"))
    pd.testing.assert_frame_equal(kernel.table, env.table, check_exact=True)
    np.testing.assert_equal(kernel.policies, env.policies)
    assert kernel.table.converged.any()


def test_it_needs_one_partner_with_a_policy_of_its_own():
    with pytest.raises(lg.InputError, match="BestResponse"):
        lg.simulate(lg.CheapTalk(population=2), AGENTS, periods=1)
    with pytest.raises(lg.InputError, match="BestResponse"):
        lg.simulate(lg.CheapTalk(), lg.BestResponse(), periods=1)
