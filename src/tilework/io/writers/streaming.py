"""Write itemsets or rules in batches, so that memory does not limit their number."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tilework.core.transactions import Labels
from tilework.io.disk import STANDARD_STREAM, replace_atomically, validate_output_path
from tilework.io.writers.formats import open_csv_writer, open_format_writers
from tilework.io.writers.tables import UnlabeledTable, attach_labels

TABLE_SUFFIXES = ".csv", ".parquet", ".json", ".xlsx", STANDARD_STREAM.name
FIMI_SUFFIXES = ".txt", ".dat"
ITEMSET_SUFFIXES = *TABLE_SUFFIXES, *FIMI_SUFFIXES


@contextmanager
def open_table_writer(
    path: Path, empty_batch: UnlabeledTable, item_labels: Labels
) -> Iterator[Callable[[UnlabeledTable], None]]:
    """Yield a thread-safe function that appends a batch with the columns of `empty_batch`.

    The path "-" stands for CSV on standard output.
    """
    with ExitStack() as stack:
        if path == STANDARD_STREAM:
            writer = open_csv_writer(sys.stdout.buffer, allow_byte_order_mark=False)
            write_batch = stack.enter_context(writer)
        else:
            table_name = "itemsets" if "itemsets" in empty_batch else "rules"
            validate_output_path(
                path, ITEMSET_SUFFIXES if table_name == "itemsets" else TABLE_SUFFIXES
            )
            file = stack.enter_context(replace_atomically(path))
            writers = open_format_writers(path, [file], [table_name], is_streamed=True)
            (write_batch,) = stack.enter_context(writers)
        write_batch(attach_labels(empty_batch, item_labels))
        yield lambda batch: write_batch(attach_labels(batch, item_labels))
