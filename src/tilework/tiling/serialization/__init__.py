"""A `MeasuredTiling` as files and as tables.

- `json_file`: `save_json` and `load_json`, for the format of docs/format.md. They never use Polars,
  so they work in a forked process. `container` has the JSON object and its checksum, `fields`
  has its content, and `labels`, `index_lists` and `model_field` encode the values.
- `tables`: the flat tables of a tiling, for data frames and exports.
- `export`: `save_tiling`, which selects the format by suffix, and the checks that precede a search.
- `verification`: `recount_metrics`, which compares a saved tiling with a data set.
"""
