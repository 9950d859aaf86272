"""Shorten labels so that they still differ."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from os.path import commonprefix

_ELLIPSIS = "…"
_TOKEN = re.compile(r"(?:[^\W\d_]+|\d+)[\W_]*|[\W_]+")  # A word or a number, and its separator.
_MAX_TOKENIZED_COUNT = 2000  # More texts only lose their common prefix and suffix, which is faster.
_MIN_TOKEN_LENGTH, _MAX_TOKEN_COUNT = 4, 200


def abbreviate_labels(texts: Sequence[str], max_length: int) -> list[str]:
    """Cut what long texts share, such as a domain. If two are then equal, number the second."""
    long_texts = sorted({text for text in texts if len(text) > max_length})
    short_forms: dict[str, str] = {}
    used = {text for text in texts if len(text) <= max_length}
    last_numbers: defaultdict[str, int] = defaultdict(lambda: 1)
    for text, base in zip(long_texts, _abbreviate_group(long_texts, max_length), strict=True):
        short_form = base
        while short_form in used:
            last_numbers[base] += 1
            suffix = f"~{last_numbers[base]}"
            short_form = base[: max_length - len(suffix)] + suffix
        used.add(short_forms.setdefault(text, short_form))
    return [short_forms.get(text, text) for text in texts]


def _abbreviate_group(texts: list[str], max_length: int) -> list[str]:
    """Texts whose results are equal are abbreviated again, by what differs among only those."""
    if len(texts) < 2:
        return [_truncate_middle(text, max_length) for text in texts]
    if len(texts) > _MAX_TOKENIZED_COUNT:
        results = [_truncate_middle(text, max_length) for text in _strip_common_affixes(texts)]
    else:
        token_lists = [_TOKEN.findall(text) for text in texts]
        common = set(token_lists[0]).intersection(*token_lists)
        results = [_shorten_tokens(tokens, common, max_length) for tokens in token_lists]
    groups = defaultdict(list)
    for index, result in enumerate(results):
        groups[result].append(index)
    retried = list(results)
    for indices in groups.values():
        if 1 < len(indices) <= len(texts) // 2:
            group_results = _abbreviate_group([texts[index] for index in indices], max_length)
            for index, result in zip(indices, group_results, strict=True):
                retried[index] = result
    counts = Counter(retried)
    return [new if counts[new] == 1 else old for old, new in zip(results, retried, strict=True)]


def _strip_common_affixes(texts: list[str]) -> list[str]:
    for _ in range(2):  # The suffix, as the prefix of the reversed texts, and then the prefix.
        texts = [text[::-1] for text in texts]
        if length := len(commonprefix(texts)):  # noqa: RUF071 (These are not paths.)
            texts = [_ELLIPSIS + text[length:] for text in texts]
    return texts


def _shorten_tokens(tokens: list[str], common: set[str], max_length: int) -> str:
    """Drop `common` tokens from the end, then cut the longest others, until the text fits."""

    def list_candidates(parts: list[str]) -> Iterator[str]:
        for index in reversed(range(len(parts))):
            if parts[index] in common:
                parts[index] = _ELLIPSIS
                if len(parts) <= _MAX_TOKEN_COUNT:
                    yield _join_tokens(parts)
        for length in range(max_length, _MIN_TOKEN_LENGTH - 1, -1):
            yield _join_tokens([_truncate_token(part, length) for part in parts])
        yield _truncate_middle(_join_tokens(parts), max_length)

    return next(text for text in list_candidates(list(tokens)) if len(text) <= max_length)


def _join_tokens(tokens: list[str]) -> str:
    return re.sub(rf"[\W_]*{_ELLIPSIS}+", _ELLIPSIS, "".join(tokens))


def _truncate_token(token: str, max_length: int) -> str:
    """A number keeps its last digits, and a word its first letters."""
    if len(token) <= max_length:
        return token
    if token[0].isdecimal():
        return _ELLIPSIS + token[1 - max_length :]
    return token[: max_length - 1] + _ELLIPSIS


def _truncate_middle(text: str, max_length: int) -> str:
    if len(text) <= max_length:
        return text
    suffix_length = (max_length - 1) // 2
    return text[: max_length - 1 - suffix_length] + _ELLIPSIS + text[len(text) - suffix_length :]
