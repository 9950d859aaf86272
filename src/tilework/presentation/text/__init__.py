"""Printouts: `summary.describe_summary` with its `PatternSelection`, `summary.describe_baseline`
and `tradeoff.describe_tradeoff`.
"""
