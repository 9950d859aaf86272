"""A case for each private interface of Numba, so that a failure names the one that changed.

Imports are deferred to each case, so this file runs even if Tilework's kernels cannot be imported.
"""

import inspect
import re
from pathlib import Path
from pkgutil import resolve_name

import numba
import numpy as np
import pytest

import tilework

pytestmark = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="NUMBA_DISABLE_JIT is set")


def increment_value(value):
    return value + 1


@pytest.mark.parametrize(
    "name",
    [
        "numba:config.BOUNDSCHECK",
        "numba:config.DISABLE_JIT",
        "numba.core.cgutils:int32_t",
        "numba.core.cgutils:voidptr_t",
        "numba.core.compiler_lock:global_compiler_lock.acquire",
        "numba.core.compiler_lock:global_compiler_lock.release",
        "numba.core.cpu:CPUTargetOptions._nrt",
        "numba.core.cpu:CPUTargetOptions.error_model",
        "numba.core.cpu:CPUTargetOptions.forceinline",
        "numba.core.cpu:CPUTargetOptions.no_cfunc_wrapper",
        "numba.core.cpu:CPUTargetOptions.no_cpython_wrapper",
    ],
)
def test_name_exists(name):
    resolve_name(name)


@pytest.mark.parametrize(
    ("name", "n_parameters"),
    [
        ("numba.core.base:BaseContext.get_dummy_value", 1),
        ("numba.core.base:BaseContext.make_array", 2),
        ("numba.core.caching:FunctionCache.__init__", 2),
        ("numba.core.caching:FunctionCache._index_key", 3),
        ("numba.core.caching:FunctionCache._load_overload", 3),
        ("numba.core.caching:FunctionCache.load_overload", 3),
        ("numba.core.caching:FunctionCache.save_overload", 3),
        ("numba.core.caching:IndexDataCacheFile.__init__", 4),
        ("numba.core.caching:IndexDataCacheFile._dump", 2),
        ("numba.core.caching:IndexDataCacheFile._open_for_write", 2),
        ("numba.core.caching:IndexDataCacheFile.load", 2),
        ("numba.core.caching:IndexDataCacheFile.save", 3),
        ("numba.core.caching:NullCache.load_overload", 3),
        ("numba.core.cgutils:get_or_insert_function", 3),
        ("numba.core.codegen:JITCodeLibrary.__init__", 3),
        ("numba.core.codegen:JITCodeLibrary._optimize_final_module", 1),
        ("numba.core.codegen:JITCodeLibrary.enable_object_caching", 1),
        ("numba.core.codegen:JITCPUCodegen._module_pass_manager", 2),
        ("numba.core.codegen:JITCPUCodegen.set_env", 3),
        ("numba.core.compiler:Compiler.compile_extra", 2),
        ("numba.core.dispatcher:Dispatcher.compile", 2),
        ("numba.core.dispatcher:Dispatcher.get_call_template", 3),
        ("numba.types:unliteral", 1),
    ],
)
def test_function_has_its_parameters(name, n_parameters):
    assert len(inspect.signature(resolve_name(name)).parameters) == n_parameters


@pytest.mark.parametrize(
    "attribute_path",
    [
        "_cache",
        "_cache._cache_file",
        "_cache._cache_file._cache_path",
        "_cache._cache_file._index_name",
        "_cache._cache_file._source_stamp",
        "_cache._impl.filename_base",
        "_cache.cache_path",
    ],
)
def test_dispatcher_has_attribute(attribute_path):
    owner = numba.njit(increment_value, cache=True)
    for name in attribute_path.split("."):
        owner = getattr(owner, name)


@pytest.mark.parametrize(
    "method",
    [
        "_KernelCache._index_key",
        "_KernelCache.load_overload",
        "_KernelCache.save_overload",
        "_ChecksummedFiles.load",
        "_ChecksummedFiles.save",
        "_KernelCompiler.compile_extra",
        "_KernelLibrary._optimize_final_module",
        "_SubroutineLibrary._optimize_final_module",
        "_SubroutineLibrary._finalize_final_module",
    ],
)
def test_numba_calls_the_override(method, monkeypatch, tmp_path):
    from tilework.core.jit import kernel, numba_internals, subroutine

    original, calls = resolve_name(f"{numba_internals.__name__}:{method}"), []

    def record_call(*args):
        calls.append(args)
        return original(*args)

    monkeypatch.setattr(f"{numba_internals.__name__}.{method}", record_call)
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    increment = subroutine(increment_value)
    assert kernel(increment_value)(1) == numba.njit(lambda: increment(1))() == 2
    assert calls


def test_get_call_template_prevents_specialization_on_literals():
    from tilework.core.jit import subroutine

    increment = subroutine(increment_value)
    assert numba.njit(lambda: increment(1) + increment(2))() == 5
    assert increment.signatures == [(numba.int64,)]


def test_prefetch_accepts_an_index_out_of_bounds():
    from tilework.core.jit import prefetch

    assert numba.njit(lambda array: prefetch(array, 1 << 40))(np.zeros(1)) is None


def test_no_other_module_imports_numba():
    importers = {
        path.name
        for path in Path(tilework.__file__).parent.rglob("*.py")
        if re.search(r"^\s*(from|import) (numba|llvmlite)\b", path.read_text("utf-8"), re.MULTILINE)
    }
    assert importers == {"numba_internals.py"}
