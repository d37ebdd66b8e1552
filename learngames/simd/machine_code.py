"""LLVM text to machine code for this processor, kept on disk under a digest of the text."""

import functools
import hashlib
import os
import tempfile
from contextlib import suppress
from pathlib import Path

import llvmlite
import llvmlite.binding as llvm
import platformdirs

_CHECKSUM_BYTES = 32


@functools.cache
def _processor() -> tuple[str, str]:
    """Its name and features. Numba's settings hold for all compiled code."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return (
        os.environ.get("NUMBA_CPU_NAME") or llvm.get_host_cpu_name(),
        os.environ.get("NUMBA_CPU_FEATURES", llvm.get_host_cpu_features().flatten()),
    )


def native_width() -> int:
    """How many float32 numbers the widest registers hold, on the processor compiled for."""
    return 16 if "+avx512f" in _processor()[1].split(",") else 8


def load(text: str) -> llvm.ExecutionEngine:
    """The module's code in memory, which is freed with the engine."""
    code = _object_code(text)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return engine


def _object_code(text: str) -> bytes:
    key = repr((llvmlite.__version__, llvm.get_process_triple(), _processor(), text))
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir()
    path = Path(root, "learngames", hashlib.sha256(key.encode()).hexdigest()[:32])
    with suppress(OSError):
        kept = path.read_bytes()
        if hashlib.sha256(code := kept[_CHECKSUM_BYTES:]).digest() == kept[:_CHECKSUM_BYTES]:
            return code
    code = _compile(text)
    with suppress(OSError):  # without a writable folder, each process compiles anew
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
            draft.write(hashlib.sha256(code).digest() + code)
        Path(draft.name).replace(path)
    return code


def _compile(text: str) -> bytes:
    machine = _target_machine()
    with llvm.create_context() as context, llvm.parse_assembly(text, context) as module:
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        tuning = llvm.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_vectorization = tuning.slp_vectorization = tuning.loop_unrolling = False
        with llvm.create_pass_builder(machine, tuning) as builder:
            builder.getModulePassManager().run(module, builder)
        return machine.emit_object(module)


def _target_machine() -> llvm.TargetMachine:
    name, features = _processor()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(name, features, opt=3, jit=True)
