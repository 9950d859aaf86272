import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tilework.core.jit import kernel
from tilework.core.structures.heap import HEAP_ENTRY, heapify, pop_heap, push_heap


@kernel
def sort_with_heap(heap, n_heapified, output):
    heapify(heap, n_heapified)
    size = n_heapified
    while size < len(heap):
        size = push_heap(heap, size, heap[size].key, heap[size].id)
    for rank in range(len(output)):
        output[rank] = heap[0]
        size = pop_heap(heap, size)


@pytest.mark.property
@given(st.lists(st.tuples(st.integers(-2, 2), st.integers(0, 9)), max_size=20), st.integers(0, 20))
def test_pops_by_key_and_then_by_id(entries, n_heapified):
    heap, output = np.array(entries, HEAP_ENTRY), np.empty(len(entries), HEAP_ENTRY)
    sort_with_heap(heap, min(n_heapified, len(entries)), output)
    assert output.tolist() == sorted(entries)
