"""Results as data frames and files.

tables         the `Table` type, `convert_to_polars` and `convert_to_pandas`
formats        a batch writer for each file format, built on `delimited` and `excel`
streaming      `open_table_writer`: one table of itemsets or rules, in many batches
named_tables   `save_tables`: several tables, in one batch each
baskets        `write_baskets`: data that `read` returns unchanged
"""
