"""Tiles' names and conditions in a printout."""

from typing import TYPE_CHECKING

from tilework.core.arrays import Array
from tilework.core.printing import TextTable
from tilework.core.text import (
    format_item_list,
    format_label_list,
    format_p_value,
    format_percent,
    get_line_width,
)
from tilework.core.transactions import Labels
from tilework.tiling.model.measured_tiling import MeasuredTiling

if TYPE_CHECKING:
    from tilework.analysis.attributes.explanation import TileExplanations

# In characters.
_MIN_ITEM_LIST_WIDTH = 50
_NAME_WIDTH, _CONDITION_WIDTH = 44, 120


def format_tile_name(tiling: MeasuredTiling, tile: int) -> str:
    return format_label_list([tiling.names.texts[tile]], _NAME_WIDTH)


def format_tile_items(labels: Labels) -> str:
    """A wider terminal shows more of them."""
    return format_item_list(labels, max(_MIN_ITEM_LIST_WIDTH, get_line_width() // 2))


def format_condition_table(explanations: "TileExplanations", tiles: Array) -> TextTable:
    texts = explanations.list_texts()
    records = [
        (
            str(tile),
            format_percent(explanations.precision[tile], 1),
            format_percent(explanations.recall[tile], 1),
            format_p_value(explanations.p_values[tile]),
            format_label_list([texts[tile]], _CONDITION_WIDTH),
        )
        if texts[tile]
        else (str(tile), "", "", "", "no condition describes its rows")
        for tile in tiles
    ]
    return TextTable(("tile", "precision", "recall", "p_value", "condition"), records)
