"""Spell cell values as text, and dictionary-encode them."""

from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from python_calamine import CellError

from tilework.io.readers.workbook.scan import InvalidValue

Codes = NDArray[np.int32]


class DictionaryEncoder(dict[Any, int]):
    """Maps a cell value to its index in `texts`. Code 0 is an empty cell."""

    def __init__(self) -> None:
        super().__init__({None: 0, "": 0})
        self.texts = [""]
        self.invalid_causes: dict[int, str] = {}
        self.time_codes: set[int] = set()

    def __missing__(self, value: Any) -> int:
        code = self[value] = len(self.texts)
        if isinstance(value, InvalidValue):
            self.invalid_causes[code], value = value.cause, value.text
        elif isinstance(value, time):
            self.time_codes.add(code)
        self.texts.append(value if isinstance(value, str) else format_value(value))
        return code

    def encode_rows(self, rows: Iterable[list[Any]], height: int, width: int) -> Codes:
        values = chain.from_iterable(map(_make_keys, rows))
        codes = np.fromiter(map(self.__getitem__, values), np.int32, height * width)
        return codes.reshape(height, width)

    def decode_columns(self, codes: Codes) -> list[pa.Array]:
        """One string array for each column. Built from buffers, as `pa.array` imports pandas."""
        encoded = [text.encode() for text in self.texts]
        offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
        validity = np.packbits(np.arange(len(encoded)) > 0, bitorder="little")
        buffers = list(map(pa.py_buffer, (validity, offsets, b"".join(encoded))))
        dictionary = pa.Array.from_buffers(pa.large_string(), len(encoded), buffers)
        dictionary = dictionary.cast(pa.string())
        return [
            dictionary.take(pa.Array.from_buffers(pa.int32(), len(codes), [None, buffer]))
            for buffer in map(pa.py_buffer, map(np.ascontiguousarray, codes.T))
        ]


_AMBIGUOUS_TYPES = frozenset({bool, CellError})


def _make_keys(row: list[Any]) -> list[Any]:
    """Replace booleans, which equal 0 and 1 as dictionary keys, and errors."""
    if _AMBIGUOUS_TYPES.isdisjoint(map(type, row)):
        return row
    return [
        InvalidValue(value.value, f"the error {value.value}")
        if isinstance(value, CellError)
        else ("true" if value is True else "false" if value is False else value)
        for value in row
    ]


def format_value(value: float | date | time | timedelta) -> str:
    """The text of a number, date, time of day or duration.

    >>> format_value(4.0), format_value(0.1 + 0.2), format_value(1e-10)
    ('4', '0.3', '0.0000000001')
    >>> format_value(date(2024, 1, 31)), format_value(timedelta(hours=30))
    ('2024-01-31 00:00:00', '30:00:00')
    """
    if isinstance(value, datetime):
        return value.isoformat(" ", "milliseconds" if value.microsecond else "seconds")
    if isinstance(value, (int, float)):
        is_integer = value % 1 == 0
        if is_integer and abs(value) <= 2**53:
            return str(int(value))
        # Spreadsheets show 15 significant digits; further ones are rounding noise.
        text = repr(value) if is_integer else f"{value:.15g}"
        return format(Decimal(text), "f").removesuffix(".0")
    if isinstance(value, date):
        return f"{value.isoformat()} 00:00:00"
    if isinstance(value, time):
        return value.isoformat("milliseconds" if value.microsecond else "seconds")
    hours, remainder = divmod(abs(value), timedelta(hours=1))
    sign = "-" if value < timedelta() else ""
    return f"{sign}{hours:02}{format_value((datetime.min + remainder).time())[2:]}"
