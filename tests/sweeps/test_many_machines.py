"""A real Dask scheduler and two workers, each a process on the loopback interface."""

import json
import multiprocessing
import socket
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack

import pytest
from sweeping import EXPERIMENT, assert_same, pieces_in, small_sweep, start, wait_until

import learngames as lg

distributed = pytest.importorskip("distributed")

OWN_RULE = """
import sys, learngames as lg

class Eager(lg.SoftmaxQ):
    def update(self, values, outcome):
        return values + outcome.played * 0.5 * (outcome.payoff - values)

lg.sweep(lg.CheapTalk(), Eager(), {"game.bias": [0, 0.25]}, runs=3, seed=7, periods=300,
         out=sys.argv[1], executor=sys.argv[2])
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with ExitStack() as stack:

        def dask(*arguments):
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *map(str, arguments), "--host", "127.0.0.1"]
                + ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
                cwd=tmp_path_factory.mktemp("machine"),
                stderr=subprocess.DEVNULL,
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        file = tmp_path_factory.mktemp("cluster") / "scheduler.json"
        scheduler = dask("scheduler", "--port", 0, "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"), scheduler)
        address = json.loads(file.read_text())["address"]
        workers = {
            name: dask("worker", address, "--no-nanny", "--nthreads", 1, "--name", name)
            for name in ("a", "b")
        }
        client = stack.enter_context(distributed.Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        yield address, client, workers


def test_a_worker_is_killed_midway(cluster, tmp_path):
    address, client, workers = cluster
    experiment, out = tmp_path / "experiment.toml", tmp_path / "out"
    text = EXPERIMENT.replace("300", "20_000").replace("= 3", "= 500")
    experiment.write_text("lanes = 1\nrecord = [100]\n" + text)
    known = client.scheduler_info()["workers"]
    (victim,) = (where for where, worker in known.items() if worker["name"] == "a")
    with start("run", experiment, "--out", out, "--scheduler", address) as process:
        wait_until(lambda: pieces_in(out) and client.processing()[victim], process)
        workers["a"].kill()
        _, errors = process.communicate(timeout=180)
    assert process.returncode == 0, errors
    assert_same(lg.load(out), lg.sweep(experiment, out=tmp_path / "local", lanes=None))


@pytest.mark.parametrize("face", [lambda client: client, lambda client: client.get_executor()])
def test_a_client_or_its_executor(cluster, tmp_path, face):
    assert_same(small_sweep(tmp_path / "a", executor=face(cluster[1])), small_sweep(tmp_path / "b"))


def test_a_rule_from_the_users_script_travels_to_the_workers(cluster, tmp_path):
    subprocess.run([sys.executable, "-c", OWN_RULE, tmp_path / "a", cluster[0]], check=True)
    same_rule = lg.SoftmaxQ(learning_rate=0.5)
    assert_same(lg.load(tmp_path / "a"), small_sweep(tmp_path / "b", agents=same_rule))


def test_a_worker_with_another_model_is_refused(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(lg.SoftmaxQ, "version", 99)
    with pytest.raises(lg.InputError, match="on a worker, softmax-q had version 99"):
        small_sweep(tmp_path, executor=cluster[1])
    assert not pieces_in(tmp_path)


def test_a_scheduler_that_does_not_answer(tmp_path, monkeypatch):
    monkeypatch.setattr("learngames.sweeps.workers.CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(lg.InputError, match="scheduler: cannot reach"):
            small_sweep(tmp_path / "out", executor=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
    assert not (tmp_path / "out").exists()


def test_a_pool_of_processes(tmp_path):
    options = {"phases": {"shock": {"from": 101, "game.bias": 0.5}}, "log": [100, 101]}
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        pooled = small_sweep(tmp_path / "a", executor=pool, **options)
    assert_same(pooled, small_sweep(tmp_path / "b", **options))
