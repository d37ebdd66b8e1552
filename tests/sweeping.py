"""What the tests of sweeps share."""

import subprocess
import sys
import time

import numpy as np
import pandas as pd

import learngames as lg

EXPERIMENT = """\
runs = 3
seed = 7
periods = 300

[game]
name = "cheap-talk"

[agents]
rule = "softmax-q"

[sweep]
"game.bias" = [0.0, 0.25]
"""


def small_sweep(out, over=None, game=None, agents=None, **options):
    over = {"game.bias": [0.0, 0.25]} if over is None else over
    options = {"runs": 3, "seed": 7, "periods": 300, "progress": False} | options
    return lg.sweep(game or lg.CheapTalk(), agents or lg.SoftmaxQ(), over, out=out, **options)


def assert_same_arrays(ours, theirs):
    assert list(ours) == list(theirs)
    for name in ours:
        np.testing.assert_array_equal(ours[name], theirs[name], strict=True)


def assert_same(ours, theirs):
    """Two results, or two sweeps, bit for bit."""
    pd.testing.assert_frame_equal(ours.table, theirs.table, check_exact=True)
    pd.testing.assert_frame_equal(ours.curves, theirs.curves, check_exact=True)
    assert_same_arrays(ours.policies, theirs.policies)
    assert_same_arrays(ours.history, theirs.history)
    pd.testing.assert_frame_equal(ours.plays, theirs.plays, check_exact=True)


def pieces_in(folder):
    return sorted(folder.glob("runs/*.parquet"))


def rows_on_disk(folder):
    return sum(len(pd.read_parquet(path, columns=["run"])) for path in pieces_in(folder))


def contents_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def start(*arguments, **options):
    """The command line, in a process of its own."""
    command = [sys.executable, "-m", "learngames", *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


def wait_until(condition, process):
    deadline = time.monotonic() + 180
    while not condition():
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.005)
