"""Save several tables atomically: as a file each, or as the sheets of one workbook."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from tilework.core.errors import logger
from tilework.io.disk import replace_all_atomically, validate_output_path
from tilework.io.writers.formats import open_format_writers
from tilework.io.writers.tables import Table

NAMED_TABLE_SUFFIXES = ".csv", ".parquet", ".xlsx"


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx"


def list_table_files(path: Path, names: Collection[str]) -> list[Path]:
    """roles.NAME.csv for each table of roles.csv; `path` itself for a workbook or one table."""
    if is_workbook(path) or len(names) == 1:
        return [path]
    return [path.with_stem(f"{path.stem}.{name}") for name in names]


def save_tables(
    path: Path, tables: Mapping[str, Table], optional_names: Collection[str] = ()
) -> list[Path]:
    """Write all tables or none, in the format of the suffix of `path`. Return the files written.

    An existing file for one of `optional_names` that `tables` lacks is stale, and is removed.
    """
    validate_output_path(path, NAMED_TABLE_SUFFIXES)
    table_paths = list_table_files(path, tables)
    for table_path in table_paths:
        validate_output_path(table_path, NAMED_TABLE_SUFFIXES)
    file_count = len(table_paths)
    absent_names = [name for name in optional_names if name not in tables]
    absent_paths = list_table_files(path, [*tables, *absent_names])[file_count:]
    stale_paths = list(filter(Path.is_file, absent_paths))
    # Stale files are truncated in the same transaction, so a failure leaves the old export intact.
    with (
        replace_all_atomically([*table_paths, *stale_paths]) as files,
        open_format_writers(path, files[:file_count], tables, is_streamed=False) as writers,
    ):
        for write_batch, table in zip(writers, tables.values(), strict=True):
            write_batch(table)
    for stale_path in stale_paths:
        with suppress(OSError):  # It is already empty.
            stale_path.unlink()
        logger.warning(f"Removed {stale_path}, which belonged to an earlier export.")
    return table_paths
