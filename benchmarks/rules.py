"""What a richer rule costs over a simpler one in the same game, and what an `Agent`'s move costs.

Times are for one period of one run. Each ratio is the second rule's cost over the first's.
"""

from functools import partial

from timing import compare, nanoseconds_per_unit

import learngames as lg

RUNS, MOVES = 128, 200_000
ULTIMATUM, CENTIPEDE = lg.Ultimatum(laboratory=True), lg.Centipede(strategy_method=True)
MODIFIED = lg.ErevRoth(experimentation=0.05, forgetting=0.001)


def simulate(game: lg.Game, rule: lg.Rule) -> float:
    periods = 100_000
    lg.simulate(game, rule, runs=RUNS, periods=periods, workers=1)
    return RUNS * periods


def play(agent: lg.Agent) -> float:
    for _ in range(MOVES):
        agent.act(0)
        agent.learn(-0.1)
    return MOVES


if __name__ == "__main__":
    for label, game, simple, rich in [
        ("ErevRoth, and with experimentation and forgetting", ULTIMATUM, lg.ErevRoth(), MODIFIED),
        ("ErevRoth, and PowerRPS", CENTIPEDE, lg.ErevRoth(), lg.PowerRPS()),
        ("SoftmaxQ, and EWA", CENTIPEDE, lg.SoftmaxQ(), lg.EWA()),
    ]:
        compare(label, partial(simulate, game, simple), partial(simulate, game, rich))
    sender = lg.Agent(lg.SoftmaxQ(), lg.CheapTalk().player("sender"), seed=0)
    print(
        f"{'Agent.act and Agent.learn':<58}{nanoseconds_per_unit(partial(play, sender)):>11,.1f} ns"
    )
