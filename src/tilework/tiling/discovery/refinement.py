"""One EM step on a model's parameters, from sums over parts of the rows. Its itemsets are fixed."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tilework.core.arrays import Array, Matrix
from tilework.core.transactions import Transactions
from tilework.tiling.discovery.background import (
    ITEM_PSEUDOCOUNT,
    MAX_ITEM_RATES,
    MAX_OFFSET,
    RateHistogram,
)
from tilework.tiling.discovery.inference import Statistics, infer_memberships
from tilework.tiling.discovery.tile_em import MAX_DENSITY, MAX_PRIOR, MIN_DENSITY
from tilework.tiling.model.tile_model import TileModel


class RowSums(NamedTuple):
    n_rows: int
    exposures: Array  # For each item, the events that its current rate predicts.
    # The fields of `Statistics`.
    tile_sizes: Array
    tile_counts: Array
    rate_counts: Array
    offset_counts: Array


def compute_row_sums(rows: Matrix, model: TileModel) -> RowSums:
    """The E step."""
    statistics, exposures = Statistics.allocate(model), np.zeros(len(model.item_rates))
    row_rates = infer_memberships(model, Transactions(rows), 1, statistics).row_rates
    if len(row_rates):
        for count, rate in zip(
            *RateHistogram.from_rates(row_rates, model.is_logistic), strict=True
        ):
            products = rate * model.item_rates
            exposures += count * (products / (1 + products) if model.is_logistic else products)
    return RowSums(len(row_rates), exposures, *statistics)


def add_row_sums(parts: list[RowSums]) -> RowSums:
    return RowSums(*(sum(others, first) for first, *others in zip(*parts, strict=True)))


def refine_model(model: TileModel, sums: RowSums) -> TileModel:
    """The M step."""
    slot_sizes = np.repeat(sums.tile_sizes, np.diff(model.item_matrix.indptr))
    item_rates = model.item_rates * (sums.rate_counts + ITEM_PSEUDOCOUNT) / sums.exposures
    return replace(
        model,
        item_rates=np.minimum(item_rates, MAX_ITEM_RATES[model.is_logistic]),
        item_offsets=np.minimum(sums.offset_counts / sums.n_rows, MAX_OFFSET),
        priors=np.minimum(np.maximum(sums.tile_sizes, 0.5) / sums.n_rows, MAX_PRIOR),
        densities=np.clip((sums.tile_counts + 0.5) / (slot_sizes + 1), MIN_DENSITY, MAX_DENSITY),
    )
