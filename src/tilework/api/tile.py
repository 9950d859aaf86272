"""`Tile`: one element of a `Summary`."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from tilework.core.text import format_count, format_item_list
from tilework.tiling.model.metrics import compute_tile_cost


@dataclass(frozen=True, repr=False)
class Tile:
    """Rows × items.

    Attributes:
        rows: The rows' labels.
        items: The items' labels. In a discovered tile, the most characteristic come first.
        ones: How many of its cells are ones.
        added: How many of those lie in no earlier tile of the summary.
        evidence: See `Summary.evidence`.
        unknown: How many of its cells were not observed.
        name: See `Summary.tile_names`.
    """

    rows: tuple[Hashable, ...]
    items: tuple[Hashable, ...]
    ones: int
    added: int
    _get_null_comparison: Callable[[], tuple[float, float]] = field(compare=False)
    evidence: float | None = None
    unknown: int = 0
    name: str = field(default="", compare=False)

    @property
    def expected(self) -> float:
        """See `Summary.expected`."""
        return self._get_null_comparison()[0]

    @property
    def surprise(self) -> float:
        """See `Summary.surprise`."""
        return self._get_null_comparison()[1]

    @property
    def cost(self) -> int:
        return compute_tile_cost(len(self.rows), len(self.items))

    @property
    def density(self) -> float:
        """The fraction of its known cells that are ones."""
        return self.ones / max(len(self.rows) * len(self.items) - self.unknown, 1)

    def __repr__(self) -> str:
        shape = f"{format_count(len(self.rows), 'row')} × {format_count(len(self.items), 'item')}"
        return f"Tile({shape}: {format_item_list(self.items)})"
