"""Read result files with libraries other than those that wrote them."""

import csv
import json

import pytest
from pyarrow import parquet
from python_calamine import CalamineWorkbook


def read_records(path, sheet=0):
    """A dict for each record of a file, or of a workbook's `sheet`."""
    if path.suffix == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))
    if path.suffix == ".xlsx":
        workbook = CalamineWorkbook.from_path(path)
        name = workbook.sheet_names[sheet] if isinstance(sheet, int) else sheet
        header, *rows = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python()
        return [dict(zip(header, row, strict=True)) for row in rows]
    if path.suffix == ".json":
        return json.loads(path.read_bytes(), parse_constant=pytest.fail)
    return parquet.read_table(path).to_pylist()


def read_named_table(path, name):
    """The records of one of the tables that were saved to `path`."""
    if path.suffix == ".xlsx":
        return read_records(path, name)
    return read_records(path.with_suffix(f".{name}{path.suffix}"))


def parse_item_cell(cell):
    return tuple(
        cell if isinstance(cell, list) else next(csv.reader([cell], skipinitialspace=True))
    )
