import itertools

import numpy as np
import pytest

import learngames as lg

MATCH = [[1, 0], [0, 1]]


def brute_force(prior, tables, noise, sender, receiver):
    messages, payoffs = sender.shape[1], np.zeros(2)
    for state, sent, heard, action in np.ndindex(*sender.shape, *receiver.shape):
        channel = (1 - noise) * (sent == heard) + noise / messages
        chance = prior[state] * sender[state, sent] * channel * receiver[heard, action]
        paid = [t[state, sent, action] if t.ndim == 3 else t[state, action] for t in tables]
        payoffs += chance * np.array(paid)
    return payoffs


def pure_policies(rows, columns):
    return [np.eye(columns)[[*plan]] for plan in itertools.product(range(columns), repeat=rows)]


@pytest.mark.parametrize("noise", [0, 0.3])
@pytest.mark.parametrize("shapes", list(itertools.product([(2, 4), (2, 3, 4)], repeat=2)))
def test_payoffs_and_gains_agree_with_brute_force(shapes, noise):
    rng = np.random.default_rng(0)
    tables, prior = [rng.normal(size=shape) for shape in shapes], np.array([0.3, 0.7])
    sender, receiver = rng.dirichlet(np.ones(3), 2), rng.dirichlet(np.ones(4), 3)
    game = lg.SenderReceiver(prior, *tables, n_messages=3, noise=noise)
    scores = lg.score(game, {"sender": sender, "receiver": receiver})

    payoffs = brute_force(prior, tables, noise, sender, receiver)
    best = [
        max(brute_force(prior, tables, noise, own, receiver)[0] for own in pure_policies(2, 3)),
        max(brute_force(prior, tables, noise, sender, own)[1] for own in pure_policies(3, 4)),
    ]
    assert [scores.payoff_sender, scores.payoff_receiver] == pytest.approx(payoffs)
    assert [scores.gain_sender, scores.gain_receiver] == pytest.approx(best - payoffs)


def test_beer_quiche_has_just_the_two_pooling_equilibria():
    game = lg.SenderReceiver.beer_quiche()
    equilibria = {}
    for sender, receiver in itertools.product(pure_policies(2, 2), repeat=2):
        scores = lg.score(game, {"sender": sender, "receiver": receiver})
        if scores.is_nash:
            equilibria[(*sender.argmax(axis=1), *receiver.argmax(axis=1))] = scores.payoff_sender
    assert equilibria == pytest.approx({(0, 0, 1, 0): 2.9, (1, 1, 0, 1): 2.1})


def test_learners_find_a_signalling_system_in_the_lewis_game():
    table = lg.simulate(lg.SenderReceiver.lewis(2), lg.SoftmaxQ(decay=1e-3), runs=32).table
    assert table.payoff_receiver.min() > 0.99
    assert table.mutual_information.min() > 0.99


def test_games_can_be_written_in_toml(tmp_path):
    games = {
        "sender-receiver": lg.SenderReceiver.beer_quiche(),
        "matrix": lg.MatrixGame(MATCH, [[0, 1], [1.5, 0]]),
    }
    for name, game in games.items():
        lines = ["periods = 30", "[agents]", 'rule = "softmax-q"', "[game]", f'name = "{name}"']
        lines += [f"{k} = {np.array(v).tolist()}" for k, v in game.settings().items() if v]
        (path := tmp_path / f"{name}.toml").write_text("\n".join(lines))
        swept = lg.sweep(path, out=tmp_path / name).table
        direct = lg.simulate(game, lg.SoftmaxQ(), periods=30).table
        np.testing.assert_array_equal(swept[direct.columns], direct)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"prior": [1, 1, 1]}, "states differ: 3 in prior, 2 in sender_payoffs"),
        ({"prior": [1, 0]}, "prior should be greater than 0"),
        ({"prior": [1]}, "prior"),
        ({"sender_payoffs": [[1, 0, 0], [0, 1, 0]]}, "actions differ"),
        ({"sender_payoffs": [[1, 0], [0]]}, "sender_payoffs should have rows of one length"),
        ({"sender_payoffs": [[], []]}, "sender_payoffs"),
        ({"sender_payoffs": []}, "sender_payoffs"),
        ({"receiver_payoffs": [[1, np.nan], [0, 1]]}, "receiver_payoffs"),
        ({"sender_payoffs": [MATCH, MATCH], "n_messages": 3}, "messages differ"),
        ({"message_names": ["a", "a"]}, "message_names"),
        ({"action_names": ["a"]}, "actions differ"),
    ],
)
def test_bad_tables_are_named(changes, message):
    with pytest.raises(lg.InputError, match=message):
        lg.SenderReceiver([1, 1], MATCH, MATCH).replace(**changes)
