"""The environments: two learners beside OpenSpiel's, and the vector environment beside Gymnasium's.

Times are for one round. With --survey: every kind of game through each interface.
"""

import sys
import time
import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np
import pettingzoo
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv
from open_spiel.python import rl_environment
from open_spiel.python.algorithms.tabular_qlearner import QLearner
from timing import compare, nanoseconds_per_unit

import learngames as lg

STATES = 6
NUM_ENVS = 4096
DILEMMA = [[3, 0], [5, 1]], [[3, 5], [0, 1]]
SURVEY = {
    "cheap talk": lg.CheapTalk(),
    "cheap talk, 100 states": lg.CheapTalk(n_states=100),
    "cheap talk, 500 pairs": lg.CheapTalk(population=500),
    "centipede": lg.Centipede(),
    "market": lg.Market(),
    "dilemma": lg.MatrixGame(*DILEMMA),
    "dilemma, 1,000 pairs": lg.MatrixGame(*DILEMMA, population=1_000),
    "dilemma, ring": lg.MatrixGame(
        *DILEMMA, edges=[(i, (i + k) % 50) for i in range(50) for k in (0, 1)]
    ),
    "pricing": lg.Pricing(),
    "pricing, 3 firms": lg.Pricing(n_firms=3),
    "pricing, memory 2": lg.Pricing(memory=2),
}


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
    return sum(sum(map(np.count_nonzero, envs.step(actions)[2:4])) for _ in range(steps))


def compare_vector_envs(label: str, game: lg.Game, role: str, others: object) -> None:
    ours = lg.gym_vector_env(game, role, others, NUM_ENVS, rounds=1)
    copies = [partial(lg.gym_env, game, role, others, rounds=1)] * NUM_ENVS
    theirs = SyncVectorEnv(copies, autoreset_mode=AutoresetMode.SAME_STEP)
    ours.reset(seed=0)
    theirs.reset(seed=0)
    compare(label, partial(episodes_in, ours, 1_000), partial(episodes_in, theirs, 2))


def aec_rounds(game: lg.Game) -> Callable[[], int]:
    env = lg.GameEnv(game, rounds=1)

    def play() -> int:
        env.reset()
        for _ in env.agent_iter():
            _, _, terminated, truncated, _ = env.last()
            env.step(None if terminated or truncated else 1)
        return 1

    return play


def parallel_rounds(game: lg.Game) -> Callable[[], int]:
    env = lg.ParallelGameEnv(game, rounds=10**9)
    actions = dict.fromkeys(env.reset()[0], 1)
    return lambda: bool(env.step(actions))


def gym_rounds(game: lg.Game) -> Callable[[], int]:
    env = lg.gym_env(game, game.seats[0], learner(game), rounds=1)

    def play() -> int:
        env.reset()
        while not any(env.step(1)[2:4]):
            pass
        return 1

    return play


def vector_rounds(game: lg.Game) -> Callable[[], float]:
    copies = min(NUM_ENVS, 10**8 // sum(np.prod(game.player(role).shape) for role in game.seats))
    envs = lg.gym_vector_env(game, game.seats[0], learner(game), int(copies), rounds=1)
    envs.reset()
    return partial(episodes_in, envs, 10)


def learner(game: lg.Game) -> lg.Rule:
    return lg.SoftmaxQ(discount=0.95 if game.state_count > 1 else 0)


def for_a_while(play: Callable[[], float]) -> float:
    rounds, end = 0.0, time.process_time() + 0.1
    while time.process_time() < end:
        rounds += sum(play() for _ in range(5))
    return rounds


def survey() -> None:
    print("Nanoseconds for one player's round (and MB to set up), against learners in Gymnasium")
    print(f"{'':<26}" + "".join(f"{name:>20}" for name in ("AEC", "parallel", "gym", "vector")))
    for name, game in SURVEY.items():
        print(f"{name:<26}", end="")
        for interface in (aec_rounds, parallel_rounds, gym_rounds, vector_rounds):
            try:
                interface(game)()  # compiles
            except lg.InputError:
                print(f"{'-':>20}", end="")
                continue
            tracemalloc.start()
            (play := interface(game))()
            megabytes = tracemalloc.get_traced_memory()[1] / 1e6
            tracemalloc.stop()
            cost = nanoseconds_per_unit(partial(for_a_while, play)) / sum(game.members.values())
            print(f"{cost:>12,.1f} ({megabytes:5.1f})", end="")
        print(flush=True)


def against_peers() -> None:
    print("Two Q-learners, against OpenSpiel's on lewis_signaling (6 states)")
    lewis, talk = lg.SenderReceiver.lewis(STATES), lg.CheapTalk()
    compare('  engine="env", Lewis signalling', partial(env_engine, lewis), openspiel_learners)
    compare('  engine="env", cheap talk', partial(env_engine, talk), openspiel_learners)
    compare("  a plain PettingZoo loop, cheap talk", plain_loop, openspiel_learners)

    print(f"gym_vector_env at {NUM_ENVS:,} copies, against SyncVectorEnv over gym_env")
    compare_vector_envs("  sender, against a table", talk, "sender", np.full(11, 1 / 11))
    compare_vector_envs("  receiver, against learners", talk, "receiver", lg.SoftmaxQ())
    compare_vector_envs("  centipede, against a table", lg.Centipede(), "first", [0.2, 0.8])
    compare_vector_envs("  pricing, against learners", lg.Pricing(), "firm", learner(lg.Pricing()))


if __name__ == "__main__":
    survey() if "--survey" in sys.argv else against_peers()
