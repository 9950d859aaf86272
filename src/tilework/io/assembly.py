"""The last step of reading: from parsed cells to `Transactions`."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tilework.core.arrays import Array, Matrix, invert_permutation
from tilework.core.coordinates import build_from_coordinates
from tilework.core.errors import Message, Suggestion, logger
from tilework.core.text import format_count, format_label, format_label_list
from tilework.core.transactions import Labels, ReadMetadata, Transactions, validate_size
from tilework.io.columns import Cells
from tilework.io.columns.lookup import take_in_chunks
from tilework.io.labels import argsort_naturally
from tilework.io.options import Bins, ReadOptions

_TEXT_TYPES = str, tuple


class ParsedInput(NamedTuple):
    """The rows and items that a layout finds in the input.

    Attributes:
        layout: Its name, as it reads after "Read the file as".
        nonzeros: A record for each row, whose labels are its items.
        row_labels: `None` if the rows have no names.
        details: Further phrases of the description.
        has_item_order: Whether the labels are in an order to keep, such as that of the columns.
        item_names: The name to show for each item that is a code.
        unknown: Like `nonzeros`, the cells that were not observed.
        bin_edges: Each numeric column that was cut, with its edges.
        column_names: As in `ReadMetadata`.
    """

    layout: str
    nonzeros: Cells
    row_labels: Labels | None = None
    details: tuple[str, ...] = ()
    has_item_order: bool = False
    item_names: Mapping[Any, Any] | None = None
    unknown: Cells | None = None
    bin_edges: Bins = None
    column_names: tuple[str, str] = "", ""

    def prepend_details(self, *details: str) -> "ParsedInput":
        return self._replace(details=(*filter(None, details), *self.details))


def build_transactions(
    parsed: ParsedInput, options: ReadOptions, file_format: str = ""
) -> Transactions:
    """`file_format` describes a file, as in "separated by commas". Objects have none."""
    nonzeros, unknown = _share_labels(parsed.nonzeros.drop_empty_cells(), parsed.unknown)
    if spellings := _resolve_letter_case(nonzeros, options.ignore_case):
        merged = [spellings.get(label, label) for label in nonzeros.labels]
        nonzeros, unknown = (
            nonzeros.replace_labels(merged),
            unknown and unknown.replace_labels(merged),
        )
    codes = list(nonzeros.labels)
    labels = codes if parsed.item_names is None else build_display_names(codes, parsed.item_names)
    validate_size(nonzeros.record_count, len(labels), len(nonzeros.codes))
    ranks = None
    if not parsed.has_item_order:
        order = argsort_naturally(labels)
        ranks = invert_permutation(np.array(order, np.int64)).astype(np.int32)
        labels, codes = [labels[index] for index in order], [codes[index] for index in order]
    matrix = _build_matrix(nonzeros, ranks)
    description = ", ".join([f"{parsed.layout} {file_format}", *parsed.details])
    if options.bins:  # Other data must be cut at the same numbers, not at its own quantiles.
        options = replace(options, bins=parsed.bin_edges or False)
    reading = ReadMetadata(description, options.to_arguments()) if file_format else ReadMetadata()
    if parsed.bin_edges and not file_format:
        reading = ReadMetadata(options={"bins": parsed.bin_edges})
    reading = replace(reading, column_names=parsed.column_names)
    data = Transactions.from_validated(matrix, parsed.row_labels, labels, reading, codes)
    return data if unknown is None else data.with_unknown(_build_matrix(unknown, ranks))


def _share_labels(nonzeros: Cells, unknown: Cells | None) -> tuple[Cells, Cells | None]:
    """Encode both with one list of labels. Items that have only unknown cells are appended."""
    if unknown is None:
        return nonzeros, None
    unknown = unknown.drop_empty_cells()
    shifted = replace(unknown, codes=unknown.codes + len(nonzeros.labels))
    unknown = shifted.replace_labels([*nonzeros.labels, *unknown.labels])
    return replace(nonzeros, labels=unknown.labels), unknown


def _build_matrix(cells: Cells, ranks: Array | None) -> Matrix:
    """`ranks` gives each label's column, if the labels are to be reordered."""
    columns = cells.codes if ranks is None else take_in_chunks(ranks, cells.codes)
    shape = cells.record_count, len(cells.labels)
    return build_from_coordinates(cells.get_record_indices(), columns, shape)


def build_display_names(codes: list[Any], item_names: Mapping[Any, Any]) -> list[Any]:
    """Each item's name, followed by its code if another item has that name or that code."""
    names = [item_names.get(code) or code for code in codes]
    use_counts = Counter(names)
    use_counts.update(code for code, name in zip(codes, names, strict=True) if code != name)
    while clashes := [i for i, n in enumerate(names) if use_counts[n] > 1 and n != codes[i]]:
        for index in clashes:
            names[index] = f"{names[index]} ({format_label(codes[index])})"
        use_counts = Counter(names)
    return names


def _resolve_letter_case(nonzeros: Cells, ignore_case: bool) -> dict[Any, Any]:
    """Map items that differ only in letter case to their commonest spelling, or report them."""
    labels: list[Any] = [label for label in nonzeros.labels if isinstance(label, _TEXT_TYPES)]
    keys = list(map(str.casefold if set(map(type, labels)) == {str} else _fold_case, labels))
    if len(set(keys)) == len(keys):
        return {}
    spellings = defaultdict(list)
    for label, key in zip(labels, keys, strict=True):
        spellings[key].append(label)
    groups = [sorted(group, key=format_label) for group in spellings.values() if len(group) > 1]
    if not ignore_case:
        examples = sorted("/".join(map(format_label, group)) for group in groups)
        logger.warning(
            Message(
                f"Kept {format_count(sum(map(len, groups)), 'item')} apart that differ only in "
                f"letter case: {format_label_list(examples, 200)}. ",
                Suggestion("ignore_case", True),
                " joins them.",
            )
        )
        return {}
    counts = np.bincount(nonzeros.codes, minlength=len(nonzeros.labels)).tolist()
    label_counts = dict(zip(nonzeros.labels, counts, strict=True))
    return {x: max(group, key=label_counts.__getitem__) for group in groups for x in group}


def _fold_case(label: Any) -> Any:
    if isinstance(label, str):
        return label.casefold()
    return tuple(map(_fold_case, label)) if isinstance(label, tuple) else label
