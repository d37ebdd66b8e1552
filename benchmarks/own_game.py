"""Games as a user would write them, beside the built-in ones. Times are for one period of a run."""

import timeit
from functools import partial

from timing import compare

import learngames as lg
from learngames.games.core.script import Script
from learngames.ops import where


class MyTalk(lg.Game):
    """Cheap talk with its payoffs as formulas, where the built-in game has tables."""

    bias: float = 0.1

    @property
    def roles(self):
        return {"sender": lg.Role(6, 6), "receiver": lg.Role(6, 11)}

    @property
    def lotteries(self):
        return {"state": [1 / 6] * 6}

    def play(self, members):
        state = yield lg.Chance("state")
        message = yield lg.Choice(0, sees=state)
        miss = (yield lg.Choice(1, sees=message)) / 10 - state / 5
        return -((miss - self.bias) ** 2), -(miss**2)


class MyUltimatum(lg.Game):
    @property
    def roles(self):
        return {"proposer": lg.Role(1, 9), "responder": lg.Role(9, 2)}

    def play(self, members):
        demand = 1 + (yield lg.Choice(0))
        accepts = yield lg.Choice(1, sees=demand - 1)
        return where(accepts, demand, 0), where(accepts, 10 - demand, 0)


def simulate(game: lg.Game, runs: int = 256, periods: int = 100_000) -> float:
    lg.simulate(game, lg.SoftmaxQ(), runs=runs, periods=periods, workers=1)
    return runs * periods


def step(game: lg.Game, rounds: int = 20_000) -> float:
    env = lg.GameEnv(game, rounds=rounds)
    env.reset(seed=0)
    for _ in range(2 * rounds):
        env.step(1)
    return rounds


if __name__ == "__main__":
    for own, built_in in [(MyTalk(), lg.CheapTalk()), (MyUltimatum(), lg.Ultimatum())]:
        for name, work in [("kernel", simulate), ("environment", step)]:
            label = f"{type(own).__name__} against {type(built_in).__name__}, {name}"
            compare(label, partial(work, own), partial(work, built_in))
    for game in (lg.CheapTalk(), lg.CheapTalk(n_states=500), lg.Market(), MyTalk()):
        seconds = min(timeit.repeat(partial(Script, game), number=1, repeat=50))
        shapes = [role.observations for role in game.roles.values()]
        print(f"Recording {type(game).__name__}, observations {shapes}: {seconds * 1e6:.0f} µs")
