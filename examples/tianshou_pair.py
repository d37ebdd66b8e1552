"""Two of Tianshou's deep Q-learners find a language, through the PettingZoo environment.

Run with: uv run --group tianshou examples/tianshou_pair.py
"""

import argparse
import logging

import numpy as np
import pandas as pd
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.utils.net.common import Net
from tianshou.utils.torch_utils import policy_within_training_step

import learngames as lg

COPIES = 16  # of the environment: the rounds played between two updates

# Tianshou warns at every collection that each episode has two returns.
logging.getLogger("tianshou.data.stats").setLevel(logging.ERROR)


def make_learner(env: PettingZooEnv, horizon: int) -> DQN:
    shape = env.observation_space["observation"].shape
    net = Net(state_shape=shape, action_shape=env.action_space.n, hidden_sizes=[64])
    return DQN(
        policy=DiscreteQLearningPolicy(model=net, action_space=env.action_space),
        optim=AdamOptimizerFactory(lr=1e-2),
        gamma=1.0,
        n_step_return_horizon=horizon,
    )


def greedy_table(learner: DQN, env: PettingZooEnv, player: lg.Player) -> np.ndarray:
    one_hot = torch.eye(player.observations, *env.observation_space["observation"].shape)
    values, _ = learner.policy.model(one_hot)
    return np.eye(player.actions)[values[:, : player.actions].argmax(dim=1)]


def train(game: lg.Game, seed: int, rounds: int, horizon: int = 2) -> pd.Series:
    """The sender's payoff arrives on the receiver's step, so the return must span two steps."""
    torch.manual_seed(seed)
    np.random.seed(seed)  # noqa: NPY002 (Tianshou explores with the global generator)

    def make_env() -> PettingZooEnv:
        return PettingZooEnv(lg.GameEnv(game, one_hot=True))

    env, envs = make_env(), DummyVectorEnv([make_env] * COPIES)
    envs.seed(seed * COPIES)
    learners = {role: make_learner(env, horizon) for role in game.roles}
    pair = MultiAgentOffPolicyAlgorithm(algorithms=list(learners.values()), env=env)
    buffer = VectorReplayBuffer(1_024, COPIES)
    collector = Collector(pair, envs, buffer, exploration_noise=True)
    collector.reset()

    with policy_within_training_step(pair.policy):
        for epsilon in np.linspace(1.0, 0.05, rounds // COPIES):
            for learner in learners.values():
                learner.policy.set_eps_training(epsilon)
            collector.collect(n_step=2 * COPIES)
            pair.update(buffer, sample_size=256)

    tables = {role: greedy_table(each, env, game.player(role)) for role, each in learners.items()}
    return lg.score(game, tables)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bias", type=float, default=0.0)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--rounds", type=int, default=4_000)
    parser.add_argument("--horizon", type=int, default=2, help="1 shows what goes wrong")
    arguments = parser.parse_args()
    torch.set_num_threads(1)

    game, settings = lg.CheapTalk(bias=arguments.bias), (arguments.rounds, arguments.horizon)
    scores = pd.DataFrame([train(game, seed, *settings) for seed in range(arguments.seeds)])
    print(scores[["payoff_receiver", "mutual_information", "nearest_equilibrium"]])
    print(f"Babbling pays {lg.partition_equilibria(game).babbling.payoffs['receiver']:.4f}")
