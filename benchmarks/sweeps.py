"""What a sweep costs beyond its kernel: tiny cells, runs of unequal length, a second core."""

import math
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

from timing import compare

import learngames as lg

RUNS = 2000
GAME, RULE = lg.CheapTalk(), lg.SoftmaxQ()
BIASES = {"game.bias": {"start": 0, "stop": 0.4995, "step": 0.0005}}


def swept(over: dict[str, object], runs: int, workers: int = 1) -> float:
    with tempfile.TemporaryDirectory() as out:
        stored = lg.sweep(GAME, RULE, over, out=out, runs=runs, workers=workers, progress=False)
        return stored.table["periods"].sum()


def full_batch(runs: int = 1024) -> float:
    return lg.simulate(GAME, RULE, runs=runs, workers=1).table["periods"].sum()


def against_simulate(
    label: str, game: lg.Game, rule: lg.Rule, over: dict[str, object], runs: int, **options: object
) -> None:
    """Beside as many runs of the rule itself, in one call of `simulate`."""
    total = runs * math.prod(map(len, over.values()))

    def in_cells() -> float:
        with tempfile.TemporaryDirectory() as out:
            quiet = {"out": out, "workers": 1, "progress": False}
            return lg.sweep(game, rule, over, runs=runs, **quiet, **options).table["periods"].sum()

    def at_once() -> float:
        return lg.simulate(game, rule, runs=total, workers=1, **options).table["periods"].sum()

    compare(f"{label}, against simulate (a period)", in_cells, at_once, repeats=1)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def two_cores(repeats: int = 2) -> None:
    """In elapsed time. Two separate processes show the most that this machine can give."""
    over, ours, limits = {"game.bias": [0.0, 0.1, 0.2, 0.3]}, [], []
    with ProcessPoolExecutor(2) as pool:
        list(pool.map(full_batch, [64, 64]))
        for _ in range(repeats):
            one, two = (seconds(lambda k=k: swept(over, RUNS // 4, workers=k)) for k in (1, 2))
            alone = seconds(lambda: pool.submit(full_batch, 256).result())
            together = seconds(lambda: list(pool.map(full_batch, [256, 256])))
            ours.append(one / two)
            limits.append(2 * alone / together)
    print(f"A sweep on two cores against one: {statistics.median(ours):.2f}x")
    print(f"Two processes against one:        {statistics.median(limits):.2f}x")


if __name__ == "__main__":
    label = "1,000 cells of 2 runs, against a full batch (a period)"
    compare(label, lambda: swept(BIASES, runs=2), full_batch, repeats=1)
    firm = lg.EpsilonGreedyQ(learning_rate=0.15, decay=2e-5, discount=0.95, initial="expected")
    grid = {"agents.decay": [1e-5, 2e-5, 4e-5, 1e-4], "agents.learning_rate": [0.1, 0.15, 0.2]}
    against_simulate(
        "Pricing, 24 cells", lg.Pricing(), firm, grid | {"agents.discount": [0.9, 0.95]}, 12
    )
    slow_and_fast = {"agents.decay": [2e-6, 2e-5, 2e-4, 2e-3]}
    against_simulate("Lengths 1 to 300", GAME, RULE, slow_and_fast, 64)
    two_cores()
