"""Escape CSV cells that a spreadsheet would evaluate as formulas."""

import re

_FORMULA = re.compile(r"(?!-[0-9.]+\Z)[=+\-@\t\r]")  # A plain negative number is harmless.


def escape_formula(text: str) -> str:
    """Prefix `text` with an apostrophe if it starts like a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_formula(cell: str) -> str:
    """The inverse of `escape_formula`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell
