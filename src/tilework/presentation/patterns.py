"""Itemsets or rules as plain data, for their figures and their report."""

from collections.abc import Mapping
from typing import NamedTuple

from tilework.core.arrays import Array, Matrix
from tilework.core.transactions import Labels
from tilework.presentation.nouns import Nouns

# For lift or length, from low to high. They are five stops of Matplotlib's plasma, reversed.
MEASURE_COLORS = "#FDC328", "#F1844B", "#CC4778", "#8405A7", "#0D0887"


class PatternTable(NamedTuple):
    sides: Mapping[str, Matrix]  # Patterns × items: the itemsets, or antecedents and consequents.
    measures: Mapping[str, Array]
    item_labels: Labels
    nouns: Nouns
    headline: str
