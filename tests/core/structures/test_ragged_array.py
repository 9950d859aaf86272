import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tilework.core.arrays import compute_offsets
from tilework.core.structures.ragged_array import RaggedArray


@pytest.mark.property
@given(st.lists(st.lists(st.integers(0, 3), max_size=4), max_size=70), st.booleans())
def test_argsort_matches_python_list_order(lists, is_nearly_sorted):
    if is_nearly_sorted:
        lists = sorted(lists, key=lambda entries: entries[:2])
    indices = np.array([entry for entries in lists for entry in entries], np.uint32)
    offsets = compute_offsets(np.array(list(map(len, lists)), np.int64))
    assert RaggedArray(offsets, indices).argsort().tolist() == sorted(
        range(len(lists)), key=lists.__getitem__
    )


@pytest.mark.property
@pytest.mark.skipif(not os.environ.get("NUMBA_BOUNDSCHECK"), reason="bounds checks are off")
def test_bounds_checks_reach_the_kernels():
    with pytest.raises(IndexError):
        RaggedArray(np.array([0, 1]), np.array([5], np.uint32)).transpose(2)
