"""The Gymnasium environments, against `simulate` and against each other."""

import copy
import warnings

import numpy as np
import pytest
from catalogue import GAMES, RING
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import RecordEpisodeStatistics

import learngames as lg

QUICK = lg.SoftmaxQ(temperature=0.5, decay=1e-2)
FORGETFUL = lg.ErevRoth(strength=1, forgetting=0.01, rescale=True)
SEATS = [(name, role) for name, game in GAMES.items() for role in game.roles]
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
    env = lg.gym_env(game, role, QUICK, member=member)
    agent = lg.Agent(QUICK, env.player, seed=5, run=2)
    for period in range(40):
        observation, _ = env.reset() if period else env.reset(seed=5, options={"run": 2})
        done = False
        while not done:
            moves = observation < env.player.observations
            observation, payoff, done, _, _ = env.step(agent.act(observation) if moves else 0)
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
    ("game", "role", "others", "mode"),
    [
        (lg.CheapTalk(noise=0.2), "sender", QUICK, AutoresetMode.SAME_STEP),
        (lg.CheapTalk(), "receiver", skewed(lg.CheapTalk().player("sender")), "NextStep"),
        (lg.Centipede(), "second", FORGETFUL, AutoresetMode.SAME_STEP),
        (lg.Centipede(), "first", [0.2, 0.8], AutoresetMode.NEXT_STEP),
        (lg.Market(n_buyers=3), "buyer", QUICK, AutoresetMode.SAME_STEP),
        (lg.Market(n_buyers=2, strategy_method=True), "seller", lg.EWA(), "SameStep"),
    ],
)
def test_each_copy_of_the_vector_env_is_a_single_env(game, role, others, mode):
    count, member = 19, min(1, game.members[role] - 1)
    envs = lg.gym_vector_env(game, role, others, count, member=member, autoreset_mode=mode)
    same_step = envs.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP
    singles = [lg.gym_env(game, role, others, member=member) for _ in range(count)]
    envs.action_space.seed(0)
    for seed in (3, 4):  # the second reset comes in mid-round, and keeps the learners
        firsts = [env.reset(seed=seed, options={"run": i})[0] for i, env in enumerate(singles)]
        assert envs.reset(seed=seed)[0].tolist() == firsts
        over = np.zeros(count, bool)
        for _ in range(25):
            actions = envs.action_space.sample()
            observations, payoffs, ended, truncated, infos = envs.step(actions)
            assert observations in envs.observation_space
            assert not truncated.any()
            for i, env in enumerate(singles):
                step = (env.reset()[0], 0, False) if over[i] else env.step(actions[i])[:3]
                if same_step and step[2]:
                    assert infos["final_obs"][i] == step[0]
                    step = env.reset()[0], *step[1:]
                assert (observations[i], payoffs[i], ended[i]) == step
            over = ended & (not same_step)
        # Partners learn from a round without our move when a single env resets, but here at a step.
        envs.step(np.zeros(count, int))
        for i in np.flatnonzero(~over):
            singles[i].step(0)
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
