"""The environments: two learners beside OpenSpiel's, and the vector environment beside Gymnasium's.

Times are for one episode, which is one round.
"""

from functools import partial

import numpy as np
import pettingzoo
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv
from open_spiel.python import rl_environment
from open_spiel.python.algorithms.tabular_qlearner import QLearner
from timing import compare

import learngames as lg

STATES = 6
NUM_ENVS = 4096


def openspiel_learners(episodes: int = 5_000) -> float:
    payoffs = ",".join(map(str, np.eye(STATES, dtype=int).ravel()))
    env = rl_environment.Environment(
        "lewis_signaling", num_states=STATES, num_messages=STATES, payoffs=payoffs
    )
    agents = [QLearner(player, env.action_spec()["num_actions"]) for player in range(2)]
    for _ in range(episodes):
        step = env.reset()
        while not step.last():
            step = env.step([agents[step.observations["current_player"]].step(step).action])
        for agent in agents:
            agent.step(step)
    return episodes


def env_engine(game: lg.Game, episodes: int = 20_000) -> float:
    lg.simulate(game, lg.SoftmaxQ(), periods=episodes, engine="env")
    return episodes


def plain_loop(episodes: int = 20_000) -> float:
    env = pettingzoo.make("aec", "learngames/cheap_talk-v0")
    agents = {name: lg.Agent(lg.SoftmaxQ(), player) for name, player in env.players.items()}
    for _ in range(episodes):
        env.reset()
        for name in env.agent_iter():
            observation, payoff, done, _, _ = env.last()
            if done:
                agents[name].learn(payoff)
            env.step(None if done else agents[name].act(observation))
    return episodes


def episodes_in(envs: VectorEnv, steps: int) -> float:
    actions = envs.action_space.sample()
    return sum(np.count_nonzero(envs.step(actions)[2]) for _ in range(steps))


def compare_vector_envs(label: str, game: lg.Game, role: str, others: object) -> None:
    ours = lg.gym_vector_env(game, role, others, NUM_ENVS)
    copies = [partial(lg.gym_env, game, role, others)] * NUM_ENVS
    theirs = SyncVectorEnv(copies, autoreset_mode=AutoresetMode.SAME_STEP)
    ours.reset(seed=0)
    theirs.reset(seed=0)
    compare(label, partial(episodes_in, ours, 1_000), partial(episodes_in, theirs, 2))


if __name__ == "__main__":
    print("Two Q-learners, against OpenSpiel's on lewis_signaling (6 states)")
    lewis, talk = lg.SenderReceiver.lewis(STATES), lg.CheapTalk()
    compare('  engine="env", Lewis signalling', partial(env_engine, lewis), openspiel_learners)
    compare('  engine="env", cheap talk', partial(env_engine, talk), openspiel_learners)
    compare("  a plain PettingZoo loop, cheap talk", plain_loop, openspiel_learners)

    print(f"gym_vector_env at {NUM_ENVS:,} copies, against SyncVectorEnv over gym_env")
    compare_vector_envs("  sender, against a table", talk, "sender", np.full(11, 1 / 11))
    compare_vector_envs("  receiver, against learners", talk, "receiver", lg.SoftmaxQ())
    compare_vector_envs("  centipede, against a table", lg.Centipede(), "first", [0.2, 0.8])
