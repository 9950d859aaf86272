"""Every use of Numba's private interfaces: compiler options, the disk cache and an intrinsic.

tests/core/jit/test_numba_internals.py has a case for each, to name the one that a release breaks.
"""

import functools
import hashlib
import inspect
import os
import pickle
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numba
from llvmlite import binding, ir
from numba.core import cgutils
from numba.core.caching import FunctionCache, IndexDataCacheFile, NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic

from tilework.core.arrays import Array
from tilework.core.compile_monitor import monitor_compilation
from tilework.core.errors import logger
from tilework.core.jit.import_graph import hash_reachable_sources

IS_JIT_DISABLED = bool(numba.config.DISABLE_JIT)

# No reference counting, no checks for division by zero, and no entry point for C. Unless `fastmath`
# is set, a subroutine inherits it from whichever caller is compiled first.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True, "fastmath": False}
_PREFETCH_FLAGS = (0, 3, 1)  # For reading, with the highest temporal locality, into the data cache.

# A child that is forked while another thread compiles would inherit the lock, and deadlock.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


def compile_kernel(function: Callable[..., Any]) -> Any:
    """Return a lazily compiling dispatcher that releases the GIL and has a disk cache."""
    options = _OPTIONS | {"nogil": True, "forceinline": False}
    dispatcher = numba.njit(function, pipeline_class=_KernelCompiler, **options)
    try:
        cache = dispatcher._cache = _KernelCache(function)
    except (RuntimeError, OSError):  # No writable cache directory, or no readable source file.
        dispatcher._cache = _UnwritableCache()
        return dispatcher
    compile_signature = dispatcher.compile

    def compile_with_monitor(signature: object) -> object:
        with global_compiler_lock, cache.monitor:
            return compile_signature(signature)

    dispatcher.compile = compile_with_monitor
    return dispatcher


def has_writable_cache() -> bool:
    return isinstance(compile_kernel(has_writable_cache)._cache, _KernelCache)


def compile_subroutine(function: Callable[..., Any], **options: object) -> Any:
    """Return a lazily compiling dispatcher that only compiled code can call."""
    options = _OPTIONS | {"no_cpython_wrapper": True} | options
    dispatcher = numba.njit(function, pipeline_class=_SubroutineCompiler, **options)
    get_call_template = dispatcher.get_call_template
    # By default, Numba compiles another specialization for each literal argument.
    dispatcher.get_call_template = lambda args, kwargs: get_call_template(
        tuple(map(numba.types.unliteral, args)), kwargs
    )
    return dispatcher


def compile_inline_view(function: Callable[..., Any]) -> Any:
    """Return a dispatcher that Numba inlines in its IR, before the caller's types are inferred."""
    return numba.njit(function, inline="always")


class _SubroutineLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Only for linking into kernels, which are optimized as a whole and have the machine code.

    By default, Numba would do both again at each level of calls, for most of the compile time.
    """

    # Numba would store a pointer in the machine code, for boxing objects, which no subroutine does.
    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Makes the subroutines private, so that LLVM can drop their unused parameters.

    An array is passed as seven values, so a call with a workspace would copy about a hundred.
    """

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == binding.Linkage.linkonce_odr:
                function.linkage = binding.Linkage.internal
        # The base class optimizes twice, to remove reference counting, which kernels do not have.
        pass_manager, pass_builder = self._codegen._module_pass_manager()
        pass_manager.run(self._final_module, pass_builder)


class _KernelCompiler(Compiler):  # type: ignore[misc]
    library_class = _KernelLibrary

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        codegen = self.state.targetctx.codegen()
        self.state.library = self.library_class(codegen, function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class _SubroutineCompiler(_KernelCompiler):
    library_class = _SubroutineLibrary


def _type_prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Start to load `array[index]` into the CPU cache. `index` may be out of bounds."""

    def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        function_type = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        builder.call(function, [address, *map(cgutils.int32_t, _PREFETCH_FLAGS)])
        return context.get_dummy_value()

    return numba.types.none(array, numba.types.int64), generate_code


prefetch: Callable[[Array, Any], None] = (
    (lambda array, index: None) if IS_JIT_DISABLED else intrinsic(_type_prefetch)
)


class _KernelCache(FunctionCache):  # type: ignore[misc]
    """Invalidated by a change to any reachable module.

    Numba's own cache checks only the kernel's file, so it would serve a stale subroutine.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # Hashed on import: by the first call, the files may differ from the loaded code.
        source_hash = hash_reachable_sources(function.__module__, Path(inspect.getfile(function)))
        stamp = f"{numba.__version__} {source_hash}"
        self._cache_file = _ChecksummedFiles(self.cache_path, self._impl.filename_base, stamp)
        self.monitor = ExitStack()  # From a miss until the end of the compilation.

    def _index_key(self, signature: object, codegen: object) -> object:
        return super()._index_key(signature, codegen), bool(numba.config.BOUNDSCHECK)

    def load_overload(self, signature: object, context: object) -> object:
        # The base class would first import all that compiling needs, for half a second.
        if (compiled := self._load_overload(signature, context)) is not None:
            return compiled
        _log_once("Tilework is compiling for this machine. It takes up to a minute, once.")
        lock_path = Path(self.cache_path, f"{self._impl.filename_base}.lock")
        self.monitor.enter_context(monitor_compilation(lock_path))
        return self._load_overload(signature, context)  # The lock's last holder may have saved it.

    def save_overload(self, signature: object, compiled: object) -> None:
        try:
            super().save_overload(signature, compiled)
        except OSError as error:
            _log_cache_failure(error.strerror)


class _UnwritableCache(NullCache):  # type: ignore[misc]
    def load_overload(self, signature: object, context: object) -> None:
        _log_cache_failure("no cache directory is writable")


class _ChecksummedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """A file for each signature, loaded only if its checksum matches its content and the sources.

    Numba writes its own index before the code that it refers to. After a kill, a full disk or two
    concurrent runs, it can refer to the code of an older version or of other argument types.
    """

    def save(self, key: object, code: object) -> None:
        content = self._dump((key, code))
        with self._open_for_write(self._get_path(key)) as file:
            file.write(self._compute_checksum(content) + b"\n" + content)

    def load(self, key: object) -> object:
        with suppress(OSError):
            checksum, _, content = self._get_path(key).read_bytes().partition(b"\n")
            if checksum == self._compute_checksum(content):
                saved_key, code = pickle.loads(content)
                return code if saved_key == key else None
        return None

    def _get_path(self, key: object) -> Path:
        name = f"{Path(self._index_name).stem}.{_hash_bytes(repr(key).encode())[:16]}.nbc"
        return Path(self._cache_path, name)

    def _compute_checksum(self, content: bytes) -> bytes:
        return _hash_bytes(self._source_stamp.encode() + content).encode()


def _hash_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _log_cache_failure(cause: str | None) -> None:
    _log_once(
        f"Tilework cannot keep its compiled code ({cause}), so the next run compiles again. "
        "Set NUMBA_CACHE_DIR to a writable directory with free space."
    )


@functools.cache
def _log_once(notice: str) -> None:
    logger.warning(notice)
