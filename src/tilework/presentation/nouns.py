"""What a picture calls the rows and the items, such as users and permissions."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Self

from tilework.core.errors import InputError, Parameter
from tilework.core.text import escape_unprintable
from tilework.core.transactions import Transactions

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")
# These end a column's name without saying what it lists, as in user_id.
_IDENTIFIER_WORDS = {
    *("id", "ids", "uuid", "no", "nr", "num", "number", "code", "barcode", "key", "index"),
    *("name", "names", "label", "symbol", "description", "value", "unnamed", "column", "col"),
}
_SYNONYMS = {"hugo": "gene", "stock": "product", "sku": "product", "username": "user"}
_SYNONYMS |= {"userid": "user", "login": "user", "tid": "transaction"}
_MIN_LENGTH = 3
_IRREGULAR_PAIRS = [
    *[
        ("person", "people"),
        ("child", "children"),
        ("mouse", "mice"),
        ("taxon", "taxa"),
        ("locus", "loci"),
    ],
    *[("analysis", "analyses"), ("diagnosis", "diagnoses"), ("alias", "aliases")],
    *[(word, word) for word in ("species", "series", "staff", "software")],
    *[(word, f"{word}s") for word in ("movie", "cookie", "cache", "menu")],
]
_IRREGULAR_NOUNS = {word: pair for pair in _IRREGULAR_PAIRS for word in pair}


class Noun(NamedTuple):
    singular: str
    plural: str

    @classmethod
    def from_text(cls, text: str) -> Self:
        """An English noun in either number, or both forms, as in "child/children"."""
        word, _, plural = map(str.strip, text.partition("/"))
        if plural:
            return cls(word, plural)
        if word.lower() in _IRREGULAR_NOUNS:
            return cls(*_IRREGULAR_NOUNS[word.lower()])
        word = re.sub(r"(?<=..)ies$", "y", word)
        word = re.sub(r"(?<=ss|sh|ch)es$|(?<=x)es$|(?<=[^ao]us)es$|(?<![sui])s$", "", word)
        stem = re.sub(r"(?<![aeiou])y$", "ie", word)
        return cls(word, stem + ("es" if re.search(r"(s|x|sh|ch)$", word) else "s"))

    def format_count(self, count: int) -> str:
        return f"{count:,} {self.singular if count == 1 else self.plural}"


class Nouns(NamedTuple):
    row: Noun
    item: Noun

    @classmethod
    def from_data(cls, data: Transactions, nouns: Sequence[str] | None) -> Self:
        """The given `nouns`, or else those in the names of the data's columns."""
        if nouns is None:
            row, item = map(_extract_noun, data.reading.column_names)
            texts = [row or "row", item or "item"]
            return cls._make(map(Noun.from_text, ["row", "item"] if row == item else texts))
        return cls._make(Noun.from_text(escape_unprintable(x)) for x in validate_nouns(nouns))

    def substitute_words(self, text: str) -> str:
        """Replace the words "row" and "item". Labels, which follow a colon, stay as they are."""

        def replace_word(match: re.Match[str]) -> str:
            article, word, suffix = match.groups()
            noun = self.row if word.lower() == "row" else self.item
            result = noun.plural if suffix else noun.singular
            if article:
                return f"{article[0]}{'n' * (result[0].lower() in 'aeio')} {result}"
            return result[0].upper() + result[1:] if word[0].isupper() else result

        head, colon, tail = text.partition(": ")
        return re.sub(r"(?i)\b(an? )?(row|item)(s?)\b", replace_word, head) + colon + tail


def validate_nouns(nouns: Sequence[str]) -> Sequence[str]:
    is_pair = isinstance(nouns, list | tuple) and len(nouns) == 2
    if not (is_pair and all(isinstance(x, str) and x.partition("/")[0].strip() for x in nouns)):
        raise InputError(
            Parameter("nouns", nouns),
            f" takes a noun for rows and one for items, such as user and permission, not {nouns!r}",
        )
    return nouns


def _extract_noun(column_name: str) -> str | None:
    """The last word that is more than an identifier, as "sample" in Tumor_Sample_Barcode."""
    words = [
        word for word in map(str.lower, _WORD.findall(column_name)) if word not in _IDENTIFIER_WORDS
    ]
    return _SYNONYMS.get(words[-1], words[-1]) if words and len(words[-1]) >= _MIN_LENGTH else None
