"""An Arrow string array as a sequence. Mining never reads row names, so they stay unconverted."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from tilework.core.arrays import Array


class LazyStrings(Sequence[str]):
    def __init__(self, strings: Any) -> None:
        """`strings` is an Arrow string array without nulls."""
        self._strings = strings

    @cached_property
    def _values(self) -> list[str]:
        return self._strings.to_pylist()  # type: ignore[no-any-return]

    def is_normalized(self) -> bool:
        """Whether all strings are ASCII, and begin and end with a visible character."""
        offsets, text = get_string_buffers(self._strings)
        if not np.diff(offsets).all():
            return False
        boundaries = np.concatenate([text[offsets[:-1]], text[offsets[1:] - 1]])
        return bool(text.max(initial=0) < 128 and (boundaries > ord(" ")).all())

    def contains_any_byte(self, candidates: bytes) -> bool:
        return any(map(self._get_text().__contains__, candidates))

    def __len__(self) -> int:
        return len(self._strings)

    def __getitem__(self, index: Any) -> Any:
        return self._values[index]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __contains__(self, label: object) -> bool:
        if not isinstance(label, str):
            return False
        return label.encode() in self._get_text() and label in self._values

    def _get_text(self) -> bytes:
        return get_string_buffers(self._strings)[1].tobytes()


def get_string_buffers(strings: Any) -> tuple[Array, Array]:
    """The offsets, starting at 0, and the UTF-8 bytes of an Arrow string array."""
    if not len(strings):
        return np.zeros(1, np.int64), np.zeros(0, np.uint8)
    _, offset_buffer, text_buffer = strings.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32 if strings.type == "string" else np.int64)
    offsets = offsets[strings.offset : strings.offset + len(strings) + 1]
    text = np.frombuffer(text_buffer or b"", np.uint8)[offsets[0] : offsets[-1]]
    return offsets - offsets[0], text
