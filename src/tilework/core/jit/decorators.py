"""The decorators that compile Python with Numba.

A *kernel* is called from Python and cached on disk. A *subroutine* is called only from compiled
code. Neither allocates or raises: the caller validates the input and passes the arrays in. That
lets Numba omit reference counting, which costs more than the work in a small subroutine.

A kernel's cache key covers every Tilework module that its own module imports, directly or
transitively, so compiled code may use subroutines, constants and NamedTuples from any of them.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from tilework.core.jit.interpreter import interpret_kernel, interpret_subroutine
from tilework.core.jit.numba_internals import (
    IS_JIT_DISABLED,
    compile_inline_view,
    compile_kernel,
    compile_subroutine,
)

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on the first call. The result releases the GIL, so threads run it in parallel."""
    if IS_JIT_DISABLED:
        return cast(Function, interpret_kernel(function))
    return cast(Function, compile_kernel(function))


def subroutine(function: Function) -> Function:
    """Compile as a part of the kernels that call it."""
    if IS_JIT_DISABLED:
        return cast(Function, interpret_subroutine(function))
    return cast(Function, compile_subroutine(function, forceinline=False))


def inline(function: Function) -> Function:
    """A subroutine for inner loops, where passing its arrays would cost more than its work."""
    if IS_JIT_DISABLED:
        return cast(Function, interpret_subroutine(function))
    return cast(Function, compile_subroutine(function, forceinline=True))


def inline_fast_math(*flags: str) -> Callable[[Function], Function]:
    """`inline`, with LLVM's fast-math `flags` on the function's own operations only."""

    def decorate(function: Function) -> Function:
        if IS_JIT_DISABLED:
            return cast(Function, interpret_subroutine(function))
        return cast(Function, compile_subroutine(function, forceinline=True, fastmath=set(flags)))

    return decorate


def inline_view(function: Function) -> Function:
    """A subroutine that returns a slice, which is allowed only if Numba inlines it in its IR."""
    if IS_JIT_DISABLED:
        return cast(Function, interpret_subroutine(function))
    return cast(Function, compile_inline_view(function))
