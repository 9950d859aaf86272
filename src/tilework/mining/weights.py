"""Row weights: matched by label if they have labels, and otherwise by position."""

import sys
from collections import Counter
from collections.abc import Hashable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from tilework.core.arrays import Array
from tilework.core.errors import InputError, Message, Parameter, logger
from tilework.core.text import format_count, format_label_list
from tilework.core.transactions import Labels, Transactions
from tilework.io.labels import normalize_text_label

WeightsLike: TypeAlias = ArrayLike | Mapping[Any, float]  # A Series is an `ArrayLike`.

MAX_TOTAL_WEIGHT = 10**15  # Below 2**53, so counts are exact as float64.
_LABEL_LIST_WIDTH = 40  # Characters for each list of labels in a message.
_POSITIONAL_ADVICE = "to match by position, give the weights without labels, as a list or an array"


def validate_weights(weights: WeightsLike | None, data: Transactions) -> Array | None:
    """A copy of the weights as int64, in the order of the rows of `data`."""
    if weights is None:
        return None
    parameter = Parameter("weights", weights)
    pandas = sys.modules.get("pandas")  # If pandas is not loaded, `weights` cannot be a Series.
    if isinstance(weights, Mapping):
        weights = _align_weights(
            parameter, list(weights), list(weights.values()), data.row_labels, False
        )
    elif pandas is not None and isinstance(weights, pandas.Series):
        index = weights.index
        has_default_index = index.name is None and index.equals(pandas.RangeIndex(len(index)))
        weights = _align_weights(
            parameter, index.tolist(), weights.tolist(), data.row_labels, has_default_index
        )
    requirement = f" must be {len(data):,} integers of 0 or more, one for each row"
    try:
        values = np.asarray(weights, np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InputError(parameter, requirement) from None
    if values.shape != (len(data),):
        detail = f"there are {len(values):,}" if values.ndim == 1 else "give them as a flat list"
        raise InputError(parameter, f"{requirement}; {detail}")
    if len(invalid_rows := np.flatnonzero(~(values >= 0) | (values != np.floor(values)))):
        row = int(invalid_rows[0])
        detail = f"row {data.row_labels[row]!r} has {values[row]:g}"
        raise InputError(parameter, f"{requirement}; {detail}")
    if values.max(initial=0) > MAX_TOTAL_WEIGHT or values.sum() > MAX_TOTAL_WEIGHT:
        raise InputError(parameter, f" add up to more than {MAX_TOTAL_WEIGHT:,}; scale them down")
    return values.astype(np.int64)


def _align_weights(
    parameter: Parameter,
    labels: list[Hashable],
    values: list[Any],
    row_labels: Labels,
    has_default_index: bool,
) -> list[Any]:
    """Reorder `values`, which have `labels`, to match `row_labels`."""
    if labels == list(row_labels):  # As in pandas, identical labels align even if some repeat.
        return values
    for source, source_labels in (Message(parameter), labels), (Message("the data"), row_labels):
        if repeated := [label for label, count in Counter(source_labels).items() if count > 1]:
            raise InputError(
                parameter,
                " cannot be matched by label, since ",
                source,
                f" repeats the row labels {_format_labels(repeated)}; make the labels unique, or "
                f"{_POSITIONAL_ADVICE}",
            )
    indices = _find_label_indices(labels, row_labels)
    if missing := [row for row, index in zip(row_labels, indices, strict=True) if index < 0]:
        raise InputError(
            parameter,
            " is matched by row label, and has no value for "
            f"{format_count(len(missing), 'row')}: {_format_labels(missing)}. Its labels are "
            f"{_format_labels(labels)}. Add the missing labels, or {_POSITIONAL_ADVICE}",
        )
    if unused := [labels[index] for index in sorted(set(range(len(labels))).difference(indices))]:
        detail = f"{format_count(len(unused), 'label')} that no row has: {_format_labels(unused)}"
        # Positions in a longer table, such as a table of pairs, equal row labels only by accident.
        if has_default_index or isinstance(row_labels, range):
            raise InputError(parameter, f" has {detail}; give exactly one weight for each row")
        # Not an error, since a filter may have dropped those rows.
        logger.warning(Message("Ignored the ", parameter, f" of {detail}."))
    return [values[index] for index in indices]


def _find_label_indices(labels: list[Hashable], row_labels: Labels) -> list[int]:
    """Each row's index in `labels`, or -1. A file's labels are text, so 7 also matches "7"."""
    index_by_label = {label: index for index, label in enumerate(labels)}
    indices = [index_by_label.get(label, -1) for label in row_labels]
    if -1 not in indices:
        return indices
    # Only labels without an exact match are compared as text, and each is used at most once.
    unmatched = sorted(set(range(len(labels))).difference(indices))
    texts = [_normalize_label(labels[index]) for index in unmatched]
    text_counts = Counter(texts)
    index_by_text = {
        text: index for text, index in zip(texts, unmatched, strict=True) if text_counts[text] == 1
    }
    return [
        index_by_text.pop(_normalize_label(label), -1) if index < 0 else index
        for label, index in zip(row_labels, indices, strict=True)
    ]


def _normalize_label(label: Hashable) -> str | None:
    if isinstance(label, tuple):
        label = tuple(normalize_text_label(part) or "" for part in label)
    return normalize_text_label(label)


def _format_labels(labels: Labels) -> str:
    return format_label_list(list(map(repr, labels)), _LABEL_LIST_WIDTH) or "none"
