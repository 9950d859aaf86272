"""Frequent itemsets and association rules.

`job.MiningJob` holds the validated options of one search, with the help of `constraints` (lengths
and item labels) and `weights`. `preprocessing` reduces the job's data, and `hybrid_miner` searches
it; imports run from `hybrid_miner` to `preprocessing` to these modules. `counting` counts given
itemsets in a matrix, and `rules` splits itemsets into rules.
"""
