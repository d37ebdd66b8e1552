"""Every cheap-talk metric, against its definition written as plain loops."""

import itertools
import math

import numpy as np
import pytest

import learngames as lg
from learngames.analysis.metrics import metrics
from learngames.results.result import Result

GAMES = [
    lg.CheapTalk(),
    lg.CheapTalk(bias=0.2, n_states=4, n_messages=6, loss="absolute", prior="increasing"),
    lg.CheapTalk(bias=-0.1, n_states=3, n_messages=2, n_actions=4, loss="fourth", prior=[5, 1, 2]),
    lg.CheapTalk(n_states=9, n_messages=1),
    lg.CheapTalk(n_states=4, noise=0.2),
    lg.CheapTalk(n_states=3, bias=[0, 0.3], noise=0.1),
    lg.CheapTalk(n_states=3, edges=[(0, 0), (1, 0), (1, 1), (2, 1)]),
]


def some_policies(game, runs=12):
    """From diffuse to pure, with unused messages and synonyms among them."""
    random, policies = np.random.default_rng(0), {}
    for name, role in game.roles.items():
        scores = random.random((runs, game.members[name], role.observations, role.actions))
        scores[1::2, ..., -1] = scores[1::2, ..., 0]
        scores -= scores.max(axis=-1, keepdims=True)
        weights = np.exp(scores * np.geomspace(1, 1e6, runs)[:, None, None, None])
        policies[name] = weights / weights.sum(axis=-1, keepdims=True)
    return policies


def channel(game):
    count = game.roles["sender"].actions
    return (1 - game.noise) * np.eye(count) + game.noise / count


def plain_joint_values(game, senders, receivers):
    """For each player: each choice's value times its observation's probability, and the latter."""
    power = {"absolute": 1, "quadratic": 2, "fourth": 4}[game.loss]
    (n, messages), actions = senders[0].shape, receivers[0].shape[1]
    edges = game.edges or list(itertools.product(range(len(senders)), range(len(receivers))))
    chance = {(i, j): 1 / sum(i == k for k, _ in edges) for i, j in edges}
    biases, passes = np.broadcast_to(game.bias, len(senders)), channel(game)
    values = {"sender": np.zeros_like(senders), "receiver": np.zeros_like(receivers)}
    reach = {role: np.zeros(table.shape[:2]) for role, table in values.items()}
    for i, j in edges:
        share = chance[i, j] / sum(p for (_, k), p in chance.items() if k == j)
        for s, m, heard in itertools.product(range(n), range(messages), range(messages)):
            p = game.state_probabilities[s] * passes[m, heard]
            reach["sender"][i, s] = game.state_probabilities[s]
            reach["receiver"][j, heard] += share * p * senders[i, s, m]
            for a in range(actions):
                miss = a / (actions - 1) - s / (n - 1)
                loss = abs(miss - biases[i]) ** power
                values["sender"][i, s, m] -= chance[i, j] * p * receivers[j, heard, a] * loss
                values["receiver"][j, heard, a] -= share * p * senders[i, s, m] * abs(miss) ** power
    return values, reach


def plain_incentives(game, run):
    values, reach = plain_joint_values(game, run["sender"], run["receiver"])
    scores = {}
    for role, policy in run.items():
        payoffs = (policy * values[role]).sum(axis=(1, 2))
        scores[f"payoff_{role}"] = payoffs.mean()
        scores[f"gain_{role}"] = (values[role].max(axis=2).sum(axis=1) - payoffs).mean()
        masses = []
        for row in zip(*np.nonzero(reach[role] > 1e-3), strict=True):
            given = values[role][row] / reach[role][row]
            masses.append(policy[row][given < given.max() - 1e-7].sum())
        scores[f"suboptimal_mass_{role}"] = max(masses)
        if len(policy) > 1:
            scores |= {f"payoff_{role}_{i}": payoff for i, payoff in enumerate(payoffs)}
    scores["is_nash"] = all(scores[f"suboptimal_mass_{role}"] < 0.01 for role in run)
    return scores


def plain_language(game, sender):
    prior, states, heard = game.state_probabilities, game.states, sender @ channel(game)
    information, residual, meanings, used = 0, 0, [], 0
    for column in heard.T:
        joint = prior * column
        if (chance := joint.sum()) == 0:
            continue
        information += sum(
            p * math.log(q / chance) for p, q in zip(joint, column, strict=True) if p
        )
        residual += joint @ (states - joint @ states / chance) ** 2
        if chance > 1e-3:
            used += 1
            if not any(np.abs(column - other).max() < 1e-3 for other in meanings):
                meanings.append(column)
    return {
        "mutual_information": information / -sum(p * math.log(p) for p in prior),
        "residual_variance": residual / (prior @ (states - prior @ states) ** 2),
        "messages_on_path": used,
        "messages_without_synonyms": len(meanings),
    }


def plain_is_partitional(sender):
    supports = [set(np.flatnonzero(column > 1e-3)) for column in sender.T]
    return all(a == b or not a & b for a, b in itertools.combinations(supports, 2))


@pytest.mark.parametrize("game", GAMES)
def test_metrics_follow_their_definitions(game):
    policies = some_policies(game)
    columns = metrics(game, policies)
    for index in range(len(policies["sender"])):
        run = {role: policy[index] for role, policy in policies.items()}
        languages = [plain_language(game, sender) for sender in run["sender"]]
        expected = plain_incentives(game, run)
        expected |= {name: np.mean([each[name] for each in languages]) for name in languages[0]}
        expected["is_partitional"] = all(map(plain_is_partitional, run["sender"]))
        assert set(columns) - set(expected) == {"equilibrium", "common_language", "nash_gap"}
        for name, value in expected.items():
            assert float(columns[name][index]) == pytest.approx(float(value), abs=1e-12), name


@pytest.mark.parametrize("game", GAMES)
def test_prospects_give_each_choice_its_expected_payoff(game):
    policies = some_policies(game, runs=4)
    values, reach = plain_joint_values(game, policies["sender"][1], policies["receiver"][1])
    for role, own in game.prospects(policies).items():
        assert own.values[1] * reach[role][..., None] == pytest.approx(values[role], abs=1e-12)
        assert (own.on_path[1] == (reach[role] > 1e-3)).all()


@pytest.mark.parametrize("game", [*GAMES, lg.CheapTalk(n_states=41), lg.CheapTalk(population=9)])
def test_a_run_scores_the_same_in_any_batch(game):
    policies = some_policies(game)
    together = metrics(game, policies)
    for part in (slice(0, 1), slice(3, 4), slice(5, 12)):
        apart = metrics(game, {role: policy[part].copy() for role, policy in policies.items()})
        for name, column in together.items():
            assert apart[name].tobytes() == column[part].tobytes(), name


def test_noise_and_populations_keep_the_columns():
    plain, *others = (metrics(game, game.uniform_policies()) for game in GAMES)
    for columns in others:
        assert all(columns[name].dtype == column.dtype for name, column in plain.items())
        assert all(np.isfinite(column).all() for column in columns.values())


def language(messages, actions):
    """Each state's messages, used evenly, and each message's action, on the default grid."""
    sender = np.array([np.eye(6)[np.atleast_1d(own)].mean(axis=0) for own in messages])
    return {"sender": sender, "receiver": np.eye(11)[actions]}


def score(game, *runs):
    policies = {
        role: np.array([[run[role]] * game.members[role] for run in runs]) for role in game.roles
    }
    return metrics(game, policies)


THREE_WORDS = language([4, 2, 2, 0, 0, 0], [8, 8, 3, 8, 0, 8])
WITH_SYNONYMS = language([5, (0, 3), (0, 3), *[(1, 2, 4)] * 3], [3, 8, 8, 3, 8, 0])
TWO_WORDS = language([1, 1, 0, 0, 0, 0], [7, 1, 7, 7, 7, 7])
BABBLING = language([range(6)] * 6, [5] * 6)
TRUTH = language(range(6), [0, 2, 4, 6, 8, 10])
WRONG_REPLY = language([1, 1, 0, 0, 0, 0], [6, 1, 6, 6, 6, 6])


@pytest.mark.parametrize("population", [None, 3])
def test_which_equilibrium_was_reached(population):
    game = lg.CheapTalk(bias=0.15, population=population)
    columns = score(game, THREE_WORDS, WITH_SYNONYMS, TWO_WORDS, BABBLING, TRUTH, WRONG_REPLY)
    assert columns["equilibrium"].tolist() == [0, 0, 1, 3, -1, -1]
    assert columns["messages_on_path"].tolist() == [3, 6, 2, 6, 6, 2]
    assert columns["messages_without_synonyms"].tolist() == [3, 3, 2, 1, 6, 2]


@pytest.mark.parametrize(("stray", "expected"), [(0.005, 0), (0.05, -1)])
def test_a_little_exploration_does_not_hide_an_equilibrium_that_rests_on_ties(stray, expected):
    trembling = TRUTH | {"receiver": (1 - stray) * TRUTH["receiver"] + stray / 11}
    assert score(lg.CheapTalk(bias=0.1), trembling)["equilibrium"].tolist() == [expected]


def test_every_listed_equilibrium_is_recognised_up_to_the_hundredth():
    game = lg.CheapTalk(bias=0, n_states=10)
    columns = score(game, *(each.policies for each in lg.partition_equilibria(game)[:102]))
    assert columns["equilibrium"].tolist() == [*range(100), -2, -2]


@pytest.mark.parametrize("game", [lg.CheapTalk(noise=0.1), lg.CheapTalk(bias=[0, 0.1])])
def test_games_without_partitional_equilibria_get_a_marker(game):
    assert score(game, BABBLING)["equilibrium"].tolist() == [-2]


def result_of(game, *runs):
    columns = {"run": np.arange(len(runs)), **score(game, *runs)}
    policies = {role: np.array([run[role] for run in runs]) for role in game.roles}
    return Result(game, {}, columns, policies, {}, {})


def test_the_mode_ignores_names_and_synonyms():
    result = result_of(lg.CheapTalk(bias=0.15), TWO_WORDS, WITH_SYNONYMS, THREE_WORDS, BABBLING)
    modal = lg.modal_policy(result)
    assert (modal.run, modal.share) == (1, 0.5)
    renamed = language([0, (1, 2), (1, 2), *[(3, 4, 5)] * 3], [0, 3, 3, 8, 8, 8])
    for role, policy in renamed.items():
        assert modal.policies[role] == pytest.approx(policy)
    entropy = -sum(p * math.log(p) for p in (1 / 6, 2 / 6, 3 / 6))
    assert modal.mutual_information == pytest.approx(entropy / math.log(6))


def test_the_mode_over_nash_runs():
    game = lg.CheapTalk(bias=0.15)
    result = result_of(game, TRUTH, TRUTH, TWO_WORDS)
    assert lg.modal_policy(result).run == 0
    modal = lg.modal_policy(result, nash_only=True)
    assert (modal.run, modal.share) == (2, 1)
    assert modal.policies["sender"].argmax(axis=1).tolist() == [0, 0, 1, 1, 1, 1]
    with pytest.raises(lg.InputError, match="none of the 1 runs"):
        lg.modal_policy(result_of(game, TRUTH), nash_only=True)


def test_the_mode_of_a_population_and_of_another_game():
    result = lg.simulate(lg.CheapTalk(population=3), lg.SoftmaxQ(), runs=2, periods=10)
    assert lg.modal_policy(result).policies["receiver"].shape == (6, 11)
    with pytest.raises(lg.InputError, match="what simulate returns"):
        lg.modal_policy(result.table)
    with pytest.raises(lg.InputError, match="sender-receiver game, not of Centipede"):
        lg.modal_policy(lg.simulate(lg.Centipede(), lg.SoftmaxQ(), periods=0))
