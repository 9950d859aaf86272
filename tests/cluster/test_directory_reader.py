"""Partitioned tables as input. Reading them needs no cluster."""

import fsspec
import pandas as pd
import pytest

import tilework as tw
from tilework.cli import main

PAIRS = pd.DataFrame(
    {"shop": ["a/b", "a/b", "c", None], "bill": [1, 1, 1, 2], "item": ["oak", "elm", "oak", "ash"]}
)


def read_records(location, **options):
    frame = tw.cluster.read_folder(location, **options).compute(scheduler="sync")
    return sorted(map(tuple, frame.to_numpy().tolist()))


def test_partition_keys_are_columns(tmp_path):
    PAIRS.to_parquet(tmp_path, partition_cols=["shop"])
    assert read_records(tmp_path, row=["shop", "bill"], item="item") == [
        ("a/b", "1", "elm"),
        ("a/b", "1", "oak"),
        ("c", "1", "oak"),
    ]
    assert read_records(tmp_path, row="bill", item="item", where="shop IS NULL") == [("2", "ash")]


def test_a_text_file_with_one_column(tmp_path):
    (tmp_path / "user=ann").mkdir()
    (tmp_path / "user=ann/part-0.csv").write_text("item\nred oak\nelm\n")
    assert read_records(tmp_path, row="user", item="item") == [("ann", "elm"), ("ann", "red oak")]


def test_part_files_without_a_data_suffix(tmp_path, caplog):
    PAIRS[:2].to_parquet(tmp_path / "000000_0")
    PAIRS[2:].to_csv(tmp_path / "part-00001.txt")
    for name in "README", "notes.md", "_SUCCESS":
        (tmp_path / name).write_text("no data")
    assert len(read_records(tmp_path, row="bill", item="item")) == 4
    assert "README, notes.md" in caplog.text


def test_a_url(capfd):
    filesystem = fsspec.filesystem("memory")
    filesystem.pipe(
        {"/bills/day=1/a.csv": b"bill,item\n1,oak\n", "/bills/day=2/a": b"bill,item\n1,oak\n"}
    )
    try:
        records = read_records("memory://bills", row=["day", "bill"], item="item")
        assert records == [("1", "1", "oak"), ("2", "1", "oak")]
        # Only workers in this process can see its memory.
        with tw.cluster.connect("local", processes=False, protocol="tcp", n_workers=1) as client:
            flags = "--row", "day", "--item", "item", "--min-count", "2", "-o", "-"
            assert not main(
                ["mine", "memory://bills", "--scheduler", client.scheduler.address, *flags]
            )
        assert "1.0,oak,2" in capfd.readouterr().out
    finally:
        filesystem.rm("/bills", recursive=True)
    with pytest.raises(tw.InputError, match="cannot list the files in nosuch://bills"):
        read_records("nosuch://bills", row="bill", item="item")


@pytest.mark.parametrize(
    ("log", "location", "table_format"),
    [
        ("t/_delta_log/00000000000000000000.json", "", "Delta"),
        ("t/_delta_log/00000000000000000000.json", "t", "Delta"),
        ("t/_delta_log/00000000000000000000.json", "t/shop=c", "Delta"),
        ("t/metadata/v1.metadata.json", "t", "Iceberg"),
        ("t/.hoodie/hoodie.properties", "t", "Hudi"),
    ],
)
def test_tables_with_a_transaction_log_are_rejected(tmp_path, log, location, table_format):
    PAIRS.to_parquet(tmp_path / "t", partition_cols=["shop"])
    (tmp_path / log).parent.mkdir()
    (tmp_path / log).write_text("{}")
    with pytest.raises(tw.InputError, match=f"{table_format} table.*deleted records"):
        read_records(tmp_path / location, row="bill", item="item")


def test_unknown_is_refused_before_any_file_is_read(tmp_path):
    with pytest.raises(tw.InputError, match="`unknown` does not apply to pairs"):
        tw.cluster.read_folder(tmp_path, row="bill", item="item", unknown="NA")
