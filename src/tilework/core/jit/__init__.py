"""Compilation with Numba, which no other package imports.

Offers the decorators `kernel`, `subroutine`, `inline` and its variants (`decorators`) and the
`prefetch` instruction. With NUMBA_DISABLE_JIT=1, `interpreter` runs the same code as plain Python.
"""

from tilework.core.jit.decorators import inline, inline_fast_math, inline_view, kernel, subroutine
from tilework.core.jit.numba_internals import prefetch

__all__ = ["inline", "inline_fast_math", "inline_view", "kernel", "prefetch", "subroutine"]
