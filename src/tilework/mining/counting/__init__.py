"""Count given itemsets in any data.

`itemset_counts.count_in_matrix` is the entry point, and `item_matching.match_items` maps the items
of one data set to another's. `known_rows` counts within the rows in which an itemset is known.
"""
