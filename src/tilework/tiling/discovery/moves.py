"""The moves of discovery. Each reads the model, and returns tiles to replace the given ones.

A move changes nothing, so many run at once. It sees the model without the tiles that it replaces.
"""

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from tilework.core.arrays import Array
from tilework.tiling.discovery.background import Background
from tilework.tiling.discovery.tile_fit import (
    MIN_TILE_ITEMS,
    NO_MESSAGES,
    FitInputs,
    FittedTile,
    TileStart,
    fit_tile,
)
from tilework.tiling.discovery.tile_workspace import Messages, TileWorkspace


class _MoveParameters(NamedTuple):
    seed_rounds: int = 12
    refit_rounds: int = 4
    seed_densities: tuple[float, float] = 0.5, 0.85  # The range that a seed's fit starts in.
    # A replacement must gain this many nats plus this fraction, since evidence is approximate.
    min_gain: float = 1.0
    min_relative_gain: float = 0.002
    merged_density_ratio: float = 0.8
    max_lost_gain: float = 0.1  # In a factoring, relative to the mean gain of an item.
    max_nested_size_ratio: float = 0.7  # Of the rows of a nested tile to those of the other.


_PARAMETERS = _MoveParameters()
MIN_NESTED_FRACTION = 0.9  # A tile is nested if this fraction of its rows is in another tile.
Tiles = Sequence[FittedTile]


class TileFitter(NamedTuple):
    """One thread's access to the model."""

    inputs: FitInputs
    space: TileWorkspace

    def fit(
        self,
        start: TileStart,
        max_rounds: int = _PARAMETERS.refit_rounds,
        removed: Tiles = (),
        added: Tiles = (),
        is_frozen: bool = False,
    ) -> FittedTile:
        """Fit against the model without the `removed` tiles, and with the `added` ones."""
        inputs = self.inputs._replace(changes=_combine_messages(removed, added))
        return fit_tile(start, max_rounds, is_frozen, inputs, self.space)

    def with_background(self, background: Background) -> "TileFitter":
        return self._replace(inputs=self.inputs._replace(background=background))

    def measure_evidence(self, tiles: Tiles, removed: Tiles) -> float:
        """The joint evidence of `tiles`: a variational bound, by the chain rule.

        Given only the tiles before it, a tile also takes rows that later ones explain better. The
        Kullback-Leibler divergence from its memberships given all tiles corrects for that.
        """
        total = 0.0
        for index, tile in enumerate(tiles):
            before, after = tiles[:index], tiles[index + 1 :]
            total += self.fit(tile.parameters, 0, removed, before, is_frozen=True).evidence
            if after:
                logits = self.space.get_touched_logits()
                self.fit(tile.parameters, 0, removed, [*before, *after], is_frozen=True)
                total -= _compute_divergence(self.space.get_touched_logits(), logits)
        return total


Move = Callable[[TileFitter, Tiles], Tiles | None]
Proposal = tuple[Move, tuple[int, ...]]  # A move, and the keys of the tiles that it replaces.


def grow_seed(
    fitter: TileFitter, anchor: int, seed: np.void, flat_background: Background | None
) -> FittedTile:
    """Fit a new tile from a pair of items.

    The rates of a tile's rows and items can absorb so much of it that a pair finds no others. With
    `flat_background`, in which all rows are equal, the items are found there and then judged here.
    """
    density = float(np.clip(2 * seed["excess"] / seed["anchor_count"], *_PARAMETERS.seed_densities))
    prior = seed["excess"] / density**2 / fitter.inputs.data.n_rows
    start = TileStart(np.array([anchor, seed["partner"]]), np.full(2, density), density, prior)
    if flat_background:
        flat_fitter = fitter.with_background(flat_background)
        start = flat_fitter.fit(start, _PARAMETERS.seed_rounds).parameters
    return fitter.fit(start, _PARAMETERS.seed_rounds)


def refit_tile(fitter: TileFitter, old: Tiles) -> Tiles:
    """Fit a tile again given all others, and delete it if it has lost its evidence."""
    tile = fitter.fit(old[0].parameters, removed=old)
    return [tile] if tile.is_supported else []


def merge_tiles(fitter: TileFitter, old: Tiles) -> Tiles | None:
    """Replace two tiles by one that starts from the union of their items and rows."""
    first, second = old
    density = _PARAMETERS.merged_density_ratio * min(t.parameters.shared_density for t in old)
    prior = len(np.union1d(first.rows, second.rows)) / fitter.inputs.data.n_rows
    start = build_uniform_start(np.union1d(first.items, second.items), density, prior)
    return accept_if_better(fitter, old, [fitter.fit(start, removed=old)])


def swap_tiles(fitter: TileFitter, old: Tiles) -> Tiles | None:
    """Give the weaker of two overlapping tiles the first choice of the cells that they share."""
    starts = [tile.parameters for tile in sorted(old, key=lambda tile: tile.evidence)]
    return accept_if_better(fitter, old, fit_jointly(fitter, old, starts))


def factor_tiles(fitter: TileFitter, old: Tiles) -> Tiles | None:
    """Move the items that two tiles share to a tile with the rows of both, so that they nest.

    Memberships are independent in the model, so the evidence prefers the unfactored form for its
    fewer memberships, although it repeats the items. The caller decides by the overlap instead.
    """
    shared = np.intersect1d(old[0].items, old[1].items)
    density = max(tile.parameters.shared_density for tile in old)
    prior = len(np.union1d(old[0].rows, old[1].rows)) / fitter.inputs.data.n_rows
    new = [fitter.fit(build_uniform_start(shared, density, prior), 0, old)]
    for tile in old:
        items, densities, density, prior = tile.parameters
        is_own = ~np.isin(items, shared)
        if np.count_nonzero(is_own) >= MIN_TILE_ITEMS:
            start = TileStart(items[is_own], densities[is_own], density, prior)
            new.append(fitter.fit(start, 0, old, new))
        elif tile.item_gains[is_own].sum() > _PARAMETERS.max_lost_gain * tile.item_gains.mean():
            return None  # One item makes no tile, and this one matters too much to be lost.
    return new if all(tile.is_supported for tile in new) else None


def distribute_tile(fitter: TileFitter, old: Tiles) -> Tiles | None:
    """The inverse of factoring: give the first tile's items to the others, which have its rows.

    As for factoring, the caller decides by the overlap.
    """
    outer, new = old[0], []
    entries, rates = outer.messages
    for inner in old[1:]:
        # The outer tile stays in the other rows, or its items alone would draw them into this one.
        is_inside = np.isin(fitter.inputs.data.by_item.indices[entries], inner.rows)
        part = outer._replace(messages=Messages(entries[is_inside], rates[is_inside]))
        items, _, density, prior = inner.parameters
        start = build_uniform_start(np.union1d(items, outer.items), density, prior)
        new.append(fitter.fit(start, removed=[part, inner]))
    return new if all(tile.is_supported for tile in new) else None


def build_uniform_start(items: Array, density: float, prior: float) -> TileStart:
    return TileStart(items, np.full(len(items), density), density, prior)


def fit_jointly(fitter: TileFitter, old: Tiles, starts: Sequence[TileStart]) -> Tiles:
    """Fit each tile given the others, from the last to the first. Omit those without evidence."""
    pending, fitted = list[FittedTile](), list[FittedTile]()
    for start in starts[:-1]:  # Frozen, since a free tile would adapt to the later ones' rows.
        pending.append(fitter.fit(start, 0, old, pending, is_frozen=True))
    for index in reversed(range(len(starts))):
        tile = fitter.fit(starts[index], removed=old, added=[*pending[:index], *fitted])
        if tile.is_supported:
            fitted.insert(0, tile)
    return fitted


def accept_if_better(fitter: TileFitter, old: Tiles, *candidates: Tiles) -> Tiles | None:
    """Return the candidate with the most joint evidence, if it has other items and beats `old`."""

    def measure_evidence(tiles: Tiles) -> float:
        evidence = fitter.measure_evidence(sorted(tiles, key=lambda tile: -tile.evidence), old)
        return evidence + _compute_nesting_gain(tiles, fitter.inputs.data.n_rows)

    def is_eligible(tiles: Tiles) -> bool:
        itemsets, old_itemsets = ({t.items.tobytes() for t in each} for each in (tiles, old))
        return bool(tiles) and itemsets != old_itemsets and all(t.is_supported for t in tiles)

    scored = [(measure_evidence(tiles), tiles) for tiles in filter(is_eligible, candidates)]
    if not scored:
        return None
    (evidence, best), old_evidence = max(scored, key=itemgetter(0)), measure_evidence(old)
    margin = _PARAMETERS.min_gain + _PARAMETERS.min_relative_gain * abs(old_evidence)
    return best if evidence > old_evidence + margin else None


def _compute_nesting_gain(tiles: Tiles, n_rows: int) -> float:
    """If one of two tiles lies within the other's rows, the nats saved by choosing among those.

    Memberships are independent in the model, so its evidence alone undervalues nested tiles.
    """
    if len(tiles) != 2:
        return 0.0
    inner, outer = sorted((tile.rows for tile in tiles), key=len)
    n_shared = len(np.intersect1d(inner, outer, assume_unique=True))
    is_contained = n_shared >= MIN_NESTED_FRACTION * len(inner)
    if not is_contained or len(inner) > _PARAMETERS.max_nested_size_ratio * len(outer):
        return 0.0
    return n_shared * float(np.log(n_rows / len(outer)))


def _compute_divergence(logits: Array, other_logits: Array) -> float:
    """KL(`logits` ‖ `other_logits`), for independent Bernoulli variables."""
    softplus, other_softplus = (  # Several times faster than `np.logaddexp`.
        np.maximum(each, 0) + np.log(1 + np.exp(-np.abs(each))) for each in (logits, other_logits)
    )
    terms = np.exp(logits - softplus) * (logits - other_logits)
    return float((terms - softplus + other_softplus).sum())


def _combine_messages(removed: Tiles, added: Tiles) -> Messages:
    if not removed and not added:
        return NO_MESSAGES
    entries = np.concatenate([tile.messages.entries for tile in (*removed, *added)])
    rates = [-tile.messages.rates for tile in removed] + [tile.messages.rates for tile in added]
    order = np.argsort(entries, kind="stable")
    return Messages(entries[order], np.concatenate(rates)[order])
