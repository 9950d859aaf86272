"""A binary min-heap for lazy greedy algorithms, ordered by key and then by id."""

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline, subroutine

HEAP_ENTRY = np.dtype([("key", "f8"), ("id", "i8")])


@subroutine
def sift_down(heap: Array, size: int, index: int, key: float, id_: int) -> None:
    """Replace `heap[index]` with (key, id), and restore the heap order below it."""
    while 2 * index + 1 < size:
        child = 2 * index + 1
        if child + 1 < size:
            right = heap[np.uint64(child + 1)]
            child += _is_less(right.key, right.id, heap, child)
        if _is_less(key, id_, heap, child):
            break
        heap[np.uint64(index)] = heap[np.uint64(child)]
        index = child
    heap[index].key, heap[index].id = key, id_


@inline
def heapify(heap: Array, size: int) -> None:
    """Establish the heap order in `heap[:size]`, in linear time."""
    for index in range(size // 2 - 1, -1, -1):
        sift_down(heap, size, index, heap[index].key, heap[index].id)


@subroutine
def push_heap(heap: Array, size: int, key: float, id_: int) -> int:
    """Add (key, id), and return the new size."""
    index = size
    while index and _is_less(key, id_, heap, (index - 1) >> 1):
        heap[index] = heap[(index - 1) >> 1]
        index = (index - 1) >> 1
    heap[index].key, heap[index].id = key, id_
    return size + 1


@inline
def pop_heap(heap: Array, size: int) -> int:
    """Remove the minimum, and return the new size."""
    sift_down(heap, size - 1, 0, heap[size - 1].key, heap[size - 1].id)
    return size - 1


@inline
def _is_less(key: float, id_: int, heap: Array, index: int) -> bool:
    other = heap[np.uint64(index)]
    return bool((key < other.key) | ((key == other.key) & (id_ < other.id)))
