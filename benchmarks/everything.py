"""Every rule on every game, small and large, through each interface, ranked by cost.

A period's *work* is the number of values that its moves choose among, plus 4 for each move. The
cost is processor time for a unit of work, without what a call takes before and after playing,
which is shown beside it. Moving runs into lanes counts as playing, and leads where tables are
large. Words on the command line pick the games, rules or interfaces whose names have them. The
whole table takes a quarter of an hour, mostly compiling.
"""

import itertools
import sys
import tempfile
import time
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

import learngames as lg
from learngames.envs.vector.env import GymVectorEnv
from learngames.games.core.moves import Choice
from learngames.runners.kernel import lane_queue
from learngames.runners.session import Session

LEAST_SECONDS = 0.01
WORST_SHOWN = 8


def matrix(size: int, players: int = 2) -> np.ndarray:
    return np.random.default_rng(0).random((players, *[size] * players))


GAMES = {
    "cheap talk": (lg.CheapTalk(), lg.CheapTalk(n_states=25)),
    "Lewis": (lg.SenderReceiver.lewis(2), lg.SenderReceiver.lewis(20, population=5)),
    "ultimatum": (lg.Ultimatum(strategy_method=True), lg.Ultimatum(laboratory=True)),
    "market": (lg.Market(n_buyers=2, strategy_method=True), lg.Market(laboratory=True)),
    "best shot": (lg.BestShot(strategy_method=True), lg.BestShot(laboratory=True)),
    "centipede": (lg.Centipede(strategy_method=True), lg.Centipede(population=6)),
    "matrix": (lg.MatrixGame(*matrix(2)), lg.MatrixGame(*matrix(100))),
    "normal form": (lg.NormalForm(matrix(2, 3)), lg.NormalForm(matrix(8, 5))),
    "public goods": (lg.PublicGoods(), lg.PublicGoods(n_players=10)),
    "volunteers": (lg.VolunteersDilemma(), lg.VolunteersDilemma(n_players=12)),
    "Cournot": (lg.Cournot(), lg.Cournot(n_firms=5)),
    "pricing": (lg.Pricing(n_prices=3), lg.Pricing()),
}
RULES = {
    "softmax Q": lg.SoftmaxQ(),
    "epsilon-greedy Q": lg.EpsilonGreedyQ(),
    "sample-average Q": lg.SampleAverageQ(),
    "UCB": lg.UCB(),
    "Erev-Roth": lg.ErevRoth(rescale=True),
    "Erev-Roth in full": lg.ErevRoth(experimentation=0.05, forgetting=0.001, rescale=True),
    "power RPS": lg.PowerRPS(rescale=True),
    "exponential RPS": lg.ExponentialRPS(rescale=True),
    "Cross": lg.Cross(step=0.01, rescale=True),
    "EWA": lg.EWA(),
    "fictitious play": lg.FictitiousPlay(),
    "regret matching": lg.RegretMatching(),
    "best response": lg.BestResponse(),
}

type Play = Callable[[int], object]


def interfaces(game: lg.Game, agents: dict) -> Iterator[tuple[str, int, Play]]:
    """Each interface's name, its number of runs, and what plays so many periods through it."""

    def simulate(**options: object) -> Play:
        return lambda periods: lg.simulate(game, agents, periods=periods, workers=1, **options)

    def sweep(periods: int) -> None:
        with tempfile.TemporaryDirectory() as out:
            lg.sweep(game, agents, runs=256, periods=periods, workers=1, out=out, progress=False)

    def vector(steps: int) -> None:
        role = game.seats[0]
        others = {
            name: rule for name, rule in agents.items() if game.members[name] > (name == role)
        }
        envs = lg.gym_vector_env(game, role, others, 256)
        envs.reset(seed=0)
        for _ in range(steps):
            envs.step(np.zeros(256, int))

    yield "simulate, 1 run", 1, simulate()
    yield "simulate, 256 runs", 256, simulate(runs=256)
    yield "sweep, 256 runs", 256, sweep
    yield "PettingZoo", 1, simulate(engine="env")
    yield "vector env, 256 copies", 256, vector


class Stopwatch:
    """Adds up the processor time spent in the functions that it wraps."""

    total = 0.0

    def wrap(self, owner: object, name: str) -> None:
        function = getattr(owner, name)

        def timed(*arguments: object) -> object:
            start = time.process_time()
            result = function(*arguments)
            self.total += time.process_time() - start
            return result

        setattr(owner, name, timed)


PLAYING = Stopwatch()
PLAYING.wrap(lane_queue, "advance")
PLAYING.wrap(Session, "play_round")
PLAYING.wrap(GymVectorEnv, "step")


def measure(play: Play) -> tuple[float, float]:
    """The seconds that a call takes before and after playing, and those of a period."""
    periods = 16
    play(periods)
    while True:
        PLAYING.total, start = 0.0, time.process_time()
        play(periods)
        if PLAYING.total > LEAST_SECONDS:
            return time.process_time() - start - PLAYING.total, PLAYING.total / periods
        periods = int(periods * min(1.5 * LEAST_SECONDS / PLAYING.total, 2_000))


def work(game: lg.Game) -> int:
    roles = (game.roles[game.seats[m.seat]] for m in game.moves if isinstance(m, Choice))
    return game.matches * sum(role.actions + 4 for role in roles)


def picked(names: object, words: list[str]) -> list[str]:
    return [name for name in names if any(word in name for word in words)] or list(names)


def rows(words: list[str]) -> Iterator[dict]:
    for name, rule in itertools.product(picked(GAMES, words), picked(RULES, words)):
        for size, game in zip(("small", "large"), GAMES[name], strict=True):
            agents = dict.fromkeys(game.roles, RULES[rule])
            if RULES[rule].replies() and len(agents) > 1:
                agents[game.seats[0]] = RULES["softmax Q"]
            ways = {way: rest for way, *rest in interfaces(game, agents)}
            for way in picked(ways, words):
                runs, play = ways[way]
                try:
                    fixed, each = measure(play)
                except lg.InputError:  # the rule cannot work here
                    continue
                nanoseconds = each * 1e9 / runs
                yield {"interface": way, "game": f"{name}, {size}", "rule": rule} | {
                    "ns a period": nanoseconds,
                    "cost": nanoseconds / work(game),
                    "ms a call": fixed * 1e3,
                }


if __name__ == "__main__":
    table = pd.DataFrame(rows(sys.argv[1:])).round(2)
    for way, part in table.groupby("interface", sort=False):
        print(f"\n{way}: {len(part)} cells, median cost {part.cost.median():.2f} ns")
        for column in ("cost", "ms a call"):
            worst = part.nlargest(WORST_SHOWN, column).drop(columns="interface")
            print(worst.to_string(index=False), end="\n\n")
