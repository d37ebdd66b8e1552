"""Real processes are killed, interrupted, starved of disk and doubled."""

import os
import signal
import time

import pytest
from filelock import FileLock
from sweeping import EXPERIMENT, assert_same, pieces_in, rows_on_disk, start, wait_until

import learngames as lg

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals and limits")

# Pieces of one lane are slow, so the first is stored long before the last.
LONG = "lanes = 1\nworkers = 1\n" + EXPERIMENT.replace("300", "20_000").replace("= 3", "= 300")


@pytest.fixture(scope="module")
def experiment(tmp_path_factory):
    path = tmp_path_factory.mktemp("experiment") / "long.toml"
    path.write_text(LONG)
    return path


@pytest.fixture(scope="module")
def undisturbed(experiment):
    return lg.sweep(experiment, out=experiment.with_name("out"), lanes=None)


def resume(experiment, out, undisturbed):
    with pytest.raises(lg.InputError, match="unfinished"):
        lg.load(out)
    kept = pieces_in(out)
    assert kept
    lg.sweep(experiment, out=out, lanes=None)
    assert set(kept) < set(pieces_in(out))
    assert rows_on_disk(out) == len(undisturbed)
    assert not list(out.rglob("*.draft"))
    assert_same(lg.load(out), undisturbed)


def test_kill(experiment, undisturbed, tmp_path):
    with start("run", experiment, "--out", tmp_path) as process:
        wait_until(lambda: pieces_in(tmp_path), process)
        process.kill()
    resume(experiment, tmp_path, undisturbed)


def test_ctrl_c_does_not_wait_for_the_piece(tmp_path):
    endless, out = tmp_path / "endless.toml", tmp_path / "out"
    endless.write_text(EXPERIMENT.replace("300", "1_000_000_000").replace("= 3", "= 10_000"))
    with start("run", endless, "--out", out, preexec_fn=hear_interrupts) as process:
        try:
            wait_until((out / "runs").exists, process)
            time.sleep(0.5)
            process.send_signal(signal.SIGINT)
            _, errors = process.communicate(timeout=20)  # a piece would take minutes
        finally:
            process.kill()
    assert process.returncode == 130
    assert errors.splitlines() == ["Stopped. Finished runs are kept, and the same command resumes."]


def test_ctrl_c_keeps_what_is_finished(experiment, undisturbed, tmp_path):
    with start("run", experiment, "--out", tmp_path, preexec_fn=hear_interrupts) as process:
        wait_until(lambda: pieces_in(tmp_path), process)
        process.send_signal(signal.SIGINT)
        process.communicate()
    resume(experiment, tmp_path, undisturbed)


def test_full_disk(experiment, undisturbed, tmp_path):
    import resource

    lg.sweep(experiment, out=tmp_path, runs=2)

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    with start("run", experiment, "--out", tmp_path, preexec_fn=limit_file_size) as process:
        (message,) = process.communicate()[1].splitlines()
    assert process.returncode == 1
    assert str(tmp_path) in message
    assert "File too large" in message
    resume(experiment, tmp_path, undisturbed)


def test_two_processes_take_turns(experiment, undisturbed, tmp_path):
    with FileLock(tmp_path / ".lock"):
        processes = [start("run", experiment, "--out", tmp_path) for _ in range(2)]
        first_lines = [process.stderr.readline() for process in processes]
    for process in processes:
        process.communicate()
    assert all("Waiting for another process" in line for line in first_lines)
    assert [process.returncode for process in processes] == [0, 0]
    assert rows_on_disk(tmp_path) == len(undisturbed)
    assert_same(lg.load(tmp_path), undisturbed)


def hear_interrupts():
    """A test run that was started in the background passes on that it ignores Ctrl-C."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
