"""Read whole files and replace them atomically. An `OSError` becomes an `InputError`."""

import mmap
import os
import secrets
import shutil
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import BinaryIO, TypeAlias, cast

from tilework.core.errors import InputError
from tilework.core.types import FilePath

STANDARD_STREAM = Path("-")
_MIN_MAPPED_SIZE = 1 << 24  # Bytes.
# The reader searches every text file for these.
_SCANNED_BYTES = b"\0", b'"', b"\\", b"#", b"%", b"@", b"+", b"-"
_SCAN_BLOCK_BYTES = 1 << 18


def as_path(path: FilePath) -> Path:
    """Validate the type of `path`, and expand a leading "~"."""
    if not isinstance(path, str | PathLike):
        raise InputError(f"expected the path of a file, not a {type(path).__name__}")
    return Path(os.path.expanduser(path))  # noqa: PTH111 - Path.expanduser fails on an unknown user.


def get_source_name(path: Path) -> str:
    """The name of an input in messages."""
    return "standard input" if path == STANDARD_STREAM else path.name


class _MappedFile(mmap.mmap):
    """A memory-mapped file, with the methods of `bytes` that the readers need and `mmap` lacks."""

    def __contains__(self, substring: object) -> bool:
        if substring in _SCANNED_BYTES:
            return substring in self._occurring_bytes
        return self.find(cast(bytes, substring), 0) >= 0

    @cached_property
    def _occurring_bytes(self) -> set[bytes]:
        """Which of `_SCANNED_BYTES` occur. Blocks stay in the CPU cache, so this is one pass."""
        absent = set(_SCANNED_BYTES)
        for start in range(0, len(self), _SCAN_BLOCK_BYTES):
            end = start + _SCAN_BLOCK_BYTES
            absent = {byte for byte in absent if self.find(byte, start, end) < 0}
        return set(_SCANNED_BYTES) - absent

    def isascii(self) -> bool:
        import numpy as np

        return bool(np.frombuffer(self, np.uint8).max() < 128)


Content: TypeAlias = bytes | _MappedFile


def read_content(path: Path) -> Content:
    """The bytes of a file or of standard input. A large file is mapped: a copy is 20% slower."""
    if path == STANDARD_STREAM:
        return sys.stdin.buffer.read()
    if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir fails on a name that is too long.
        raise InputError(f"cannot read {path}: it is a directory; name a file, or use a cluster")
    with suppress(OSError):
        if path.stat().st_size > _MIN_MAPPED_SIZE:
            with path.open("rb") as file:
                return _MappedFile(file.fileno(), 0, access=mmap.ACCESS_READ)
    return read_bytes(path)


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from None


def validate_output_path(path: Path, suffixes: Collection[str]) -> None:
    """Raise if `path` lacks one of `suffixes` or cannot be a file. Call it before costly work."""
    if path.suffix.lower() not in suffixes:
        extensions = (suffix for suffix in suffixes if suffix.startswith("."))
        raise InputError(f"cannot write {path}: end its name in {' or '.join(extensions)}")
    if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir fails on a name that is too long.
        raise InputError(f"cannot write {path}: it is a directory")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no directory {path.parent}")


@contextmanager
def replace_atomically(path: Path) -> Iterator[BinaryIO]:
    """Open a temporary file that replaces `path` only if the block succeeds."""
    with replace_all_atomically([path]) as (file,):
        yield file


@contextmanager
def replace_all_atomically(paths: Sequence[Path]) -> Iterator[list[BinaryIO]]:
    """Open temporary files that replace all of `paths` if the block succeeds, and else none."""
    targets = [Path(os.path.realpath(path)) for path in paths]  # Follow symlinks, as `open` does.
    temporary_paths = list(map(_build_temporary_path, targets))
    try:
        with ExitStack() as cleanup:
            files: list[BinaryIO] = []
            for temporary_path, target in zip(temporary_paths, targets, strict=True):
                cleanup.callback(temporary_path.unlink, missing_ok=True)
                files.append(cleanup.enter_context(temporary_path.open("xb")))
                if target.exists():  # Keep its permissions.
                    shutil.copymode(target, temporary_path)
            yield files
            for file in files:
                file.flush()
                os.fsync(file.fileno())
                file.close()
            _move_all_or_none(temporary_paths, targets)
    except OSError as error:
        names = " and ".join(map(str, paths))
        raise InputError(f"cannot write {names}: {error.strerror or error}") from None


def _move_all_or_none(temporary_paths: list[Path], targets: list[Path]) -> None:
    """Rename each temporary file to its target, and roll back if a later rename fails.

    That happens when a spreadsheet has the target open, for example.
    """
    temporary_path, target = temporary_paths[0], targets[0]
    if len(temporary_paths) == 1:
        temporary_path.replace(target)
        return
    backup = _build_temporary_path(target)
    try:
        with suppress(FileNotFoundError):
            _create_backup(target, backup)
        temporary_path.replace(target)
        _move_all_or_none(temporary_paths[1:], targets[1:])
    except BaseException:
        if not temporary_path.exists():  # It has replaced the target.
            if backup.exists():
                backup.replace(target)
            else:
                target.unlink()
        backup.unlink(missing_ok=True)
        raise
    backup.unlink(missing_ok=True)


def _create_backup(path: Path, backup: Path) -> None:
    """Link or copy. After a rename, a killed process would leave no file at `path`."""
    try:
        backup.hardlink_to(path)
    except OSError:  # Some file systems have no hard links.
        shutil.copy2(path, backup)


def _build_temporary_path(path: Path) -> Path:
    return path.with_name(f".tilework-{secrets.token_hex(8)}.tmp")
