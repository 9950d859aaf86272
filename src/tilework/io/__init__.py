"""Files and objects in, tables out. Imports run down this list.

writers/              results as data frames and files
weights               `read_weights`: a file of row weights
reading, conversion   the entry points: `read` and `as_transactions`
readers/              a module for each file format and kind of object
layouts/              baskets, pairs, matrix and categories
inference/            what an input shows about its own structure
filters/              `where`, and the filters on items and rows
assembly              from parsed cells to `Transactions`
columns/              dictionary-encoded cells, records and tables

The other modules support these: `options` (`ReadOptions`), `disk` (paths and atomic replacement),
`decoding`, `decompression`, `csv_parser`, `labels`, `values` and `formulas`.
"""
