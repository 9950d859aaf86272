"""The entry point of `summarize`, above the local search.

- `search.PortfolioSearch` orders the data, and solves the problem and some stricter ones.
- `given_tiles` reduces a problem with fixed tiles or common items to one without.
- `lower_bound` bounds the tile count of the result.
"""
