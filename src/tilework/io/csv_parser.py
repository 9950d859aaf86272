"""Python's CSV parser, without its limit on the length of a cell."""

import importlib.util
from collections.abc import Iterable
from functools import cache
from typing import Any

_MAX_CELL_LENGTH = 2**31 - 1


def create_csv_reader(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    """As `csv.reader`."""
    return _load_module().reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def parse_csv_record(text: str, separator: str) -> list[str]:
    return [cell for record in create_csv_reader(text.splitlines(), separator) for cell in record]


def has_regular_quotes(lines: Iterable[str], separator: str) -> bool:
    """Whether every quoted cell is closed, directly before a separator or a line break."""
    try:
        list(create_csv_reader(lines, separator, strict=True))
    except get_csv_error_type():
        return False
    return True


def get_csv_error_type() -> type[Exception]:
    """The `csv.Error` of the readers that `create_csv_reader` returns."""
    error_type: type[Exception] = _load_module().Error
    return error_type


@cache
def _load_module() -> Any:
    """`csv.field_size_limit` is process-wide, but a new module instance has its own limit."""
    spec: Any = importlib.util.find_spec("_csv")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(_MAX_CELL_LENGTH)
    return module
