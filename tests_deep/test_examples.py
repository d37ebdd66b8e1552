"""Short versions of the deep-learning examples. They need the `deep` extra."""

import runpy
from pathlib import Path

import pytest
import torch
from stable_baselines3.common.env_checker import check_env

import learngames as lg

EXAMPLES = Path(__file__).parents[1] / "examples"
BABBLING_PAYOFF = -7 / 60

torch.set_num_threads(1)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("example", "rounds"), [("ppo_sender", 15_000), ("tianshou_pair", 4_000)])
def test_deep_learners_clearly_beat_babbling(example, rounds, seed):
    train = runpy.run_path(str(EXAMPLES / f"{example}.py"))["train"]
    scores = train(lg.CheapTalk(bias=0), seed, rounds)
    assert scores.payoff_receiver > BABBLING_PAYOFF / 2
    assert scores.mutual_information > 0.3


@pytest.mark.parametrize("one_hot", [False, True])
@pytest.mark.parametrize(
    ("game", "role"),
    [(lg.CheapTalk(), "receiver"), (lg.Centipede(), "second"), (lg.Market(), "buyer")],
)
def test_stable_baselines_accepts_the_env(game, role, one_hot):
    check_env(lg.gym_env(game, role, lg.SoftmaxQ(), one_hot=one_hot))
