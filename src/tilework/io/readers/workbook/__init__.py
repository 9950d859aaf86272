"""Read one sheet of an .xlsx, .xlsb, .xls or OpenDocument workbook as a table of strings.

python-calamine parses the values. It allocates a sheet's whole bounding box and does not report
formulas, so a scanner for each format first finds the filled cells and what calamine omits.
"""

from tilework.io.readers.workbook.loading import Sheet, load_sheet

__all__ = ["Sheet", "load_sheet"]
