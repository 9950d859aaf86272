"""The Rasch model conditional on row lengths, solved exactly by enumerating all possible rows.

With few items a pattern takes up much of a row, and the approximation in `moments` is biased.
"""

import numpy as np

from tilework.core.arrays import Array

MAX_ITEM_COUNT = 14
_MAX_NEWTON_STEPS, _TOLERANCE = 60, 1e-4  # The latter is in rows.
_SMOOTHING = 1e-9


def tabulate_subset_shares(counts: Array, length_histogram: Array, max_lengths: Array) -> Array:
    """Itemsets, as bit masks, × row groups: the fraction of the group that contains the itemset."""
    item_count = len(counts)
    bits = np.arange(1 << item_count)[:, None] >> np.arange(item_count) & 1
    lengths = bits.sum(axis=1)
    histogram = np.pad(length_histogram, (0, item_count + 1))[: item_count + 1]
    row_counts = _fit_row_counts(bits.astype(np.float64), lengths, counts, histogram)
    shares, masks = (
        np.zeros((len(bits), len(max_lengths))),
        np.flatnonzero(lengths * histogram[lengths]),
    )
    shares[masks, np.searchsorted(max_lengths, lengths[masks])] = row_counts[masks]
    for item in range(item_count):  # Sum over the supersets of each set.
        halves = shares.reshape(len(bits) >> item + 1, 2, shares.shape[1] << item)
        halves[:, 0] += halves[:, 1]
    return np.asarray(shares / shares[0])


def _fit_row_counts(bits: Array, lengths: Array, counts: Array, histogram: Array) -> Array:
    """The expected number of each possible row, by Newton steps on the items' log weights.

    Sums over all rows use `einsum`, since the rounding of BLAS depends on its thread count.
    """
    log_weights = np.log((counts + _SMOOTHING) / (histogram.sum() - counts + _SMOOTHING))
    has_length = lengths == np.arange(len(histogram))[:, None]
    for _ in range(_MAX_NEWTON_STEPS):
        logits = np.einsum("ri,i->r", bits, log_weights)
        weights = np.exp(logits - np.where(has_length, logits, -np.inf).max(axis=1)[lengths])
        probabilities = weights / np.bincount(lengths, weights)[lengths]
        row_counts = histogram[lengths] * probabilities
        means = np.einsum("lr,ri->li", has_length * probabilities, bits)
        residuals = counts - histogram @ means
        if np.abs(residuals).max(initial=0) < _TOLERANCE:
            break
        covariance = np.einsum("ir,rj->ij", bits.T * row_counts, bits)
        covariance -= (means.T * histogram) @ means
        step = np.linalg.lstsq(covariance, residuals, rcond=1e-12)[0]
        log_weights += step / max(np.abs(step).max(), 1)
    return np.asarray(row_counts)
