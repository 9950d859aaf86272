"""`read`: data in a file."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Literal

from tilework.core.errors import NoRowsError
from tilework.core.transactions import Transactions
from tilework.core.types import FilePath
from tilework.io.assembly import build_transactions
from tilework.io.decompression import decompress
from tilework.io.disk import Content, as_path, get_source_name, read_content
from tilework.io.filters.transactions import apply_filters
from tilework.io.options import Layout, ReadOptions


def read(
    path: FilePath,
    *,
    layout: Layout | None = None,
    row: Hashable | Iterable[Hashable] | None = None,
    item: Hashable | Iterable[Hashable] | None = None,
    split: str | Mapping[Hashable, str] | Literal[False] | None = None,
    missing: Hashable | Iterable[Hashable] | None = None,
    unknown: Hashable | Iterable[Hashable] | None = None,
    present: Hashable | Iterable[Hashable] | None = None,
    min_value: float | None = None,
    bins: int | Mapping[Hashable, int | Iterable[float]] | None = None,
    ignore_case: bool = False,
    item_name: Hashable | None = None,
    where: str | Iterable[str] | None = None,
    keep_empty_rows: bool = False,
    exclude: Hashable | Iterable[Hashable] | None = None,
    min_item_count: int | None = None,
    max_row_length: int | None = None,
    header: bool | None = None,
    separator: str | None = None,
    comment: str | Literal[False] | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
) -> Transactions:
    """Read a file. Labels are text as written, less the spaces around them.

    Args:
        path: Delimited text, JSON, Excel, Parquet, GMT, SPMF, ARFF, Matrix Market or Burmeister,
            perhaps gzipped. "-" is standard input.
        layout: "baskets", "pairs", "matrix" or "categories". Needed unless the file settles it.
        row: The column that names the rows, or several: by name, or by position from 0. False says
            that none does.
        item: The column of items, or several, whose labels are then tuples. It implies pairs.
        split: The separator of the lists inside item cells, or a dict with one for each column.
            False keeps cells that look like lists as text.
        missing: Values to skip, such as "?".
        unknown: The values of a matrix or of categories that mean "not observed", such as "NA".
            "" stands for empty cells, `None` and NaN.
        present: The values of a matrix that are ones, such as "MUT".
        min_value: The smallest number in a matrix that is a one.
        bins: Cut the numeric columns of categories into this many quantile bins. A dict gives each
            column a count or its edges. False keeps each number as an item.
        ignore_case: Merge items that differ only in letter case.
        item_name: The column of names to show for the codes in `item`.
        where: Conditions in SQL that a table's records must satisfy, such as "Quantity > 0".
        keep_empty_rows: Keep the rows that `where` or empty item cells leave without a record.
        exclude: Items to drop.
        min_item_count: Drop the items that fewer rows contain.
        max_row_length: Drop the rows that contain more items.
        header: Whether a record names the columns. False also keeps what looks like a title.
        separator: By default, whichever of comma, semicolon, tab, bar and space the file uses.
        comment: The prefix of the lines to skip, or False for none. By default, the lines that
            start with #, % or @ and are evidently comments.
        encoding: By default, whichever of UTF-8, UTF-16 and Windows-1252 the file uses.
        sheet: The name or position of a workbook's sheet, if it has several.
    """
    arguments = locals().copy()
    path = as_path(arguments.pop("path"))
    options = ReadOptions.from_arguments(**arguments)
    return parse_content(read_content(path), get_source_name(path), options)


def parse_content(content: Content, source: str, options: ReadOptions) -> Transactions:
    """`read` for a file's bytes. `source` is its name, whose suffix is a hint at the format."""
    from tilework.io.readers.files import parse_file

    parsed, file_format = parse_file(decompress(content, source), source, options)
    if not parsed.nonzeros.record_count:
        raise NoRowsError(f"{source} is empty: it has no rows to read")
    return apply_filters(build_transactions(parsed, options, file_format), options)
