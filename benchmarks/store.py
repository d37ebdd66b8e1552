"""Time and peak memory of the commands on a million runs, each in a process of its own.

The runs are short, so their policies are far from pure and compress badly: the worst case for
the store. Needs Linux or macOS.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXPERIMENT = """
periods = 100
game.name = "cheap-talk"
agents.rule = "softmax-q"
sweep."game.bias" = { start = 0, stop = 0.5, step = 0.005 }
"""
LEARNGAMES = sys.executable, "-m", "learngames"


def measure(*command: object) -> tuple[float, float]:
    """Elapsed seconds, and peak resident megabytes."""
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, command)), **quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {command}")
    megabyte = 1e6 if sys.platform == "darwin" else 1e6 / 1024
    return time.perf_counter() - start, usage.ru_maxrss / megabyte


def report(label: str, *command: object) -> None:
    seconds, megabytes = measure(*command)
    print(f"{label:<44}{seconds:>8.2f} s{megabytes:>8,.0f} MB", flush=True)


def main(scratch: Path) -> None:
    seconds = statistics.median(measure(*LEARNGAMES, "--help")[0] for _ in range(7))
    print(f"{'learngames --help':<44}{seconds:>8.2f} s")
    experiment, store = scratch / "experiment.toml", scratch / "store"
    experiment.write_text(EXPERIMENT)
    run = *LEARNGAMES, "run", experiment, "--out"
    measure(*run, scratch / "compile", "--runs", 1)
    report("run 101 runs", *run, scratch / "tiny", "--runs", 1)
    report("run 101,000 runs", *run, scratch / "small", "--runs", 1_000)
    report("run 1,010,000 runs", *run, store, "--runs", 10_000)
    report("run again, with nothing left to do", *run, store, "--runs", 10_000)
    load = f"import learngames as lg; sweep = lg.load({str(store)!r}); "
    report("load the table", sys.executable, "-c", load + "sweep.table")
    report("visit every cell", sys.executable, "-c", load + "sum(1 for _ in sweep.cells())")
    export = *LEARNGAMES, "export", "--overwrite"
    for ending in ("csv", "parquet", "dta"):
        for folder, rows in ((scratch / "small", "101,000"), (store, "1,010,000")):
            report(f"export {rows} runs as .{ending}", *export, folder, scratch / f"runs.{ending}")
    policies = scratch / "policies.parquet", "--policies"
    report("export 10,302,000 entries of policies", *export, scratch / "small", *policies)
    report("plot", *LEARNGAMES, "plot", store)
    size = sum(path.stat().st_size for path in store.rglob("*.parquet"))
    print(f"{'on disk':<54}{size / 1e6:>8,.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
