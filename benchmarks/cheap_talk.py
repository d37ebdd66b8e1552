"""Cheap talk with softmax Q through `simulate`, beside the textbook loop.

Times are per period of one run and per core. Ours are to convergence, with metrics and the table.
"""

from functools import partial

from textbook import textbook_run
from timing import compare

import learngames as lg


def ours(game: lg.CheapTalk, **options: int) -> int:
    return lg.simulate(game, lg.SoftmaxQ(), workers=1, **options).table.periods.sum()


def time_case(label: str, game: lg.CheapTalk, repeats: int = 3, **options: int) -> None:
    # A textbook run of a large game takes too long, so it passes the same temperatures faster.
    speed_up = 1 if game.n_states <= 6 else 10
    compare(label, partial(ours, game, **options), partial(textbook_run, game, speed_up), repeats)


if __name__ == "__main__":
    baseline = lg.CheapTalk(bias=0.1)
    time_case("6 states, 256 runs", baseline, repeats=5, runs=256)
    time_case("6 states, 64 runs, check_every=1", baseline, repeats=1, runs=64, check_every=1)
    time_case("6 states, one run", baseline, runs=1)
    for states in (3, 4, 9, 13, 21, 30, 41):
        time_case(f"{states} states, 64 runs", lg.CheapTalk(n_states=states), repeats=1, runs=64)
