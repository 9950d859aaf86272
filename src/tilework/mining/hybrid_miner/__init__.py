"""HybridMiner (Bashir and Baig), extended to all and closed itemsets.

`runner.run_search` streams a job's results, `runner.collect_batches` keeps them, and
`top_k.find_top_batches` keeps the most frequent. `batches` expands them into matrices.

The paper's steps: `search` (Figure 6), `reordering` (section 4.2), `pruning` (PEP, FHUT, HUTMFI,
LMFI), `row_lists` and `bitmaps` (the two projections), `cost_model` (the switch between them).
`bitmap_building` creates the bitmaps, `heads` writes results, and `state` defines the terms.
"""
