"""What a sweep costs beyond its kernel: many tiny cells, and a second core."""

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
    two_cores()
