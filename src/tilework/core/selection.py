"""Turn a selection of rows or items into indices."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from tilework.core.arrays import Array
from tilework.core.errors import InputError, Parameter
from tilework.core.text import format_label_list


def resolve_selection(
    selection: Any, name: str, labels: Sequence[Hashable], index: Mapping[Hashable, int] | None
) -> Array:
    """With an `index` of the labels, integers are labels too. Without one they are positions."""
    parameter, count = Parameter(name, selection), len(labels)
    if isinstance(selection, slice):
        if not all(
            isinstance(x, Integral | None)
            for x in (selection.start, selection.stop, selection.step)
        ):
            raise InputError(parameter, " must be a slice of positions; for labels, give a list")
        return np.arange(count)[selection]
    is_single = isinstance(selection, str | bytes) or not isinstance(selection, Iterable)
    is_single |= isinstance(selection, tuple) and selection in (index or labels)
    values = [selection] if is_single else getattr(selection, "tolist", lambda: list(selection))()
    values = list(selection.values()) if isinstance(selection, Mapping) else values
    if values and all(isinstance(value, bool | np.bool_) for value in values):
        return np.flatnonzero(_align_mask(selection, values, labels, parameter))
    are_integers = all(isinstance(value, Integral) for value in values)
    if are_integers and len(values) == count > 2 and set(values) <= {0, 1}:
        raise InputError(parameter, " may be a mask of 0 and 1; give a mask as Booleans")
    is_pandas_index = hasattr(selection, "get_indexer")
    if index is None and are_integers and not is_pandas_index:
        if outside := [value for value in values if not -count <= value < count]:
            raise InputError(
                parameter, f" has positions beyond the {count:,} rows: {format_label_list(outside)}"
            )
        return np.array(values, np.int64) % max(count, 1)
    indices = defaultdict(list)
    for label, position in index.items() if index else zip(labels, range(count), strict=True):
        indices[label].append(position)
    if absent := [x for x in values if not isinstance(x, Hashable) or x not in indices]:
        raise InputError(
            parameter,
            f" has labels that the data lacks: {format_label_list(list(map(repr, absent)))}",
        )
    return np.array([position for value in values for position in indices[value]], np.int64)


def _align_mask(
    selection: Any, values: list[bool], labels: Sequence[Hashable], parameter: Parameter
) -> list[bool]:
    keys = list(selection.keys()) if hasattr(selection, "keys") else None
    if keys is None or keys == list(labels):
        if len(values) != len(labels):
            raise InputError(
                parameter, f" is a mask of {len(values):,} values, not {len(labels):,}"
            )
        return values
    by_label = dict(zip(keys, values, strict=True))
    if len(by_label) < len(keys) or not by_label.keys() >= set(labels):
        raise InputError(
            parameter,
            " needs an index with each label once; to match by position, pass .to_numpy()",
        )
    return [by_label[label] for label in labels]
