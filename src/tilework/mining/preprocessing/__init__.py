"""Reduce a job's data before the search: drop infrequent items, and merge equal rows and items.

`root.prepare_root` runs all the steps, and returns the `Root` and `Database` of `database`.
`root.build_weighted_rows` gives just the rows that can contribute to a result.
`row_records` defines how the search reads a row.
"""
