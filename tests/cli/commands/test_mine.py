import csv
import gzip
import re
import shlex
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest

import tilework as tw
from tests import shared


def parse_numbers(text):
    return [
        int(number.replace(",", "")) for number in re.findall(r"(?<= )\d[\d,]*(?= [a-z])", text)
    ]


def check_printout(out, records, n_rows):
    """Compare the printed headline and table with the recounted records of the output file."""
    headline, _, *printed, _ = out.splitlines()
    assert headline.startswith(f"{len(records):,} ")
    assert headline.endswith(f" {n_rows} rows")
    for text, record in zip(printed, records, strict=False):
        count, support, expected, surprise = text.split()[:4]
        assert (int(count), support) == (record["count"], f"{record['count'] / n_rows:.1%}")
        assert expected == (f"{record['expected']:.1f}" if record["expected"] >= 0.05 else "<0.1")
        assert surprise == f"{record['surprise']:.1f}"


def read_sheet_records(path):
    header, *records = openpyxl.load_workbook(path).active.values
    return [dict(zip(header, record, strict=True)) for record in records]


def test_mine_writes_each_format(run_command):
    for name in "o.csv", "o.parquet", "o.txt":
        run_command("mine", "data.csv", "--kind", "maximal", "--min-count", 2, "-o", name)
    assert pl.read_csv("o.csv")[:, :3].rows() == [(0.5, "a, b, c", 2)]
    assert pl.read_parquet("o.parquet")[:, :3].rows() == [(0.5, ["a", "b", "c"], 2)]
    assert Path("o.txt").read_text() == "a b c (2)\n"


def test_failed_stream_keeps_the_existing_file(run_command):
    Path("o.csv").write_text("old")
    run_command("mine", "data.csv", "--min-count", 1, "--max-results", 7, "-o", "o.csv", status=2)
    assert Path("o.csv").read_text() == "old"
    run_command("mine", "data.csv", "--min-count", 1, "--max-results", "inf", "-o", "o.csv")
    assert len(pl.read_csv("o.csv")) == 8


def test_mine_with_constraints_and_weights(run_command):
    Path("w.txt").write_text("Orders in May\n\nweight\n1\n2\n7\n10\n")
    flags = "--top 2 --include b --min-length 2 --weights w.txt -o -"
    out = run_command("mine", "data.csv", *flags.split()).out
    assert pl.read_csv(out.encode())[:, :3].rows() == [(0.5, "a, b", 10), (0.15, "b, c", 3)]
    assert (
        run_command("mine", "data.csv", "--min-count", 1, "--without", "c", "--count-only").out
        == "4\n"
    )


@shared.requires_data
def test_bundles_from_invoices_match_a_naive_recount(run_command):
    path = shared.get_path("real/online_retail_2010-12-01.csv")
    flags = shlex.split(
        "--row InvoiceNo --item StockCode --item-name Description --where 'Quantity > 0' "
        "--exclude POST --exclude DOT --max-row-length 100 --min-item-count 2"
    )
    mining = shlex.split("--kind closed --min-count 4 --min-length 2 --sort surprise")
    err = run_command("mine", path, *flags, *mining, "-o", "bundles.xlsx").err.splitlines()[-7:]

    with path.open() as file:
        records = list(csv.DictReader(file))
    sold = [record for record in records if int(record["Quantity"]) > 0]
    baskets, names = defaultdict(set), defaultdict(Counter)
    for record in sold:
        baskets[record["InvoiceNo"]].add(record["StockCode"])
        names[record["StockCode"]].update(filter(None, [record["Description"].strip()]))
    product_rows = [basket - {"POST", "DOT"} for basket in baskets.values()]
    short_rows = [basket for basket in product_rows if len(basket) <= 100]
    counts = Counter(code for basket in short_rows for code in basket)
    rows = [{code for code in basket if counts[code] > 1} for basket in short_rows]
    invoice_count = len({record["InvoiceNo"] for record in records})
    n_items = len(set().union(*rows))
    nonzero_counts = [
        sum(map(len, stage)) for stage in (baskets.values(), product_rows, short_rows, rows)
    ]
    assert list(map(parse_numbers, err[:5])) == [
        [0, len(records) - len(sold), len(records)],
        [invoice_count - len(baskets), invoice_count],
        [2, nonzero_counts[0] - nonzero_counts[1]],
        [
            len(product_rows) - len(short_rows),
            nonzero_counts[1] - nonzero_counts[2],
            len(names) - 2 - len(counts),
        ],
        [
            len(counts) - n_items,
            nonzero_counts[2] - nonzero_counts[3],
            rows.count(set()) - short_rows.count(set()),
        ],
    ]
    assert parse_numbers(err[5]) == [len(rows), n_items, nonzero_counts[3]]

    bundles = read_sheet_records("bundles.xlsx")
    named_rows = [{names[code].most_common(1)[0][0] for code in row} for row in rows]
    for bundle in bundles:
        items = set(next(csv.reader([bundle["itemsets"]], skipinitialspace=True)))
        assert bundle["count"] == sum(items <= row for row in named_rows) > bundle["expected"]
    check_printout(run_command("mine", path, *flags, *mining).out, bundles, len(rows))
    run_command("summarize", path, *flags, "--max-tiles", 3, "--effort", 0.1, "-o", "s.json")
    assert "Verified" in run_command("verify", "s.json", path).out


@shared.requires_data
def test_co_mutated_genes_match_a_naive_recount(run_command):
    path, columns = (
        shared.get_path("real/tcga_laml.maf.gz"),
        ("Tumor_Sample_Barcode", "Hugo_Symbol"),
    )
    command = f"--row {columns[0]} --item {columns[1]} --min-count 4 --min-length 2 --sort surprise"
    run_command("mine", path, *command.split(), "-o", "genes.xlsx")
    patients = defaultdict(set)
    with gzip.open(path, "rt") as file:
        for record in csv.DictReader(file, delimiter="\t"):
            patients[record[columns[0]]].add(record[columns[1]])
    records = read_sheet_records("genes.xlsx")
    sets = [set(record["itemsets"].split(", ")) for record in records]
    assert sets[0] == {"ASXL1", "RUNX1"}
    assert records[sets.index({"DNMT3A", "FLT3"})]["surprise"] < 2  # Within chance.
    data = tw.read(path, row=columns[0], item=columns[1])
    means = np.mean([tw.count(data.shuffled(seed), sets) for seed in range(200)], axis=0)
    for record, genes, mean in zip(records, sets, means, strict=True):
        assert record["count"] == sum(genes <= mutated for mutated in patients.values())
        assert record["expected"] == pytest.approx(mean, abs=0.25 * mean**0.5)
    check_printout(run_command("mine", path, *command.split()).out, records, len(patients))
