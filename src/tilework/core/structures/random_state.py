"""Seeded random numbers for kernels, from the field `random` of a record that one thread owns."""

from typing import Any

import numpy as np

from tilework.core.jit import inline
from tilework.core.structures.bits import splitmix64


@inline
def draw_integer(limit: int, state: Any) -> int:
    """Draw from `range(limit)` by multiply-shift. `limit` must be at most 2**32."""
    state.random = splitmix64(state.random)
    return int(np.int64(((state.random >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32)))


@inline
def draw_fraction(state: Any) -> float:
    """Draw uniformly from the open interval (0, 1)."""
    return (draw_integer(1 << 30, state) + 0.5) / (1 << 30)
