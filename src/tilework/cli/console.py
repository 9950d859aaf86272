"""Notices and progress bars. They go to standard error, and results to standard output."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tilework.core.errors import Message, logger
from tilework.core.text import escape_unprintable

_caption_setters: list[Callable[[str], None]] = []  # Of the open progress bars.


def print_message(text: str) -> None:
    """Print exactly one line: control characters in file names and labels are escaped."""
    print(escape_unprintable(text), file=sys.stderr, flush=True)


class _NoticeHandler(logging.Handler):
    def __init__(self, format_message: Callable[[Message], str]) -> None:
        super().__init__()
        self._format_message = format_message

    def emit(self, record: logging.LogRecord) -> None:
        if isinstance(record.msg, Message):
            print_message(self._format_message(record.msg))
        else:
            print_message(record.getMessage())


@contextmanager
def print_notices(format_message: Callable[[Message], str]) -> Iterator[None]:
    """Print what the library logs within the block."""
    handler = _NoticeHandler(format_message)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


@contextmanager
def show_progress_bar() -> Iterator[Callable[[float, str], None]]:
    """Yield a function that sets the completed fraction and a caption. It needs a terminal."""
    if not sys.stderr.isatty():
        yield lambda fraction, caption: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    columns = BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), "{task.description}"
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=1)
        _caption_setters.append(lambda caption: bar.update(task, description=caption))
        try:
            yield lambda done, caption: bar.update(task, completed=done, description=caption)
        finally:
            _caption_setters.pop()


@contextmanager
def show_status(text: str) -> Iterator[None]:
    """In a terminal: as the caption of the progress bar, or else on a line that is erased."""
    set_caption = _caption_setters[-1] if _caption_setters else _replace_line
    set_caption(text)
    try:
        yield
    finally:
        set_caption("")


def _replace_line(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)
