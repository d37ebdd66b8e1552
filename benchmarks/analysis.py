"""Time Nash equilibria, cross-play and summaries. Gambit is the baseline, if it is installed."""

import importlib.util
from functools import partial

import numpy as np
import pandas as pd
from timing import compare, nanoseconds_per_unit

import learngames as lg

RUNS = 1000
rng = np.random.default_rng(0)


def solve(games):
    return len([lg.nash_equilibria(lg.MatrixGame(*payoffs)) for payoffs in games])


def solve_with_gambit(games):
    import pygambit

    tables = [pygambit.StrategicGame.from_arrays(*payoffs) for payoffs in games]
    return len([pygambit.nash.enummixed_solve(table, rational=True) for table in tables])


def cross(result, metric):
    return lg.cross_play(result, metric).size


def summarise(table):
    lg.summarise(table)
    return len(table)


def show(label, work, unit):
    work()
    print(f"{label:<58}{nanoseconds_per_unit(work):>15,.1f} ns {unit}", flush=True)


for size, count in ((4, 10), (8, 2), (12, 2), (15, 1)):
    games, label = rng.integers(0, 100, (count, 2, size, size)), f"Nash equilibria, {size} x {size}"
    if size <= 8 and importlib.util.find_spec("pygambit"):
        compare(label, partial(solve, games), partial(solve_with_gambit, games), repeats=1)
    else:
        show(label, partial(solve, games), "a game")

for label, game, metric in (
    ("cheap talk", lg.CheapTalk(), None),
    ("cheap talk, 21 states", lg.CheapTalk(n_states=21), None),
    ("market", lg.Market(strategy_method=True), None),
    ("centipede", lg.Centipede(), None),
    ("2 x 2, is_nash", lg.SeltenChmura(), "is_nash"),
):
    result = lg.simulate(game, lg.SoftmaxQ(), runs=RUNS, periods=100, workers=1)
    show(f"cross-play of {RUNS:,} runs, {label}", partial(cross, result, metric), "a pair")

result = lg.simulate(lg.Pricing(), lg.EpsilonGreedyQ(discount=0.95), runs=RUNS, max_periods=1000)
show(f"cross-play of {RUNS:,} runs, pricing", partial(cross, result, "profit_gain"), "a pair")

rows = np.arange(1_000_000)
table = pd.DataFrame({"game.bias": rows // RUNS, "run": rows % RUNS})
table = table.assign(**{f"metric_{k}": rng.random(len(rows)) for k in range(10)})
show("summary of ten metrics", partial(summarise, table), "a run")
