"""Each tile's unique name, and the defaults that are made from its items."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import count, pairwise
from numbers import Integral
from typing import NamedTuple, Self

import numpy as np

from tilework.core.abbreviation import abbreviate_labels
from tilework.core.arrays import Matrix
from tilework.core.errors import InputError
from tilework.core.text import format_label_list
from tilework.core.transactions import Labels, Transactions, rank_used_labels
from tilework.io.labels import fold_name, format_value, normalize_text_label

_MAX_NAMED_ITEMS = 2
_MAX_DEFAULT_LENGTH = 32  # In characters.


class TileNames(NamedTuple):
    """No two differ only in letter case or spacing, which a spreadsheet's lookups ignore."""

    texts: tuple[str, ...]
    is_default: tuple[bool, ...]  # Whether it was generated, so that attributes may replace it.
    retired: tuple[str, ...] = ()  # Of the tiles of earlier summaries. No default is one of these.

    @classmethod
    def from_given(
        cls, given: Sequence[str | None], defaults: Sequence[str], retired: Iterable[str] = ()
    ) -> Self:
        """A tile with no `given` name gets its default, numbered if that is taken or `retired`."""
        taken: set[str] = set()
        for name in filter(None, given):
            if fold_name(name) in taken:
                raise InputError(f"two tiles have the name {name!r}; each needs its own")
            taken.add(fold_name(name))
        retired = tuple(name for name in retired if fold_name(name) not in taken)
        taken.update(map(fold_name, retired))
        counters: dict[str, count[int]] = {}

        def make_unique(stem: str) -> str:
            name = stem
            while (key := fold_name(name)) in taken:
                name = f"{stem} ({next(counters.setdefault(stem, count(2)))})"
            taken.add(key)
            return name

        texts = (name or make_unique(stem) for name, stem in zip(given, defaults, strict=True))
        return cls(tuple(texts), tuple(name is None for name in given), retired)

    def get_given(self) -> list[str | None]:
        pairs = zip(self.texts, self.is_default, strict=True)
        return [None if is_default else text for text, is_default in pairs]

    def rename(self, names: Mapping[Hashable, Hashable]) -> Self:
        """Each key is a tile's index, or its name in any letter case."""
        indices = {fold_name(text): tile for tile, text in enumerate(self.texts)}
        texts, is_default = list(self.texts), list(self.is_default)
        for key, name in names.items():
            tile = int(key) if isinstance(key, Integral) else indices.get(fold_name(key), -1)
            if not 0 <= tile < len(texts):
                raise InputError(
                    f"there is no tile {key!r} among {len(texts):,}: "
                    f"{format_label_list(self.texts)}"
                )
            texts[tile], is_default[tile] = validate_name(name), False
        return self.from_given(texts, texts, self.retired)._replace(is_default=tuple(is_default))


def validate_name(name: Hashable) -> str:
    """The name as text, in the form in which a file gives it back."""
    if not (text := normalize_text_label(name)):
        raise InputError(f"a tile's name must not be empty, as {name!r} is")
    return text


def rank_items_by_rarity(item_matrix: Matrix, data: Transactions) -> Matrix:
    """Each tile's indices by ascending item count, then label. A rare item is characteristic."""
    counts = np.bincount(data.matrix.indices, minlength=data.shape[1])[item_matrix.indices]
    label_ranks = rank_used_labels(data.item_labels, item_matrix.indices)
    tiles = np.repeat(np.arange(item_matrix.shape[0]), np.diff(item_matrix.indptr))
    indices = item_matrix.indices[np.lexsort((label_ranks, counts, tiles))]
    return Matrix((item_matrix.data, indices, item_matrix.indptr), item_matrix.shape)


def build_default_names(ranked_items: Matrix, labels: Labels) -> list[str]:
    """Each tile's first items, as far as they fit."""
    offsets, indices = ranked_items.indptr.tolist(), ranked_items.indices
    names = []
    for start, end in pairwise(offsets):
        leading = indices[start : min(end, start + _MAX_NAMED_ITEMS)].tolist()
        texts = [format_value(labels[item]) for item in leading]
        name = " + ".join(texts)
        names.append(name if len(name) <= _MAX_DEFAULT_LENGTH else texts[0])
    return [
        normalize_text_label(name) or "tile"
        for name in abbreviate_labels(names, _MAX_DEFAULT_LENGTH)
    ]
