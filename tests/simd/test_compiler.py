"""Compiled programs are cached, freed, and the same on every processor."""

import gc
import os
import subprocess
import sys
import weakref

import numpy as np
from running import DILEMMA

import learngames as lg
from learngames.runners.cell import Cell
from learngames.runners.kernel.fusion import Fusion, Variant
from learngames.runners.options import Options
from learngames.simd import compiler, machine_code
from learngames.simd.lanes import I32, as_lanes
from learngames.simd.program import Program

BITS = """
import hashlib, learngames as lg
game = lg.MatrixGame([[0, -1], [-2, 0]], [[0, -1], [-2, 0]])
cells = (game, lg.EpsilonGreedyQ(learning_rate=0.5)), (lg.CheapTalk(), lg.SoftmaxQ(decay=5e-3))
for cell in cells:
    values = lg.simulate(*cell, runs=9, periods=3000, workers=1).values
    print(hashlib.sha256(b"".join(each.tobytes() for each in values.values())).hexdigest())
"""


def answering(number):
    program = Program(width=1)
    with program.task(0):
        program.answer(as_lanes(program, number, I32))
    return compiler.Executable(program)


def answer(executable):
    return executable.run(executable.layout.blocks(1))


def test_unused_programs_are_freed_and_those_in_use_stay(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    kept, dropped = answering(-1), weakref.ref(answering(-2)._code)
    assert [answer(answering(n)) for n in range(compiler.KEPT_PROGRAMS)][-1] == 127
    gc.collect()
    assert (dropped(), answer(kept)) == (None, -1)


def test_code_is_compiled_once_and_again_if_its_file_is_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    compiled, compile_text = [], machine_code._compile
    monkeypatch.setattr(machine_code, "_compile", lambda t: compiled.append(t) or compile_text(t))
    for damaged, count in ((False, 1), (True, 1), (False, 2)):
        compiler._load.cache_clear()
        assert (answer(answering(-3)), len(compiled)) == (-3, count)
        if damaged:
            (path,) = (tmp_path / "learngames").iterdir()
            path.write_bytes(path.read_bytes()[:-9])


def test_no_instruction_leaves_rounding_to_the_processor():
    cell = Cell.of(lg.CheapTalk(), lg.SoftmaxQ(), Options())
    text = Fusion(cell, Variant(8, "policy")).program.text()
    assert "@llvm.fma" in text
    assert not [word for word in ("contract", "fast", "fmuladd", "mxcsr") if word in text]


def test_a_processor_without_vectors_or_fma_gives_the_same_bits():
    def bits(**settings):
        command = [sys.executable, "-c", BITS]
        return subprocess.run(command, env=os.environ | settings, capture_output=True, check=True)

    assert bits().stdout == bits(NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="").stdout


def test_a_lone_run_equals_the_same_run_among_many():
    rule = lg.EpsilonGreedyQ(decay=0.01, discount=0.5)
    for game, agents in [
        (lg.Pricing(n_prices=5), rule),
        (lg.CheapTalk(n_states=9), lg.SoftmaxQ(decay=0.01)),
        (lg.Ultimatum(), lg.PowerRPS()),
        (DILEMMA.replace(population=3), lg.UCB()),
    ]:
        lone, many = (lg.simulate(game, agents, runs=n, periods=500, workers=1) for n in (1, 17))
        for role in game.roles:
            np.testing.assert_equal(lone.values[role][0], many.values[role][0])
