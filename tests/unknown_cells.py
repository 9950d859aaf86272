"""Random data with unknown cells, for the tests of mining and of the null model."""

from scipy import sparse

import tilework as tw

UNKNOWN_LAYOUTS = ["scattered", "blocks", "mixed"]


def draw_unknown_mask(layout, shape, rng, fraction=0.3):
    """In "blocks", each row has one of three panels of items. "mixed" adds scattered cells."""
    if layout == "scattered":
        return rng.random(shape) < fraction
    mask = (rng.random((3, shape[1])) < fraction)[rng.integers(3, size=shape[0])]
    return mask | (rng.random(shape) < fraction / 5) if layout == "mixed" else mask


def build_masked_data(ones, mask):
    """The dense matrix `ones`, in which the cells of `mask` were not observed."""
    return tw.Transactions(sparse.csr_array(ones & ~mask)).with_unknown(sparse.csr_array(mask))
