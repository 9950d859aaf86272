"""Row attributes as colored strips, for the figure and the report."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from tilework.core.arrays import Array
from tilework.core.errors import InputError, Parameter
from tilework.core.text import format_label_list

if TYPE_CHECKING:
    from tilework.analysis.attributes.conditions import Attribute
    from tilework.analysis.attributes.explanation import TileExplanations

# Paler than the tiles' colors. They are Paul Tol's light scheme, and ColorBrewer's Set3 and Blues.
_CATEGORY_COLORS = (
    *("#77AADD", "#EE8866", "#44BB99", "#EEDD88", "#BC80BD", "#99DDFF"),
    *("#AAAA00", "#FFAABB", "#5A6574", "#BBCC33", "#A6761D", "#BEBADA"),
)
_SEQUENTIAL_COLORS = "#C6DBEF", "#6BAED6", "#2171B5", "#08306B"
_OTHER_COLOR = "#DDDDDD"
_MAX_DEFAULT_COUNT, _MAX_COUNT = 4, 8


class Strip(NamedTuple):
    name: str
    texts: list[str]  # For each class of values.
    colors: list[str]
    codes: Array  # For each row, its class, or -1 if it has no value.

    @classmethod
    def from_attribute(cls, attribute: "Attribute") -> Self:
        """Many numbers are cut into quartiles. Of many categories, the rarest become one class."""
        texts, codes = attribute.texts, attribute.codes
        counts = np.bincount(codes[codes >= 0], minlength=len(texts))
        used, classes = np.flatnonzero(counts), np.full(len(texts) + 1, -1)
        if attribute.is_numeric and len(used) > len(_CATEGORY_COLORS):
            midpoints = (np.cumsum(counts) - counts / 2)[used] / counts.sum()
            quartiles, classes[used] = np.unique((4 * midpoints).astype(int), return_inverse=True)
            members = (used[classes[used] == index] for index in range(len(quartiles)))
            names = [" to ".join(dict.fromkeys([texts[m[0]], texts[m[-1]]])) for m in members]
            return cls(
                attribute.name, names, [_SEQUENTIAL_COLORS[q] for q in quartiles], classes[codes]
            )
        kept = np.sort(used[np.argsort(-counts[used], kind="stable")[: len(_CATEGORY_COLORS)]])
        classes[used], classes[kept] = len(kept), np.arange(len(kept))
        names, colors = [texts[value] for value in kept], list(_CATEGORY_COLORS[: len(kept)])
        if other_count := len(used) - len(kept):
            names, colors = [*names, f"{other_count:,} more"], [*colors, _OTHER_COLOR]
        return cls(attribute.name, names, colors, classes[codes])


def build_strips(
    explanations: "TileExplanations | None", names: Sequence[str] | str | None
) -> list[Strip]:
    """By default, the attributes in the tiles' conditions, and then those with few values."""
    names = [names] if isinstance(names, str) else names
    if explanations is None:
        if names:
            raise InputError(Parameter("strips", names), " needs ", Parameter("attributes"))
        return []
    from tilework.io.labels import fold_name

    attributes = explanations.attributes.attributes
    if names is None:
        used_names = (term.name for terms in explanations.conditions for term in terms or ())
        low_cardinality_names = (
            x.name for x in attributes.values() if 1 < len(x.texts) <= len(_CATEGORY_COLORS)
        )
        names = list(dict.fromkeys([*used_names, *low_cardinality_names]))[:_MAX_DEFAULT_COUNT]
    if len(names) > _MAX_COUNT or any(fold_name(name) not in attributes for name in names):
        listed = format_label_list([attribute.name for attribute in attributes.values()], 400)
        raise InputError(
            Parameter("strips", names), f" takes up to {_MAX_COUNT} of these attributes: {listed}"
        )
    return [Strip.from_attribute(attributes[fold_name(name)]) for name in names]
