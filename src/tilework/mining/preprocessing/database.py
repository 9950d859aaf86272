"""The output of preprocessing. An *item ID* numbers the frequent items, in column order."""

from typing import NamedTuple

from tilework.core.arrays import Array
from tilework.core.structures.ragged_array import RaggedArray


class Database(NamedTuple):
    """The distinct rows, restricted to the frequent items. All threads share it."""

    records: Array  # uint32: see `row_records`. It has uninitialized gaps.
    rows_by_item: Array  # uint32: the row lists of the root's items, concatenated.
    columns: Array  # uint32: the data's column for each item ID, ascending.


class Root(NamedTuple):
    """The root node of the search."""

    database: Database
    rows: Array  # uint32: all row IDs.
    head: Array  # The columns that every itemset must contain.
    head_count: int
    # The other frequent items, in search order, with their row lists in `database.rows_by_item`.
    item_ids: Array
    item_counts: Array
    list_offsets: Array
    list_lengths: Array
    first_child: int  # The excluded items precede this index, so the search treats them as visited.
    child_stop: int  # The end of the job's `leading_columns`. By default, the end of all items.
    duplicates: RaggedArray | None  # For each column, those that it represents, if any were merged.
