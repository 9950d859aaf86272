"""Matrix Market files, whose labels are the positions."""

import io
import re

from tilework.core.errors import InputError
from tilework.core.transactions import validate_size
from tilework.io.assembly import ParsedInput
from tilework.io.columns import Cells
from tilework.io.disk import Content
from tilework.io.layouts import parse_numeric_matrix
from tilework.io.options import ReadOptions

_BANNER = re.compile(rb"\s*%%MatrixMarket", re.IGNORECASE)


def matches_content(content: Content, options: ReadOptions) -> bool:
    return _BANNER.match(content) is not None


def parse_content(content: bytes, source: str, options: ReadOptions) -> ParsedInput:
    from scipy.io import mminfo, mmread

    options.require_layout("matrix", "a Matrix Market file")
    options.reject_options(["split", "missing"], "a Matrix Market file")
    content = content.strip() + b"\n"
    try:
        row_count, item_count, entry_count = mminfo(io.BytesIO(content))[:3]
        validate_size(row_count, item_count, entry_count)
        if entry_count > 2 * len(content):  # SciPy would allocate all of them first.
            raise ValueError(f"it declares {entry_count:,} entries, and has far fewer")
        matrix = mmread(io.BytesIO(content), spmatrix=False)
    except (ValueError, OverflowError) as error:
        raise InputError(f"cannot read the matrix in {source}: {error}") from None
    data, labels = parse_numeric_matrix(matrix, options, source), list(range(item_count))
    unknown = Cells.from_matrix(data.unknown_matrix, labels) if data.n_unknown else None
    nonzeros = Cells.from_matrix(data.matrix, labels)
    return ParsedInput("a matrix", nonzeros, has_item_order=True, unknown=unknown)
