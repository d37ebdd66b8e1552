"""Messages are renamed only where their names do not affect payoffs."""

from types import SimpleNamespace

import numpy as np

import learngames as lg
from learngames.plots.style import new_figure

BEER, QUICHE = np.eye(2)
RETREAT = np.eye(2)[[1, 1]]


def runs_of(game, senders, receivers):
    columns = {"run": np.arange(len(senders)), "is_nash": np.ones(len(senders), bool)}
    policies = {"sender": np.array(senders, float), "receiver": np.array(receivers, float)}
    return SimpleNamespace(game=game, agents={}, columns=columns, policies=policies)


def test_pooling_on_quiche_is_not_pooling_on_beer():
    game = lg.SenderReceiver.beer_quiche()
    modal = lg.modal_policy(runs_of(game, [[BEER] * 2, *[[QUICHE] * 2] * 3], [RETREAT] * 4))
    assert (modal.share, modal.policies["sender"].tolist()) == (0.75, [[0, 1], [0, 1]])
    sender, _ = lg.plots.plot_language(game, modal.policies, new_figure(1, 2)[1])
    assert sender.images[0].get_array().T.tolist() == [[0, 1], [0, 1]]
    assert [tick.get_text() for tick in sender.get_yticklabels()] == ["beer", "quiche"]


def test_messages_that_cost_the_same_trade_places_around_one_that_does_not():
    costs = np.array([0, 1, 0, 0])[:, None]
    game = lg.SenderReceiver([1, 1, 1], np.eye(3)[:, None] - costs, np.eye(3))
    senders = np.eye(4)[[[1, 3, 0], [1, 2, 3]]]
    receivers = np.eye(3)[[[2, 0, 0, 1], [0, 0, 1, 2]]]
    modal = lg.modal_policy(runs_of(game, senders, receivers))
    assert modal.share == 1
    assert modal.policies["sender"].argmax(axis=1).tolist() == [1, 0, 2]
    assert modal.policies["receiver"].argmax(axis=1).tolist() == [1, 0, 2, 0]


def test_under_noise_the_reply_to_an_unsent_message_is_part_of_the_outcome():
    senders, receivers = np.eye(2)[[[0, 0]] * 2], np.eye(2)[[[0, 0], [0, 1]]]
    games = [lg.SenderReceiver.lewis(2, noise=noise) for noise in (0, 0.2)]
    assert [lg.modal_policy(runs_of(g, senders, receivers)).share for g in games] == [1, 0.5]
