"""Apply the value of a merged cell to its range."""

import numpy as np

from tilework.io.readers.workbook.scan import CellRange, Position
from tilework.io.readers.workbook.values import Codes

# A range that ends further below the last filled row formats a whole column, and adds no rows.
_MAX_ADDED_ROWS = 1_000


def fill_merged_ranges(codes: Codes, origin: Position, ranges: list[CellRange]) -> Codes:
    """Fill `codes`, whose first cell is at `origin`. The result may have more rows.

    A title, which spans several columns above all rows that have several cells, is not repeated.
    """
    height, width = codes.shape
    blocks = []
    for (top, left), (bottom, right) in ranges:
        row, column = top - origin[0], left - origin[1]
        if 0 <= row < height and 0 <= column < width and (code := codes[row, column]):
            row_stop = bottom - origin[0] + 1
            rows = slice(row, row_stop if row_stop <= height + _MAX_ADDED_ROWS else height)
            blocks.append((rows, slice(column, right - origin[1] + 1), code))
    if not blocks:
        return codes
    added_row_count = max(rows.stop for rows, _, _ in blocks) - height
    if added_row_count > 0:
        codes = np.pad(codes, ((0, added_row_count), (0, 0)))

    # A merged cell counts once in each of its rows, and hides any values stored beneath it.
    for rows, columns, code in blocks:
        codes[rows, columns] = 0
        codes[rows, columns.start] = code
    cell_counts = np.count_nonzero(codes, axis=1)
    table_start = int(np.argmax(np.append(cell_counts, 2) > 1))
    for rows, columns, code in blocks:
        if columns.stop - columns.start > 1 and rows.stop <= table_start:
            codes[rows.start + 1 : rows.stop, columns.start] = 0
        else:
            codes[rows, columns] = code
    return codes
