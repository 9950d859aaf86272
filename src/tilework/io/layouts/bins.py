"""Cut a numeric column of categories into labeled intervals."""

from bisect import bisect_right
from collections.abc import Hashable
from decimal import ROUND_FLOOR, Context, Decimal
from itertools import compress, pairwise
from typing import Any

import numpy as np

from tilework.core.arrays import Array
from tilework.core.errors import InputError, Parameter, Suggestion
from tilework.core.text import format_label_list
from tilework.io.columns import Cells
from tilework.io.labels import fold_name, format_value
from tilework.io.options import Bins, ReadOptions
from tilework.io.values import is_missing_mark, parse_numbers

_MAX_UNBINNED_VALUE_COUNT = 20  # More distinct numbers are a measurement, not categories.
_SAMPLE_SIZE, _MIN_NUMBERS_PER_WORD = 100, 10  # Both count distinct values.
Edges = tuple[float, ...]


def choose_edges(
    columns: dict[Hashable, Cells], options: ReadOptions, source: str
) -> dict[Hashable, Edges]:
    """For each column to cut, the numbers at which a new bin starts."""
    if options.bins is False:
        return {}
    requests = _match_requests(columns, options.bins, source)
    edges: dict[Hashable, Any] = {}
    unbinned_names = []
    for name, cells in columns.items():
        request, numbers = requests.get(name, options.bins), _list_numbers(cells)
        if numbers is None and name in requests:
            raise InputError(
                Parameter("bins", options.bins), f" names {name!r}, which has text in {source}"
            )
        value_count = 0 if numbers is None else len(np.unique(numbers))
        if name in requests and isinstance(request, tuple):
            edges[name] = request
        elif isinstance(request, int) and value_count > request > 0:
            cuts = np.quantile(numbers, np.arange(1, request) / request, method="higher")
            cuts = cuts[cuts > numbers.min()]
            cuts = np.unique(cuts if len(cuts) else np.unique(numbers)[1:2])
            edges[name] = tuple(_round_edge(cut, numbers) for cut in cuts.tolist())
        elif (
            request is not False
            and not isinstance(request, int)
            and value_count > _MAX_UNBINNED_VALUE_COUNT
        ):
            unbinned_names.append(name)
    if unbinned_names:
        raise InputError(
            f"{source} has numeric columns with over {_MAX_UNBINNED_VALUE_COUNT} values, each "
            f"of which would be an item: {format_label_list(unbinned_names)}; pass ",
            Suggestion("bins", 4),
            " to cut them at quantiles, or ",
            Suggestion("bins", False),
            " to keep each value",
        )
    return edges


def cut_column(cells: Cells, edges: Edges) -> Cells:
    """With intervals as labels, in ascending order. A word such as NA stays a value of its own."""
    bounds = list(map(format_value, edges))
    inner = (f"{low} to under {high}" for low, high in pairwise(bounds))
    intervals = [f"under {bounds[0]}", *inner, f"{bounds[-1]} or more"]
    cells = cells.drop_empty_cells()
    pairs = zip(cells.labels, parse_numbers(cells.labels), strict=True)
    cells = cells.replace_labels(
        [label if np.isnan(x) else intervals[bisect_right(edges, x)] for label, x in pairs]
    )
    ranks = {label: rank for rank, label in enumerate(intervals)}
    return cells.reorder_labels(
        np.argsort([ranks.get(label, len(ranks)) for label in cells.labels], kind="stable")
    )


def _match_requests(
    columns: dict[Hashable, Cells], bins: Bins, source: str
) -> dict[Hashable, int | Edges]:
    names = {fold_name(name): name for name in columns}
    pairs = bins if isinstance(bins, tuple) else ()
    if absent := [key for key, _ in pairs if fold_name(key) not in names]:
        raise InputError(
            Parameter("bins", bins),
            f" names {absent[0]!r}, but {source} has the columns "
            f"{format_label_list(list(columns), 400)}",
        )
    return {names[fold_name(key)]: request for key, request in pairs}


def _list_numbers(cells: Cells) -> Any:
    """The cells' numbers, or `None` if over a few values are words, as "<20" is."""
    if cells.is_multivalued:
        return None
    cells = cells.drop_empty_cells()
    # The first values identify most text columns.
    for labels in cells.labels[:_SAMPLE_SIZE], cells.labels:
        numbers = parse_numbers(labels)
        word_count = sum(not is_missing_mark(x) for x in compress(labels, np.isnan(numbers)))
        if _MIN_NUMBERS_PER_WORD * word_count > len(labels) - word_count:
            return None
    return numbers[cells.codes][~np.isnan(numbers[cells.codes])]


def _round_edge(edge: float, numbers: Array) -> float:
    """The number with the fewest digits that cuts `numbers` as `edge` does."""
    below, exact = numbers[numbers < edge].max(), Decimal(repr(edge))
    rounded = (float(Context(digits, ROUND_FLOOR).plus(exact)) for digits in range(1, 18))
    return next((each for each in rounded if each > below), edge)
