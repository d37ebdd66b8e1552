"""Stable-Baselines3's PPO learns to talk to a tabular receiver, which learns to listen.

Run with: uv run --extra deep examples/ppo_sender.py
"""

import argparse

import pandas as pd
import torch
from stable_baselines3 import PPO

import learngames as lg


def train(game: lg.Game, seed: int, rounds: int) -> pd.Series:
    receiver = lg.SoftmaxQ(temperature=0.1, decay=3 / rounds)
    env = lg.gym_env(game, "sender", others={"receiver": receiver})
    model = PPO(
        "MlpPolicy",
        env,
        learning_rate=3e-3,
        n_steps=256,
        batch_size=256,
        n_epochs=4,
        policy_kwargs={"net_arch": [32]},
        seed=seed,
        device="cpu",
    )
    model.learn(rounds)

    def sender(state: int) -> torch.Tensor:
        return model.policy.get_distribution(torch.tensor([state])).distribution.probs

    return lg.score(game, {"sender": sender} | env.policies)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bias", type=float, default=0.0)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--rounds", type=int, default=20_000)
    arguments = parser.parse_args()
    torch.set_num_threads(1)

    game = lg.CheapTalk(bias=arguments.bias)
    scores = pd.DataFrame([train(game, seed, arguments.rounds) for seed in range(arguments.seeds)])
    print(scores[["payoff_receiver", "mutual_information", "nearest_equilibrium"]])
    print(f"Babbling pays {lg.partition_equilibria(game).babbling.payoffs['receiver']:.4f}")
