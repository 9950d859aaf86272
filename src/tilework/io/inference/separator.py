"""The character between the cells of a text file."""

import re
from itertools import product

from tilework.core.errors import InputError, Parameter
from tilework.io.disk import Content
from tilework.io.inference.list_literals import has_list_per_line
from tilework.io.labels import fold_name
from tilework.io.options import ReadOptions

SEPARATOR_NAMES = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"}
NO_SEPARATOR = "\x1f"  # A control code, so that each line is one cell.
SAMPLE_BYTE_COUNT = 20_000
_CANDIDATES = ",;\t|"
_CANDIDATE = re.compile(f"[{_CANDIDATES}]")
_NON_DECIMAL_COMMA = re.compile(r"(?<!\d),|,(?!\d)")
_SPACE_BETWEEN_ITEMS = re.compile(rb"[^\s,;|][ \t]+[^\s,;|]")
_QUOTED_CELL = re.compile(r'"[^"\n]*"')
_LIST_LITERAL = re.compile(r"\[[^\[\]\n]*\]|\{[^{}\n]*\}")


def parse_separator(separator: str) -> str:
    """The character of the `separator` option, which may also be its name."""
    characters = {name: character for character, name in SEPARATOR_NAMES.items()} | {"\\t": "\t"}
    character = characters.get(str(separator).lower(), str(separator))
    if len(character) != 1 or character in '"\r\n':
        names = ", ".join(SEPARATOR_NAMES.values())
        raise InputError(
            Parameter("separator", separator),
            f" must be one character, or one of {names}; not {separator!r}",
        )
    return character


def infer_separator(content: Content, suffix: str, options: ReadOptions) -> str | None:
    """The separator, or `None` if a .csv or .tsv file contains no candidate but spaces."""
    head = content[:SAMPLE_BYTE_COUNT].decode(errors="ignore")
    lines = head.splitlines()
    if options.split is not False and has_list_per_line(
        lines[:-1] if len(content) > SAMPLE_BYTE_COUNT else lines
    ):
        return NO_SEPARATOR
    unquoted = _QUOTED_CELL.sub('""', "\n".join(lines[:-1] or lines))
    if '"" ""' in unquoted and not _CANDIDATE.search(unquoted):  # As R's write.table writes.
        return " "
    if suffix == ".tsv" and b"\t" in content:
        return "\t"
    if suffix == ".dat":
        has_commas = 3 * len(_NON_DECIMAL_COMMA.findall(head)) > head.count("\n")
        if not has_commas and _SPACE_BETWEEN_ITEMS.search(content):
            return " "
    if names := set(map(fold_name, options.get_header_names())):
        for line, candidate in product(lines, _CANDIDATES):
            is_only_column = candidate == "," and len(names) == 1 and not _CANDIDATE.search(line)
            cells = line.split(candidate) if candidate in line or is_only_column else ()
            if names <= {fold_name(cell.strip(' "')) for cell in cells}:
                return candidate
    has_csv_suffix = suffix in (".csv", ".tsv")
    if separator := _detect_separator(content, options.get_list_separators(), not has_csv_suffix):
        return separator
    if not has_csv_suffix:
        return " "
    return None if b" " in content else ","


def _detect_separator(content: Content, list_separators: set[str], allow_space: bool) -> str | None:
    """CleverCSV relies on a table's regular shape, so the candidates are narrowed first."""
    # The sample starts at the first line with a candidate, since single items may precede it.
    first_offset = len(content)
    for candidate in _CANDIDATES:
        offset = content.find(candidate.encode(), 0, first_offset)
        first_offset = offset if offset >= 0 else first_offset
    start = content.rfind(b"\n", 0, first_offset) + 1
    sample = content[start : start + SAMPLE_BYTE_COUNT].decode(errors="ignore")
    candidates = [candidate for candidate in _CANDIDATES if candidate in sample]
    head = content[:SAMPLE_BYTE_COUNT].decode(errors="ignore")
    candidate_count = sum(map(head.count, candidates))
    if allow_space and 10 * candidate_count < min(head.count("\n"), head.count(" ")):
        return None
    if len(candidates) > 1:
        candidates = _narrow_candidates(candidates, sample, list_separators)
    if len(candidates) < 2:
        return candidates[0] if candidates else None
    from clevercsv import Detector

    dialect = Detector().detect(sample, delimiters=candidates)
    return (dialect.delimiter or None) if dialect else None


def _narrow_candidates(candidates: list[str], sample: str, list_separators: set[str]) -> list[str]:
    """Drop decimal commas, and the characters that occur only inside quotes or lists."""
    sample = _LIST_LITERAL.sub("", _QUOTED_CELL.sub("", sample[: sample.rfind("\n") + 1] or sample))
    candidates = [candidate for candidate in candidates if candidate in sample] or candidates
    lines = sample.splitlines()
    line_counts = {c: sum(c in line for line in lines) for c in _CANDIDATES}
    if 2 * line_counts["\t"] > len(lines):
        return ["\t"]
    if line_counts[";"] >= max(line_counts[","], 1) and not _NON_DECIMAL_COMMA.search(sample):
        candidates = [candidate for candidate in candidates if candidate != ","]
    return [c for c in candidates if c not in list_separators] or candidates
