"""Text formatting of labels, numbers and tables."""

import re
import shutil
import sys
from collections.abc import Collection, Hashable, Sequence

MIN_P_VALUE = 1e-300  # A smaller one may have underflowed.
_MIN_WRAPPED_WIDTH, _NARROW_INDENT = 20, 4  # In characters.
_LIST_ENTRY = re.compile(
    r'(?:-> )?(?:"(?:[^"]|"")*")?.*?(?:, | (?=-> )|$)'
)  # A label may be quoted.


def escape_unprintable(label: Hashable) -> str:
    """Return the label's text, with line breaks and terminal control codes escaped."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in format_label(label))


def format_label_list(labels: Sequence[Hashable], width: int = 70) -> str:
    """Join the labels that fit in `width` characters, and append the count of the others."""
    shown: list[str] = []
    for label in labels:
        text = escape_unprintable(label)
        if shown and len(text) > width:
            return f"{', '.join(shown)} (+{len(labels) - len(shown):,})"
        shown.append(text if len(text) <= width else f"{text[: width - 3]}...")
        width -= len(text) + 2
    return ", ".join(shown)


def format_item_list(labels: Sequence[Hashable], width: int = 70) -> str:
    """`format_label_list`, with quotes around each label that has a comma, as in CSV."""
    return format_label_list(
        list(map(quote_label, labels[: width + 1])) + list(labels[width + 1 :]), width
    )


def quote_label(label: Hashable) -> str:
    text = format_label(label)
    needs_quotes = "," in text or text.startswith('"')
    return '"' + text.replace('"', '""') + '"' if needs_quotes else text


def format_count(number: int, noun: str) -> str:
    """Return text such as "1 row" or "1,200 rows"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def format_percent(part: int, total: int) -> str:
    """Format `part / total` as a percentage, which is 0% or 100% only if that is exact."""
    if part in (0, total) or not total:
        return "100%" if part else "0%"
    text = f"{part / total:.1%}"
    return {"0.0%": "<0.1%", "100.0%": ">99.9%" if part < total else text}.get(text, text)


def format_p_value(p_value: float) -> str:
    return f"{p_value:.2g}" if p_value > MIN_P_VALUE else f"<{MIN_P_VALUE}"


def format_table(
    header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: Collection[str] = ()
) -> str:
    """Align all columns right, except `text_columns` and the last, which wraps in a terminal."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    formats = [
        f"{'<' if name in text_columns else '>'}{width}"
        for name, width in zip(header, widths, strict=True)
    ]
    line_width, indent = get_line_width() or sys.maxsize, sum(widths[:-1]) + 2 * (len(widths) - 1)
    is_narrow = line_width - indent < min(_MIN_WRAPPED_WIDTH, widths[-1])
    lines = []
    for row in header, *rows:
        prefix = "  ".join([*map(format, row[:-1], formats), ""])
        first, *rest = _wrap_list(row[-1], line_width - (_NARROW_INDENT if is_narrow else indent))
        if is_narrow:  # The last column starts on a line of its own.
            first, rest = "", [first, *rest]
        lines += [
            (prefix + first).rstrip(),
            *(" " * (_NARROW_INDENT if is_narrow else indent) + line for line in rest),
        ]
    return "\n".join(lines)


def get_line_width() -> int:
    """Of the terminal, or from COLUMNS. It is 0 for a pipe, where no line should wrap."""
    return shutil.get_terminal_size((0, 0)).columns


def _wrap_list(text: str, width: int) -> list[str]:
    """Break lines only between labels."""
    lines = [""]
    for part in _LIST_ENTRY.findall(text):
        if lines[-1] and len(lines[-1]) + len(part.rstrip()) > width:
            lines.append("")
        lines[-1] += part
    return [line.rstrip() for line in lines]


def format_label(label: Hashable) -> str:
    """A tuple's parts are joined by " / ". A part that contains that separator is quoted."""
    if not isinstance(label, tuple):
        return str(label)
    return " / ".join([f'"{part}"' if " / " in f" {part} " else part for part in map(str, label)])
