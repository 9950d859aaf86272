"""How often fits on subsamples of the rows find each tile again."""

import numpy as np

from tilework.core.arrays import Array, permute_matrix
from tilework.core.transactions import Transactions
from tilework.core.types import ProgressCallback
from tilework.core.validation import validate_integer
from tilework.tiling.discovery.fitting import ModelFit
from tilework.tiling.model.canonical_order import CanonicalOrder
from tilework.tiling.model.limits import validate_effort
from tilework.tiling.model.measured_tiling import MeasuredTiling

_SAMPLE_FRACTION = 0.8
_MIN_JACCARD = 0.5  # A refitted tile matches if the Jaccard index of the items is above it.


def estimate_stability(
    tiling: MeasuredTiling, n_fits: int, threads: int, progress: ProgressCallback[int] | None
) -> Array:
    """For each tile, the fraction of the fits that have a tile with mostly the same items."""
    match_counts, options = np.zeros(len(tiling)), tiling.options
    if not len(tiling):
        return match_counts
    effort = validate_effort(options.get("effort", 1))  # A loaded file may have any options.
    seed = validate_integer("seed", options.get("seed", 0), minimum=0)
    order = CanonicalOrder.from_data(tiling.data, seed)
    items = permute_matrix(tiling.item_matrix, np.arange(len(tiling)), order.items).astype(np.int64)
    sizes, rng = np.diff(items.indptr), np.random.default_rng(seed)
    data, policy = order.data, order.map_policy(tiling.policy)
    for fit_index in range(n_fits):
        rows = rng.choice(len(data), round(_SAMPLE_FRACTION * len(data)), replace=False)
        sample = Transactions(data.matrix[rows]).with_unknown(data.unknown_matrix[rows])
        fit = ModelFit(sample, policy, effort, seed, threads)
        fit.run()
        refitted = fit.build_model().item_matrix
        shared = (items @ refitted.T).tocoo()
        unions = sizes[shared.row] + np.diff(refitted.indptr)[shared.col] - shared.data
        match_counts[np.unique(shared.row[shared.data > _MIN_JACCARD * unions])] += 1
        if progress:
            progress((fit_index + 1) / n_fits, fit_index + 1)
    return match_counts / n_fits
