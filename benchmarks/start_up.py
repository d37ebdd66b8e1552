"""Elapsed time of whole processes: help, and a short simulation with and without compiling."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HELP = [Path(sys.executable).with_name("learngames"), "--help"]
CODE = "import learngames as lg; lg.simulate(lg.CheapTalk(), lg.SoftmaxQ(), runs=64, max_periods=1)"


def seconds(command: list[str | Path], cache: str) -> float:
    environment, start = os.environ | {"NUMBA_CACHE_DIR": cache}, time.perf_counter()
    subprocess.run(command, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        simulate = [sys.executable, "-c", CODE]
        resized = [sys.executable, "-c", CODE.replace("CheapTalk()", "CheapTalk(n_states=9)")]
        print(f"learngames --help        {min(seconds(HELP, cache) for _ in range(5)):.2f} s")
        print(f"first process            {seconds(simulate, cache):.2f} s")
        print(f"later process            {min(seconds(simulate, cache) for _ in range(3)):.2f} s")
        print(f"later process, new size  {seconds(resized, cache):.2f} s")
