"""Erev-Roth and Cross through `simulate`, beside a scalar numba loop for each game and rule.

Times are per match and per core, and ours include setting up and scoring the runs. Arguments, if
any, select the lines that contain them all: `python benchmarks/lecture.py market Cross`.
"""

import sys

import lecture_loops as loops
import numpy as np
from timing import compare

import learngames as lg

RUNS, BASELINE_RUNS = 128, 32

RULES = {
    "Erev-Roth": (lg.ErevRoth(rescale=True), loops.erev_roth, 10.0),
    "Cross": (lg.Cross(step=loops.STEP, rescale=True), loops.cross, 1.0),
    "Erev-Roth with forgetting": (
        lg.ErevRoth(
            experimentation=loops.EXPERIMENTATION, forgetting=loops.FORGETTING, rescale=True
        ),
        loops.erev_roth_with_forgetting,
        10.0,
    ),
}
GAMES = {
    lg.Ultimatum: loops.ultimatum,
    lg.Market: loops.market,
    lg.BestShot: loops.best_shot,
    lg.Centipede: loops.centipede,
}


def cases():
    """The form, the game, the rule's name and the number of periods."""
    for name in ("Erev-Roth", "Cross"):
        for game in GAMES:
            yield "plans", game(strategy_method=True), name, 20_000
    yield "plans", lg.Ultimatum(strategy_method=True), "Erev-Roth with forgetting", 20_000
    for name in ("Erev-Roth", "Cross"):
        for game in GAMES:
            yield "laboratory", game(laboratory=True), name, 10_000
        for game in (lg.Ultimatum, lg.Market):
            yield "laboratory plans", game(laboratory=True, strategy_method=True), name, 5_000
        for game in GAMES:
            yield "plans, 10 matches", game(strategy_method=True, population=10), name, 1_000


def plain_loop(game, name):
    _, learn, strength = RULES[name]
    lowest, highest = game.player(game.seats[0]).game_payoffs
    return GAMES[type(game)](game, learn, strength, lowest, 1 / (highest - lowest))


def time_case(label, game, name, periods):
    run, rng = plain_loop(game, name), np.random.default_rng(0)

    def ours():
        lg.simulate(game, RULES[name][0], runs=RUNS, periods=periods, workers=1)
        return RUNS * periods * game.matches

    def baseline():
        for _ in range(BASELINE_RUNS):
            run(periods, rng)
        return BASELINE_RUNS * periods * game.matches

    compare(label, ours, baseline)


if __name__ == "__main__":
    for form, game, name, periods in cases():
        label = f"{game.name} ({form}), {name}"
        if all(word in label for word in sys.argv[1:]):
            time_case(label, game, name, periods)
