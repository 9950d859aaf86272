import polars as pl


def test_rules_are_filtered_saved_and_printed(run_command):
    flags = "--min-count 2 --consequent c --max-consequent-length 1 --drop-redundant -o r.parquet"
    run_command("rules", "data.csv", *flags.split())
    table = pl.read_parquet("r.parquet").select("antecedents", "consequents", "confidence")
    assert sorted(table.rows()) == [(["a"], ["c"], 2 / 3), (["b"], ["c"], 2 / 3)]
    assert "c -> a" in run_command("rules", "data.csv", "--top", 9, "--min-confidence", 1).out
