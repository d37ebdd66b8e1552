"""A traced program as a function that Python and numba can call without the GIL."""

import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from learngames.simd import machine_code
from learngames.simd.program import Program

NOTHING_SHARED = np.zeros(1)
KEPT_PROGRAMS = 128
"""So many programs stay in memory when nothing uses them."""

_POINTER, _INT = ir.PointerType(), ir.IntType(32)
_SIGNATURE = ir.FunctionType(_INT, [_POINTER, _POINTER, _INT, _INT, _INT, _INT, ir.DoubleType()])
_load = functools.lru_cache(KEPT_PROGRAMS)(machine_code.load)


class Executable:
    """A program's machine code, which is valid at `address` for as long as this object lives.

    It is cached by the traced instructions, so an edited rule cannot run stale code.
    """

    def __init__(self, program: Program) -> None:
        self.layout, self._code = program.layout, _load(program.text())
        self.address: int = self._code.get_function_address("program")
        self._block_bytes = self.layout.block_size

    def run(
        self,
        work: NDArray[np.uint32],
        task: int = 0,
        first: int = 0,
        second: int = 0,
        number: float = 0.0,
        shared: NDArray[np.float64] = NOTHING_SHARED,
    ) -> int:
        """Run one task on all the blocks in `work`, and return its answer."""
        groups = work.nbytes // self._block_bytes
        return run_task(self.address, work, shared, groups, task, first, second, number)


def jit[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Compile without the GIL, and cache on disk where a folder is writable."""
    try:
        return numba.njit(nogil=True, cache=True, **options)(function)
    except RuntimeError:
        return numba.njit(nogil=True, **options)(function)


@intrinsic
def _call(typing_context: Any, address: Any, work: Any, shared: Any, arguments: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        function = builder.inttoptr(values[0], _SIGNATURE.as_pointer())
        arrays = [
            context.make_array(kind)(context, builder, value).data
            for kind, value in zip((work, shared), values[1:3], strict=True)
        ]
        wanted = [types.int32] * 4 + [types.float64]
        numbers = [
            context.cast(
                builder, builder.extract_value(values[3], position), kind, wanted[position]
            )
            for position, kind in enumerate(arguments)
        ]
        return builder.call(function, arrays + numbers)

    return types.int32(address, work, shared, arguments), generate


@jit
def run_task(
    address: int,
    work: Any,
    shared: Any,
    groups: int,
    task: int,
    first: int,
    second: int,
    number: float,
) -> Any:
    """Run one task of a compiled program on the first `groups` blocks of `work`."""
    return _call(address, work, shared, (groups, task, first, second, number))  # type: ignore[call-arg]
