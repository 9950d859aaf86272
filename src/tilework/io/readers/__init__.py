"""A module for each file format and kind of object. Each returns a `ParsedInput` or a `Table`.

`files.parse_file` chooses among the formats. Delimited text and sheets share `grid`. Objects in
memory go to `frames`, `containers` and `graph`. `itemsets.parse_itemsets` reads the miner's output.
"""
