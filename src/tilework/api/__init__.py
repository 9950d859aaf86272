"""The public functions and result classes, which `tilework/__init__.py` exports by name.

Each module validates its arguments, calls the layers below on plain data, and wraps the result.
A module is named after its function (`summarize`, `mining`, `loading`) or its result class
(`summary`, `itemsets`, `rules`). `tile_sequence.get_tiling` unwraps a `Summary` for those layers.
"""
