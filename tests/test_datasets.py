import numpy as np
import pytest

import tilework as tw


def test_noiseless_data_is_the_union_of_its_tiles():
    planted = tw.datasets.planted_tiles(500, 80, 30, items_per_tile=8, tiles_per_row=3)
    assert (planted.data.matrix != planted.row_matrix @ planted.item_matrix).nnz == 0
    assert planted.row_matrix.nnz / 500 == pytest.approx(3, rel=0.15)
    assert planted.item_matrix.nnz / 30 == pytest.approx(8, rel=0.15)


def test_noise_matches_the_requested_fractions():
    planted = tw.datasets.planted_tiles(removed=0.05, strays=0.02)
    clean = planted.row_matrix @ planted.item_matrix
    assert (clean > planted.data.matrix).nnz == pytest.approx(0.05 * clean.nnz, abs=1)
    assert (planted.data.matrix > clean).nnz == round(0.02 * clean.nnz)


def test_item_counts_fall_with_rank():
    counts = tw.datasets.skewed_baskets(50_000, 500, items_per_row=3).matrix.sum(axis=0)
    assert counts[9] / counts[99] == pytest.approx(10, rel=0.2)


@pytest.mark.parametrize(
    "generate", [tw.datasets.skewed_baskets, lambda seed: tw.datasets.planted_tiles(seed=seed).data]
)
def test_the_seed_determines_the_data(generate):
    first, repeated, other = (generate(seed=seed).matrix.indices for seed in (1, 1, 2))
    assert np.array_equal(first, repeated)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"n_rows": 0}, "n_rows"), ({"removed": 2}, "removed"), ({"n_rows": 10**12}, "limit")],
)
def test_invalid_options_are_rejected(options, message):
    with pytest.raises(tw.InputError, match=message):
        tw.datasets.planted_tiles(**options)
