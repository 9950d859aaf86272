"""Structures derived from a `MeasuredTiling`.

`seriation.ordering.order_matrix` orders rows and items so that tiles appear as blocks.
`graph.build_compact_graph` builds a NetworkX graph with tiles as hubs between rows and items.
`attributes`, `outliers`, `hierarchy` and `diff` serve the review of a summary.
"""
