"""Dictionary-encoded cells, records and tables: the form that every reader produces.

Python code runs once per distinct label and never once per cell. `arrow` is not imported here, so
that in-memory lists are read without PyArrow.
"""

from tilework.io.columns.cells import Cells, combine_row_labels
from tilework.io.columns.column_set import CellSelection, ColumnList, ColumnSet
from tilework.io.columns.records import Records
from tilework.io.columns.table import Table

__all__ = [
    "CellSelection",
    "Cells",
    "ColumnList",
    "ColumnSet",
    "Records",
    "Table",
    "combine_row_labels",
]
