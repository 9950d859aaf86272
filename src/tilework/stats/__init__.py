"""What data with the same row lengths and item counts would look like by chance, and tests of it.

`null_model.NullModel` gives an itemset's expected count and surprise, from `rasch_model` and
`moments`. `pairs`, `significance` and `contrasts` test many 2 × 2 tables (`contingency`), by
`fisher` or `saddlepoint`. `row_overlap.is_unstructured` tests a whole matrix. The Curveball shuffle
is in `core`, because `Transactions.shuffled` needs it.
"""
