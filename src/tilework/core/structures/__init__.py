"""Data structures for kernels: NamedTuples of arrays, with compiled functions over them.

`ragged_array` offers `RaggedArray` (CSR without values), `incidence` the mutable `Incidence`, and
`item_bitmaps` the vertical layout `ItemBitmaps`. `bits`, `heap` and `random_state` offer bitsets, a
binary heap and seeded random numbers.
"""
