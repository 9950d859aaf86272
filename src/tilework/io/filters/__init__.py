"""Filters on the input.

`records.load_filtered_columns` applies `where` to a table, and `transactions.apply_filters` drops
items and rows.
"""
