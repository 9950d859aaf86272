"""Tiles and sets of cells as canonical JSON.

As a Python object an index takes 40 bytes, so long lists pass through msgspec in chunks.
"""

from array import array
from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np

from tilework.core.arrays import Array, Matrix
from tilework.core.coordinates import build_from_coordinates
from tilework.core.structures.ragged_array import RaggedArray
from tilework.tiling.model.tiles import Tiles

_CHUNK_SIZE = 1 << 16  # Indices when encoding, bytes when decoding.


class _IndexLists(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    """A tile or a set of cells. The two lists are views of the JSON text."""

    rows: msgspec.Raw
    items: msgspec.Raw


_encode = msgspec.json.Encoder().encode
_decode_list = msgspec.json.Decoder(list[int]).decode


def encode_cells(matrix: Matrix) -> bytes:
    """The coordinates of the nonzeros, as two lists of equal length."""
    row_ends = matrix.indptr[1:]
    row_chunks = (
        row_ends.searchsorted(np.arange(chunk.start, chunk.stop, dtype=row_ends.dtype), "right")
        for chunk in _iter_chunks(range(matrix.nnz))
    )
    output = BytesIO()
    _write_chunked_object(output, row_chunks, _iter_chunks(matrix.indices))
    return output.getvalue()


def decode_cells(text: bytes, shape: tuple[int, int]) -> Matrix:
    cells = msgspec.json.decode(text, type=_IndexLists)
    rows, _ = _decode_lists([cells.rows], shape[0])
    items, _ = _decode_lists([cells.items], shape[1])
    return build_from_coordinates(rows, items, shape)


def encode_tiles(rows_by_tile: Matrix, items_by_tile: Matrix) -> bytes:
    """A list with an object for each tile."""
    output, separator = BytesIO(), b""
    output.write(b"[")
    for rows, items in zip(_iter_lists(rows_by_tile), _iter_lists(items_by_tile), strict=True):
        output.write(separator)
        if len(rows) + len(items) <= _CHUNK_SIZE:
            output.write(_encode({"items": items.tolist(), "rows": rows.tolist()}))
        else:
            _write_chunked_object(output, _iter_chunks(rows), _iter_chunks(items))
        separator = b","
    output.write(b"]")
    return output.getvalue()


def decode_tiles(text: bytes, shape: tuple[int, int]) -> Tiles:
    tiles = msgspec.json.decode(text, type=list[_IndexLists])
    rows = _decode_lists((tile.rows for tile in tiles), shape[0])
    items = _decode_lists((tile.items for tile in tiles), shape[1])
    del tiles, text
    return Tiles(_build_sorted_lists(*rows, shape[0]), _build_sorted_lists(*items, shape[1]))


def _iter_lists(matrix: Matrix) -> Iterator[memoryview]:
    """The column indices of each row. A memoryview slices faster, but requires aligned data."""
    indices, offsets = (
        np.require(x, requirements="A").data for x in (matrix.indices, matrix.indptr)
    )
    return (indices[start:end] for start, end in pairwise(offsets))


def _iter_chunks(values: Any) -> Iterator[Any]:
    return (values[start : start + _CHUNK_SIZE] for start in range(0, len(values), _CHUNK_SIZE))


def _write_chunked_object(
    output: BytesIO,
    row_chunks: Iterable[Array | memoryview],
    item_chunks: Iterable[Array | memoryview],
) -> None:
    """Write a tile or a set of cells, with only one chunk at a time as Python objects."""
    for prefix, chunks in (b'{"items":[', item_chunks), (b'],"rows":[', row_chunks):
        output.write(prefix)
        for index, chunk in enumerate(chunks):
            output.writelines([b"," if index else b"", _encode(chunk.tolist())[1:-1]])
    output.write(b"]}")


def _decode_lists(texts: Iterable[msgspec.Raw], size: int) -> tuple[Array, Array]:
    """The lists' concatenated indices, and their offsets. Every index is in `range(size)`.

    Kernels do not check bounds, so every index from a file must pass through here.
    """
    error = ValueError(f"an index is not an integer from 0 to {size - 1:,}")
    buffer, offsets = array("I"), array("q", [0])
    try:
        for text in texts:
            if len(text) <= _CHUNK_SIZE:
                buffer.fromlist(_decode_list(text))
            else:
                for chunk in _split_list(bytes(text)):
                    buffer.fromlist(_decode_list(chunk))
            offsets.append(len(buffer))
    except (msgspec.DecodeError, OverflowError):
        raise error from None
    indices = np.asarray(buffer)
    if len(indices) and indices.max() >= size:
        raise error
    return indices.view(np.int32), np.asarray(offsets)


def _split_list(text: bytes) -> Iterator[bytes]:
    """Split a flat JSON list at commas into shorter lists. Any other value fails to decode."""
    start, prefix = 0, b""
    while (comma := text.find(b",", start + _CHUNK_SIZE)) >= 0:
        yield prefix + text[start:comma] + b"]"
        start, prefix = comma + 1, b"["
    yield prefix + text[start:]


def _build_sorted_lists(indices: Array, offsets: Array, size: int) -> RaggedArray:
    """One side of the tiles, sorted and without duplicates, as kernels require."""
    lengths = np.diff(offsets)
    tile_indices = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
    matrix = build_from_coordinates(tile_indices, indices, (len(lengths), size))
    return RaggedArray.from_matrix(matrix)
