"""The four layouts: how the cells of a table or of baskets become rows and items.

`parse_table` chooses the layout of a table. The other functions each parse a known layout.
"""

from tilework.io.layouts.baskets import count_name_columns, parse_baskets, parse_named_baskets
from tilework.io.layouts.dispatch import load_table, parse_matrix_or_lists, parse_table
from tilework.io.layouts.numeric_matrix import parse_numeric_matrix
from tilework.io.layouts.pairs import find_pair_columns, parse_pairs

__all__ = [
    "count_name_columns",
    "find_pair_columns",
    "load_table",
    "parse_baskets",
    "parse_matrix_or_lists",
    "parse_named_baskets",
    "parse_numeric_matrix",
    "parse_pairs",
    "parse_table",
]
