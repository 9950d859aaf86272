import numpy as np
import pytest
from scipy import sparse

from tilework.presentation.scale import compute_squeezed_widths


def test_the_largest_group_is_squeezed_only_if_enough_tiles_lack_it():
    membership = np.repeat(np.eye(4, dtype=bool), [900, 10, 10, 10], axis=1)
    widths = compute_squeezed_widths(sparse.csr_array(membership))
    assert widths[:900].sum() / widths.sum() == pytest.approx(0.25)
    assert (widths[900:] == 1).all()
    assert (compute_squeezed_widths(sparse.csr_array(membership[:2])) == 1).all()
