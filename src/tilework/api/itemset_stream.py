"""Write itemsets to a file as they are found."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tilework.api.itemsets import build_itemsets
from tilework.core.arrays import Array, Matrix
from tilework.core.parallel import limit_threads
from tilework.io.writers.streaming import FIMI_SUFFIXES, open_table_writer
from tilework.mining.hybrid_miner.batches import ResultBatch, iter_itemset_chunks
from tilework.mining.hybrid_miner.runner import run_search
from tilework.mining.job import MiningJob
from tilework.stats.null_model import NullModel


def stream_itemsets(job: MiningJob, path: Path) -> int:
    """Mine into a file, in constant memory and in any order. Return the number of itemsets."""
    n_items, is_fimi = job.data.shape[1], path.suffix.lower() in FIMI_SUFFIXES
    null_model = NullModel(job.data, job.weights, job.threads)

    def build_columns(matrix: Matrix, counts: Array) -> dict[str, Array | Matrix]:
        if is_fimi:  # The format has no other columns, so the null model is never fitted.
            return {"itemsets": matrix, "count": counts}
        return build_itemsets(job, null_model, matrix, counts)._build_columns()

    with limit_threads(job.threads):
        empty_columns = build_columns(Matrix((0, n_items), dtype=np.bool_), np.zeros(0, np.int64))
        with open_table_writer(path, empty_columns, job.data.item_labels) as write:

            def write_batch(batch: ResultBatch) -> Iterator[None]:
                for matrix, counts in iter_itemset_chunks(batch, n_items):
                    write(build_columns(matrix, counts))
                    yield

            return run_search(job, write_batch)
