"""Count given itemsets in the rows on the workers, for the sides of rules."""

from typing import Any

import numpy as np
from distributed import Client

from tilework.cluster.branches import MergedRows
from tilework.cluster.connection import (
    Task,
    explain_worker_loss,
    fetch_result,
    map_tasks,
    reduce_tasks,
    submit_constant,
)
from tilework.core.arrays import Array
from tilework.core.errors import InputError
from tilework.core.structures.ragged_array import RaggedArray
from tilework.mining.counting.itemset_counts import count_in_matrix


class ClusterCounter:
    """A `RemoteCounter`. It keeps `parts`, the `MergedRows` of frequent items, on the workers."""

    def __init__(self, client: Client | None, parts: list[Task]) -> None:
        self._client, self._parts = client, parts

    def __reduce__(self) -> tuple[Any, ...]:
        """A client cannot be pickled, so a copy is disconnected."""
        return ClusterCounter, (None, [])

    @explain_worker_loss()
    def __call__(self, sets: RaggedArray) -> Array:
        client = self._client
        if client is None or client.status != "running":
            raise InputError(
                "these rules need counts from data that is on a cluster; call rules() while the "
                "client that mined the itemsets is connected"
            )
        counts = map_tasks(client, _count_in_part, self._parts, submit_constant(client, sets))
        return np.asarray(fetch_result(client, reduce_tasks(client, sum, counts)))


def _count_in_part(rows: MergedRows, sets: RaggedArray) -> Array:
    matrix, weights = rows
    return count_in_matrix(matrix, sets.sort_each(matrix.shape[1]), weights, 1)
