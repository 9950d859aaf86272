"""The data files of a partitioned table, in a directory or at a URL."""

import re
from pathlib import PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import unquote

import fsspec

from tilework.core.errors import InputError, logger
from tilework.core.text import format_count, format_label_list
from tilework.core.types import FilePath
from tilework.io.disk import as_path
from tilework.io.labels import normalize_text_label
from tilework.io.readers.files import get_format_suffix

_DATA_SUFFIXES = "", ".parquet", ".parq", ".pq", ".csv", ".tsv"
_PART_NAME = re.compile(r"part[-_.]?\d|\d{5,}_", re.IGNORECASE)  # As in Spark, Dask, Hive.
_DOCUMENTATION_NAMES = {"readme", "license", "licence", "notice", "changelog"}
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
# These formats keep deleted records in the data files. Only their logs list the live ones.
_TABLE_LOGS = {
    "Delta": re.compile(r"(^|/)_delta_log/\d+\."),
    "Iceberg": re.compile(r"(^|/)metadata/[^/]*\.metadata\.json"),
    "Hudi": re.compile(r"(^|/)\.hoodie/"),
    "transactional Hive": re.compile(r"(^|/)(base|(delete_)?delta)_\d{7}"),
}


class DataFile(NamedTuple):
    """One file of a partitioned table.

    Attributes:
        filesystem: An fsspec file system.
        path: The file's path in it.
        partition_values: The (key, value) of each `key=value` directory above the file.
    """

    filesystem: Any
    path: str
    partition_values: tuple[tuple[str, str | None], ...]

    def read_bytes(self) -> bytes:
        try:
            return self.filesystem.cat_file(self.path)  # type: ignore[no-any-return]
        except OSError as error:
            raise InputError(f"cannot read {self.path}: {error.strerror or error}") from None


def _is_url(location: FilePath) -> bool:
    return isinstance(location, str) and "://" in location


def list_data_files(location: FilePath) -> list[DataFile]:
    """The files to read, sorted by path. `location` may also be one file."""
    try:
        filesystem, root = _open_filesystem(location)
        is_file = filesystem.isfile(root)
        paths = [root] if is_file else sorted(filesystem.find(root))
        relative_paths = [path.removeprefix(root).lstrip("/") for path in paths]
        _reject_table_logs(location, [*relative_paths, *_list_enclosing_logs(filesystem, root)])
    except InputError:
        raise
    except (ImportError, ValueError, OSError) as error:
        raise InputError(f"cannot list the files in {location}: {error}") from None
    if is_file:
        return [DataFile(filesystem, root, ())]
    files, skipped = [], []
    for path, relative_path in zip(paths, map(PurePosixPath, relative_paths), strict=True):
        if _is_hidden(relative_path):
            continue
        if _is_data_file(relative_path.name):
            files.append(DataFile(filesystem, path, _parse_partition_values(relative_path)))
        else:
            skipped.append(relative_path)
    if not files:
        raise InputError(f"there are no Parquet or CSV files in {location}; check the path")
    if skipped:
        count = format_count(len(skipped), "file")
        logger.warning(f"Skipped {count} with other suffixes: {format_label_list(skipped)}")
    return files


def _open_filesystem(location: FilePath) -> tuple[Any, str]:
    if _is_url(location):
        filesystem, root = fsspec.core.url_to_fs(location)
        return filesystem, root.rstrip("/") or root
    return fsspec.filesystem("file"), as_path(location).absolute().as_posix()


def _list_enclosing_logs(filesystem: Any, root: str) -> list[str]:
    """The Delta log above `root`, if that is one partition or one file of a table."""
    table = PurePosixPath(root)
    if filesystem.isfile(root):
        table = table.parent
    while "=" in table.name:
        table = table.parent
    if str(table) == root or not filesystem.isdir(f"{table}/_delta_log"):
        return []
    return filesystem.find(f"{table}/_delta_log")  # type: ignore[no-any-return]


def _reject_table_logs(location: FilePath, paths: list[str]) -> None:
    for table_format, log_pattern in _TABLE_LOGS.items():
        if any(map(log_pattern.search, paths)):
            raise InputError(
                f"{location} is a {table_format} table, whose files also contain deleted records; "
                "export it as plain Parquet files, or load it as a Dask DataFrame with its own "
                "reader and pass that to tilework.cluster"
            )


def _is_hidden(relative_path: PurePosixPath) -> bool:
    """Spark and Hive keep logs and temporary files under names that start with _ or a dot."""
    directories = (name for name in relative_path.parent.parts if "=" not in name)
    return any(name.startswith(("_", ".")) for name in (*directories, relative_path.name))


def _is_data_file(name: str) -> bool:
    has_data_suffix = get_format_suffix(name) in _DATA_SUFFIXES
    return bool(_PART_NAME.match(name)) or (
        has_data_suffix and name.lower() not in _DOCUMENTATION_NAMES
    )


def _parse_partition_values(relative_path: PurePosixPath) -> tuple[tuple[str, str | None], ...]:
    pairs = (name.split("=", 1) for name in relative_path.parent.parts if "=" in name)
    return tuple(
        (unquote(key), None if value == _HIVE_NULL else normalize_text_label(unquote(value)))
        for key, value in pairs
    )
