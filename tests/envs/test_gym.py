"""The Gymnasium environments, against `simulate` and against each other."""

import copy
import warnings
from functools import partial

import numpy as np
import pytest
from catalogue import GAMES, RING
from catalogue.stateful import Pond
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers.vector import RecordEpisodeStatistics

import learngames as lg

QUICK = lg.SoftmaxQ(temperature=0.5, decay=1e-2)
FORGETFUL = lg.ErevRoth(strength=1, forgetting=0.01, rescale=True)
SEATS = [(name, role) for name, game in GAMES.items() for role in game.roles]
FARSIGHTED = lg.EpsilonGreedyQ(discount=0.9, decay=1e-2)
TAKE, PASS = [1, 0], [0, 1]


def uniform_others(game, role):
    tables = {name: policy[0, 0] for name, policy in game.uniform_policies().items()}
    return {name: t for name, t in tables.items() if name != role or game.members[name] > 1}


@pytest.mark.parametrize(("name", "role"), SEATS)
def test_gymnasium_accepts_every_role(name, role, capsys):
    game = GAMES[name]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", ".*Human rendering")
        check_env(lg.gym_env(game, role, uniform_others(game, role)))
        check_env(lg.gym_env(game, role, QUICK, one_hot=True), skip_render_check=True)


@pytest.mark.parametrize(("name", "role"), SEATS)
def test_an_agent_outside_repeats_its_run_of_simulate(name, role):
    game, member = GAMES[name], GAMES[name].members[role] - 1
    expected = lg.simulate(game, QUICK, runs=3, seed=5, periods=40, engine="env").policies
    env = lg.gym_env(game, role, QUICK, member=member, rounds=1)
    agent = lg.Agent(QUICK, env.player, seed=5, run=2)
    for period in range(40):
        observation, _ = env.reset() if period else env.reset(seed=5, options={"run": 2})
        done = False
        while not done:
            moves = observation < env.player.observations
            observation, payoff, *ends, _ = env.step(agent.act(observation) if moves else 0)
            done = any(ends)
            if moves if game.edges else done:  # on a graph each move is a match of its own
                agent.learn(payoff)
    for other, policies in expected.items():
        by_member = policies[2].reshape(-1, *game.player(other).shape)
        if other == role:
            np.testing.assert_array_equal(agent.policy, by_member[-1])
            by_member = by_member[:-1]
        if len(by_member):
            np.testing.assert_array_equal(env.policies[other].ravel(), by_member.ravel())


def test_a_player_without_a_move_gets_one_empty_step():
    env = lg.gym_env(lg.Centipede(), "second", {"first": TAKE})
    assert env.observation_space.n == 7
    assert env.reset(seed=0)[0] == 6
    assert env.step(1) == (6, 1.0, True, False, {})
    assert lg.gym_env(lg.Centipede(), "first", {"second": TAKE}).observation_space.n == 6


def test_a_player_with_several_moves_is_paid_at_the_end():
    env = lg.gym_env(lg.Centipede(), "second", {"first": PASS})
    env.reset(seed=0)
    steps = [env.step(action)[:3] for action in (1, 1, 0)]
    assert steps == [(1, 0, False), (2, 0, False), (2, 22, True)]
    with pytest.raises(lg.InputError, match="reset"):
        env.step(0)


def test_partners_keep_what_they_learnt_through_seeded_resets():
    env = lg.gym_env(lg.CheapTalk(bias=0, n_states=2), "sender", {"receiver": lg.SoftmaxQ()})
    for episode in range(500):
        env.step(env.reset(seed=episode)[0])
    assert env.others["receiver_0"].rounds == 500
    assert env.policies["receiver"].argmax(axis=1).tolist() == [0, 2]


def test_an_abandoned_round_teaches_nothing():
    env = lg.gym_env(lg.CheapTalk(), "receiver", {"sender": QUICK})
    env.reset(seed=0)
    before = env.others["sender_0"].values.copy()
    for _ in range(30):
        env.reset()
    env.step(0)
    assert (env.others["sender_0"].values != before).sum() == 1


class Tally:
    def __init__(self):
        self.calls = []

    def act(self, observation):
        self.calls.append("act")
        return 0

    def learn(self, payoff):
        self.calls.append("learn")


def test_an_outside_partner_plays_itself_and_each_move_is_paid():
    env = lg.gym_env(lg.CheapTalk(), "receiver", {"sender": (partner := Tally())})
    env.reset(seed=0)
    env.reset()
    env.step(0)
    assert env.others == {"sender_0": partner}
    assert partner.calls == ["act", "learn"] * 2


def test_a_copy_in_mid_round_goes_on_alike():
    env = lg.gym_env(lg.Market(n_buyers=3), "buyer", QUICK, member=1)
    env.reset(seed=0)
    twin = copy.deepcopy(env)
    for _ in range(20):
        assert env.step(7) == twin.step(7)
        assert env.reset() == twin.reset()


@pytest.mark.parametrize(
    ("game", "role", "others", "message"),
    [
        (lg.CheapTalk(), "sendr", QUICK, "did you mean 'sender'"),
        (lg.CheapTalk(), "sender", {}, "no rule for receiver"),
        (lg.CheapTalk(), "sender", dict.fromkeys(["sender", "receiver"], QUICK), "leave out"),
        (lg.CheapTalk(), "sender", np.eye(6), r"shape \(6, 11\)"),
        (lg.CheapTalk(), "sender", lg.BestResponse(), "cannot see"),
        (lg.Market(), "buyer", {"seller": QUICK}, "no rule for buyer"),
        (lg.Market(), "seller", Tally(), "several players"),
        ("cheap-talk", "sender", QUICK, "game should be"),
    ],
)
def test_bad_partners_are_refused(game, role, others, message):
    with pytest.raises(lg.InputError, match=message):
        lg.gym_env(game, role, others)


def skewed(player):
    table = np.random.default_rng(0).random(player.shape) * np.arange(1, player.actions + 1) ** 3
    return table / table.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("game", "role", "others", "mode", "rounds"),
    [
        (lg.CheapTalk(noise=0.2), "sender", QUICK, AutoresetMode.SAME_STEP, 1),
        (lg.CheapTalk(), "receiver", skewed(lg.CheapTalk().player("sender")), "NextStep", 1),
        (lg.Centipede(), "second", FORGETFUL, AutoresetMode.SAME_STEP, 2),
        (lg.Centipede(), "first", [0.2, 0.8], AutoresetMode.NEXT_STEP, 3),
        (lg.Market(n_buyers=3), "buyer", QUICK, AutoresetMode.SAME_STEP, 1),
        (lg.Market(n_buyers=2, strategy_method=True), "seller", lg.EWA(), "NextStep", 1),
        (lg.Pricing(n_firms=3, n_prices=3), "firm", FARSIGHTED, "SameStep", 4),
        (Pond(memory=1), "fisher", FARSIGHTED, "NextStep", 3),
        (Pond(), "fisher", lg.EWA(), "SameStep", 1),
    ],
)
def test_each_copy_of_the_vector_env_is_a_single_env(game, role, others, mode, rounds):
    count, member = 19, min(1, game.members[role] - 1)
    options = {"member": member, "rounds": rounds}
    envs = lg.gym_vector_env(game, role, others, count, autoreset_mode=mode, **options)
    same_step = envs.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP
    singles = [lg.gym_env(game, role, others, **options) for _ in range(count)]
    envs.action_space.seed(0)
    for seed in (3, 4):  # the second reset comes in mid-round, and keeps the learners
        firsts = [env.reset(seed=seed, options={"run": i})[0] for i, env in enumerate(singles)]
        assert envs.reset(seed=seed)[0].tolist() == firsts
        over = np.zeros(count, bool)
        for _ in range(25):
            actions = envs.action_space.sample()
            observations, payoffs, *ends, infos = envs.step(actions)
            assert observations in envs.observation_space
            for i, env in enumerate(singles):
                step = (env.reset()[0], 0, False, False) if over[i] else env.step(actions[i])[:4]
                final = infos["final_obs"][i] if infos else None
                assert final == (step[0] if same_step and any(step[2:]) else None)
                if final is not None:
                    step = env.reset()[0], *step[1:]
                assert (observations[i], payoffs[i], ends[0][i], ends[1][i]) == step
            over = (ends[0] | ends[1]) & (not same_step)
    for other, policies in envs.policies.items():
        np.testing.assert_array_equal(policies, [env.policies[other] for env in singles])


def test_vector_wrappers_count_every_episode():
    game = lg.CheapTalk(bias=0)
    envs = RecordEpisodeStatistics(
        lg.gym_vector_env(game, "receiver", np.eye(6), 150, one_hot=True)
    )
    observations, _ = envs.reset(seed=0)
    for _ in range(4):
        assert observations in envs.observation_space
        observations, payoffs, *_ = envs.step(2 * observations["observation"].argmax(axis=1))
        assert not payoffs.any()
    assert envs.episode_count == 600


@pytest.mark.parametrize("one_hot", [False, True])
def test_final_observations_are_those_of_gymnasiums_vector_env(one_hot):
    single = partial(lg.gym_env, lg.Centipede(), "first", PASS, one_hot=one_hot)
    theirs = SyncVectorEnv([single] * 3, autoreset_mode=AutoresetMode.SAME_STEP)
    ours = lg.gym_vector_env(lg.Centipede(), "first", PASS, 3, one_hot=one_hot)
    ours.reset(seed=0)
    theirs.reset(seed=0)
    for actions in ([1, 1, 1], [0, 1, 0], [0, 0, 1]):
        assert data_equivalence(ours.step(actions), theirs.step(np.array(actions)), exact=True)


def test_a_list_of_seeds_gives_each_copy_its_own():
    game, seeds = lg.CheapTalk(), [7, 3, 7]
    envs = lg.gym_vector_env(game, "receiver", QUICK, 3)
    singles = [lg.gym_env(game, "receiver", QUICK) for _ in seeds]
    for given in (seeds, [None, 5, None]):
        expected = [env.reset(seed=seed)[0] for env, seed in zip(singles, given, strict=True)]
        seen = envs.reset(seed=given)[0]
        for _ in range(20):
            assert seen.tolist() == expected
            seen, payoffs, *_ = envs.step(seen)
            assert payoffs.tolist() == [
                e.step(a)[1] for e, a in zip(singles, expected, strict=True)
            ]
            expected = [env.reset()[0] for env in singles]
    for bad in ([1, 2], [1, 2, -1], "123"):
        with pytest.raises(lg.InputError, match="seed"):
            envs.reset(seed=bad)


def test_each_copy_can_meet_a_table_of_its_own():
    senders = np.eye(6)[[[4] * 6, [1] * 6, [5] * 6]]
    envs = lg.gym_vector_env(lg.CheapTalk(), "receiver", senders, 3)
    assert envs.reset(seed=0)[0].tolist() == [4, 1, 5]
    single = lg.gym_env(lg.CheapTalk(), "receiver", senders)
    assert single.reset(seed=0, options={"run": 1})[0] == 1
    with pytest.raises(lg.InputError, match="tables for 3 runs"):
        lg.gym_vector_env(lg.CheapTalk(), "receiver", senders, 4).reset(seed=0)


class Babbler:
    def __init__(self, player, rng):
        self.rng = rng

    def act(self, observation):
        return self.rng.integers(6)

    def learn(self, payoff):
        pass


@pytest.mark.parametrize("seed", [None, 0])
@pytest.mark.parametrize("sender", [np.eye(6), np.full(6, 1 / 6), Babbler])
def test_copies_meet_the_same_moves_only_if_there_was_a_seed(sender, seed):
    def heard(env):
        return [(env.step(0), env.reset()[0])[1] for _ in range(30)]

    env = lg.gym_env(lg.CheapTalk(), "receiver", sender)
    env.reset(seed=seed)
    assert (heard(copy.deepcopy(env)) == heard(copy.deepcopy(env))) == (seed is not None)


def test_the_vector_env_refuses_bad_input():
    envs = lg.gym_vector_env(lg.CheapTalk(), "receiver", np.eye(6), 2)
    with pytest.raises(lg.InputError, match="reset"):
        envs.step([0, 0])
    envs.reset()
    for actions in ([0, 11], [-1, 0], [0], [0.0, 1.0], 0, [2**32, 0]):
        with pytest.raises(lg.InputError, match="actions should be"):
            envs.step(actions)
    for arguments, message in [
        ((lg.CheapTalk(), "sender", QUICK, 0), "num_envs"),
        ((lg.CheapTalk(), "sender", QUICK, 10**9), "limit"),
        ((lg.CheapTalk(), "sender", Tally(), 2), "SyncVectorEnv"),
        ((lg.CheapTalk(n_states=3, edges=RING), "sender", QUICK, 2), "SyncVectorEnv"),
    ]:
        with pytest.raises(lg.InputError, match=message):
            lg.gym_vector_env(*arguments)


class Sours(lg.Rule):
    def weight(self, values, period):
        return values + 2.5 - period

    def update(self, values, outcome):
        return values


@pytest.mark.parametrize("vector", [False, True])
def test_a_partner_whose_weights_turn_negative_is_reported(vector):
    env = (lg.gym_vector_env if vector else lg.gym_env)(GAMES["matrix"], "row", Sours(), rounds=5)
    action = [0] if vector else 0
    env.reset(seed=0)
    env.step(action)
    env.step(action)
    with pytest.raises(lg.InputError, match="Sours.weight.*none negative"):
        env.step(action)
