"""The content of the report of itemsets or of rules, which `assets/patterns/model.js` decodes."""

import numpy as np

from tilework.presentation.patterns import MEASURE_COLORS, PatternTable
from tilework.presentation.report.html import Page, encode_labels, encode_lists

_SHORT_LABEL_LENGTH = 28
_EXACT_MEASURES = "count", "row_count", "p_value"  # These exceed the range of float32.


def build_pattern_page(patterns: PatternTable, is_sorted: bool) -> Page:
    """It has only the labels of the items that some pattern has."""
    items = np.unique(np.concatenate([side.indices for side in patterns.sides.values()]))
    arrays = [
        array
        for side in patterns.sides.values()
        for array in encode_lists(side[:, items].sorted_indices())
    ]
    measures = patterns.measures
    rounded_names = [name for name in measures if name not in _EXACT_MEASURES]
    arrays += [measures[name].astype(np.float32).view(np.int32) for name in rounded_names]
    metadata = {
        "sideNames": list(patterns.sides),
        "measureNames": list(measures),
        "exactMeasures": {x: measures[x].tolist() for x in _EXACT_MEASURES if x in measures},
        "itemLabels": encode_labels(
            [patterns.item_labels[i] for i in items.tolist()], _SHORT_LABEL_LENGTH
        ),
        "itemCount": len(items),
        "isSorted": is_sorted,
        "measureColors": MEASURE_COLORS,
    }
    fields = {"subtitle": patterns.headline, "are_rules": len(patterns.sides) == 2}
    return Page("patterns", patterns.nouns, fields, metadata, arrays)
