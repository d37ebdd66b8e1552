"""The compiled exponential, logarithm and power on NumPy arrays: the same bits as in a kernel."""

import functools
from typing import Any

import numpy as np

from learngames.simd import elementary
from learngames.simd.compiler import Executable
from learngames.simd.lanes import F64
from learngames.simd.program import Program
from learngames.simd.tables import Table
from learngames.simd.traced import Value

_WIDTH = 8
_AT_ONCE = 2**16


def evaluate(name: str, *arguments: Value) -> Value:
    """A function of `elementary`, on floats or on arrays that broadcast together."""
    if all(type(argument) is float for argument in arguments):
        return _of_floats(name, *arguments)
    executable, arrays = _compiled(name, len(arguments)), np.broadcast_arrays(*arguments)
    layout, results = executable.layout, np.empty(arrays[0].size)
    work = layout.blocks(-(-min(results.size, _AT_ONCE) // _WIDTH))
    for start in range(0, results.size, _AT_ONCE):
        part = slice(start, start + _AT_ONCE)
        for number, array in enumerate(arrays):
            layout.view(work, str(number)).flat[: len(results[part])] = array.flat[part]
        executable.run(work)
        results[part] = layout.view(work, "0").flat[: len(results[part])]
    return results.reshape(arrays[0].shape)


@functools.lru_cache(2**14)
def _of_floats(name: str, *arguments: float) -> Any:
    return evaluate(name, *np.array(arguments)).item()


@functools.cache
def _compiled(name: str, count: int) -> Executable:
    program = Program(_WIDTH)
    fields = [Table(program, str(number), F64) for number in range(count)]
    with program.task(0):
        fields[0].set(getattr(elementary, name)(*(field.get() for field in fields)))
    return Executable(program)
