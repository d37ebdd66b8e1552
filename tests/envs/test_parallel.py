import numpy as np
import pettingzoo
import pytest
from catalogue import GAMES
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test
from pettingzoo.utils import aec_to_parallel

import learngames as lg

DILEMMA = [[3, 0], [5, 1]], [[3, 5], [0, 1]]
SIMULTANEOUS = {name: game for name, game in GAMES.items() if game.simultaneous}
SIMULTANEOUS["population"] = lg.MatrixGame(*DILEMMA, population=3)
SIMULTANEOUS["graph"] = lg.MatrixGame(*DILEMMA, edges=[(0, 0), (1, 0), (1, 1)])


@pytest.mark.parametrize("one_hot", [False, True])
@pytest.mark.parametrize("game", SIMULTANEOUS.values(), ids=SIMULTANEOUS)
def test_pettingzoo_accepts_it(game, one_hot):
    def make():
        env_id = f"learngames/{game.name.replace('-', '_')}-v{game.version}"
        return pettingzoo.make("parallel", env_id, **game.settings(), rounds=3, one_hot=one_hot)

    parallel_api_test(make(), num_cycles=10)
    if not one_hot:  # this test of PettingZoo's ignores masks
        parallel_seed_test(make, num_cycles=10)


@pytest.mark.parametrize("game", SIMULTANEOUS.values(), ids=SIMULTANEOUS)
def test_it_pays_what_the_aec_env_pays(game):
    parallel, aec = lg.ParallelGameEnv(game, rounds=20), lg.GameEnv(game, rounds=1)
    parallel.reset(seed=1)
    rng = np.random.default_rng(0)
    for period in range(20):
        actions = {a: rng.integers(parallel.action_space(a).n) for a in parallel.agents}
        aec.reset(seed=None if period else 1)
        paid = dict.fromkeys(actions, 0.0)
        for agent in aec.agent_iter():
            paid[agent] += aec.last()[1]
            aec.step(None if any(aec.last()[2:4]) else actions[agent])
        _, rewards, *ends, _ = parallel.step(actions)
        ended = ends[game.state_count > 1]
        assert rewards == paid
        assert set(ended.values()) == {period == 19}
    assert not parallel.agents


@pytest.mark.parametrize("name", sorted(SIMULTANEOUS.keys() - {"graph"}))
def test_pettingzoos_conversion_gives_the_parallel_env(name):
    ours = lg.ParallelGameEnv(SIMULTANEOUS[name], rounds=5)
    theirs, rng = aec_to_parallel(lg.GameEnv(ours.game, rounds=5)), np.random.default_rng(0)
    assert ours.reset(seed=1) == theirs.reset(seed=1)
    while ours.agents:
        actions = {a: rng.integers(ours.action_space(a).n) for a in ours.agents}
        assert ours.step(actions) == theirs.step(actions)
    assert not theirs.agents


def test_a_refused_step_changes_nothing():
    env = lg.ParallelGameEnv(lg.MatrixGame(*DILEMMA), render_mode="ansi")
    with pytest.raises(lg.InputError, match="reset"):
        env.step({})
    env.reset(seed=0)
    for actions, message in [
        ({"row_0": 0}, "none for column_0"),
        ({"row_0": 0, "colum_0": 0}, "did you mean 'column_0'"),
        ({"row_0": 0, "column_0": 2}, "from 0 to 1"),
        ([0, 1], "should map"),
    ]:
        with pytest.raises(lg.InputError, match=message):
            env.step(actions)
    assert env.step({"row_0": 1, "column_0": 0})[1] == {"row_0": 5, "column_0": 0}
    assert env.forgone_payoffs("row_0").tolist() == [3, 5]
    assert "row_0 gets 5" in env.render()


@pytest.mark.parametrize(("name", "remedy"), [("cheap_talk", "aec"), ("market", "strategy_method")])
def test_games_played_move_by_move_are_refused(name, remedy):
    with pytest.raises(lg.InputError, match=f"sees something before it moves.*{remedy}"):
        pettingzoo.make("parallel", f"learngames/{name}-v0")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
def test_one_hot_spaces_are_the_same_for_all(game):
    env = lg.GameEnv(game, rounds=2, one_hot=True)
    api_test(env, num_cycles=10)
    env.reset(seed=0)
    for agent, player in env.players.items():
        assert env.observation_space(agent) == env.observation_space(env.agents[0])
        assert env.action_space(agent) == env.action_space(env.agents[0])
        assert np.flatnonzero(env.observe(agent)["action_mask"]).tolist() == [
            *range(player.actions)
        ]


def test_a_padded_action_is_refused():
    env = lg.GameEnv(lg.CheapTalk(), one_hot=True)
    env.reset(seed=0)
    with pytest.raises(lg.InputError, match="from 0 to 5"):
        env.step(6)
    env.step(4)
    assert env.last()[0]["observation"].tolist() == [0, 0, 0, 0, 1, 0]
