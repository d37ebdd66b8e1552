"""Numba compiles each traced program, keeps it on disk, and calls it without the GIL."""

import functools
import hashlib
import platform
from collections.abc import Callable
from typing import Any, TypeVar

import llvmlite.binding as llvm
import numba
import numpy as np
from llvmlite import ir
from numba.core import types
from numba.core.codegen import get_host_cpu_features
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic

from learngames.simd.program import ARGUMENTS, Program

Function = TypeVar("Function", bound=Callable[..., Any])

NOTHING_SHARED = np.zeros(1)

_POINTER, _INT = ir.PointerType(), ir.IntType(32)
_SIGNATURE = ir.FunctionType(_INT, [_POINTER, _POINTER, _INT, _INT, _INT, _INT, ir.DoubleType()])
_texts: dict[str, str] = {}
_compiled: dict[str, Any] = {}

# A value that decays to zero, such as the Q-value of a perfect guess, passes through subnormal
# numbers, which x86 processors handle slowly. While a program runs they are flushed to zero.
_FLUSH = """
%modes = alloca i32
call void @llvm.x86.sse.stmxcsr(ptr %modes)
%callers = load i32, ptr %modes
%flushing = or i32 %callers, u0x8040
store i32 %flushing, ptr %modes
call void @llvm.x86.sse.ldmxcsr(ptr %modes)
{call}
store i32 %callers, ptr %modes
call void @llvm.x86.sse.ldmxcsr(ptr %modes)"""
_CALL = f"%result = call i32 @program({ARGUMENTS})"
_BODY = _FLUSH.format(call=_CALL) if platform.machine() in ("x86_64", "AMD64") else _CALL
_ENTRY = f"\ndefine i32 @entry({ARGUMENTS}) nounwind {{\n{_BODY}\nret i32 %result\n}}"


def jit[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile without the GIL, and cache on disk where a folder is writable."""
    try:
        return numba.njit(nogil=True, cache=True)(function)  # type: ignore[return-value]
    except RuntimeError:
        return numba.njit(nogil=True)(function)  # type: ignore[return-value]


@functools.cache
def native_width() -> int:
    """How many float32 numbers the widest registers hold, on the processor compiled for."""
    features = numba.config.CPU_FEATURES  # type: ignore[attr-defined]
    features = (get_host_cpu_features() if features is None else features).split(",")
    return 16 if "+avx512f" in features else 8


def compile_program(program: Program) -> int:
    """The address of the program's machine code.

    The cache key is a digest of the traced instructions, so an edited rule cannot run stale code.
    """
    text = program.text() + _ENTRY
    digest = hashlib.sha256(text.encode()).hexdigest()[:32]
    with global_compiler_lock:
        if digest not in _compiled:

            def address() -> Any:
                return _link(digest)  # type: ignore[call-arg]

            address.__qualname__ = f"program_{digest}"
            _texts[digest] = text
            _compiled[digest] = jit(address)
            _compiled[digest]()
            del _texts[digest]
    return int(_compiled[digest]())


@intrinsic(prefer_literal=True)
def _link(typing_context: Any, digest: Any) -> Any:
    name = f"program_{digest.literal_value}"

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        text = _texts[digest.literal_value].replace("@entry", f"@{name}")
        module = llvm.parse_assembly(text)
        module.triple, module.data_layout = builder.module.triple, builder.module.data_layout
        context.active_code_library.add_llvm_module(module)
        return builder.ptrtoint(ir.Function(builder.module, _SIGNATURE, name), ir.IntType(64))

    return types.int64(digest), generate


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
