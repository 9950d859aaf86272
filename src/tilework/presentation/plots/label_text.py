"""Prepare arbitrary labels for Matplotlib: font fallback, escaping and truncation."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from tilework.core.abbreviation import abbreviate_labels
from tilework.core.text import escape_unprintable
from tilework.core.transactions import Labels
from tilework.presentation.plots.figure import get_size

TEXT_COLOR = "#333333"
MEAN_CHARACTER_WIDTH = 0.55  # As a fraction of the font size.
_MIN_LABEL_LENGTH, _MAX_LABEL_LENGTH = 5, 44  # In characters.
_LABEL_PADDING = 26  # In points, for the ticks and the title of an axis.


def disable_markup(texts: Iterable[Text]) -> None:
    """Draw the texts verbatim, and never as mathtext or TeX."""
    for text in texts:
        text.set_parse_math(False)
        text.set_usetex(False)


def resolve_fonts(texts: list[str]) -> tuple[list[str], list[str]]:
    """Return the texts, with characters that no font has escaped, and the font families needed."""
    families = list(matplotlib.rcParams["font.family"])
    unresolved = {char for text in texts for char in text if not char.isascii()}
    for family in [*families, *(_list_installed_families() if unresolved else [])]:
        if supported := {char for char in unresolved if _has_glyph(family, char)}:
            families += [] if family in families else [family]
            unresolved -= supported
    escapes = {ord(char): ascii(char)[1:-1] for char in unresolved}
    return [text.translate(escapes) for text in texts], families


def get_label_budget(ax: Axes) -> tuple[float, float]:
    """The longest label beside `ax`, and below it: a quarter of the figure, with padding."""
    width, height = get_size(ax.figure.figure)
    return width / 4 - _LABEL_PADDING, height / 4 - _LABEL_PADDING


def fit_labels(
    labels: Labels, font_size: float, max_width: float
) -> tuple[list[str], dict[str, Any]]:
    """Texts of at most `max_width` points, and the properties that draw them verbatim."""
    full_texts, families = resolve_fonts(list(map(escape_unprintable, labels)))
    style = {"fontsize": font_size, "fontfamily": families, "color": TEXT_COLOR}
    style |= {"parse_math": False, "usetex": False}
    max_length = _MAX_LABEL_LENGTH
    while True:
        texts = abbreviate_labels(full_texts, max_length)
        # No character is wider than about the font size, so short texts need no measuring.
        widths = (
            (measure_text(x, style), len(x)) for x in texts if 1.1 * font_size * len(x) > max_width
        )
        width, length = max(widths, default=(0, 0))
        if width <= max_width or length <= _MIN_LABEL_LENGTH:
            return texts, style
        max_length = max(min(length - 1, round(length * max_width / width)), _MIN_LABEL_LENGTH)


def measure_text(text: str, style: dict[str, Any]) -> float:
    font = font_manager.FontProperties(family=style["fontfamily"], size=style["fontsize"])
    return float(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0])


@cache
def _list_installed_families() -> list[str]:
    """Excludes Matplotlib's bundled fonts, most of which map letters to symbols."""
    return sorted(
        {
            font.name
            for font in font_manager.fontManager.ttflist
            if (font.style, font.weight) == ("normal", 400)
            and not Path(font.fname).is_relative_to(matplotlib.get_data_path())
        }
    )


def _has_glyph(family: str, char: str) -> bool:
    path = font_manager.findfont(font_manager.FontProperties(family=[family]))
    return bool(font_manager.get_font(path).get_char_index(ord(char)))
