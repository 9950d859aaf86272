"""Readers honor the thread limit."""

import io

import polars as pl
import pytest
from pyarrow import csv, parquet

from tilework.core.parallel import limit_threads

PAIRS = pl.DataFrame({"user": ["ann", "bob"] * 500, "item": ["tea", "jam", "egg", "tea"] * 250})


@pytest.mark.parametrize("thread_count", [1, 2])
def test_arrow_uses_threads_only_above_a_limit_of_one(read_data, monkeypatch, thread_count):
    read_csv, read_parquet, settings = csv.read_csv, parquet.ParquetFile.read, []

    def spy_on_csv(source, read_options, *arguments):
        settings.append(read_options.use_threads)
        return read_csv(source, read_options, *arguments)

    def spy_on_parquet(file, columns, use_threads=True):
        settings.append(use_threads)
        return read_parquet(file, columns, use_threads)

    monkeypatch.setattr(csv, "read_csv", spy_on_csv)
    monkeypatch.setattr(parquet.ParquetFile, "read", spy_on_parquet)
    PAIRS.write_parquet(buffer := io.BytesIO())
    for content in PAIRS.write_csv(), buffer.getvalue():
        settings.clear()
        with limit_threads(thread_count):
            assert read_data(content, row="user", item="item").n_ones == 4
        assert set(settings) == {thread_count > 1}
