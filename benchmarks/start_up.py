"""Elapsed time of whole processes: help, and a short simulation with and without compiling."""

import os
import subprocess
import sys
import tempfile
import time

SIMULATE = (
    "import learngames as lg; "
    "result = lg.simulate(lg.CheapTalk(), lg.SoftmaxQ(), runs=64, max_periods=1)"
)
LATER = {
    "learngames --help": "from learngames.cli.app import main; main(['--help'])",
    "only importing numba and pandas": "import numba, pandas",
    "a later process": SIMULATE,
    "a later process, with the table": SIMULATE + "; result.table",
}


def seconds(code: str, cache: str) -> float:
    environment, start = os.environ | {"NUMBA_CACHE_DIR": cache}, time.perf_counter()
    subprocess.run([sys.executable, "-c", code], env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def turn() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as cache:
        times = {"a first process": seconds(SIMULATE, cache)}
        times |= {name: seconds(code, cache) for name, code in LATER.items()}
        resized = SIMULATE.replace("CheapTalk()", "CheapTalk(n_states=9)")
        return times | {"a later process, with a new size": seconds(resized, cache)}


if __name__ == "__main__":
    turns = [turn() for _ in range(3)]
    best = {name: min(each[name] for each in turns) for name in turns[0]}
    for name, taken in best.items():
        print(f"{name:<36}{taken:6.2f} s {taken / best['only importing numba and pandas']:6.2f}x")
