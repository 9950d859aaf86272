"""`where`: conditions on a table's records, in Polars' SQL, with comparisons made by type."""

from tilework.io.filters.where.condition import Condition

__all__ = ["Condition"]
