"""The search for the model: add tiles from seeds, refit them, and restructure them, in rounds."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from functools import partial
from typing import NamedTuple

import numpy as np

from tilework.core.arrays import Array
from tilework.core.parallel import reuse_thread_pool
from tilework.core.transactions import Transactions
from tilework.core.types import ProgressCallback
from tilework.tiling.discovery.absorption import allows_dominant_tile, grow_absorbed_tile
from tilework.tiling.discovery.background import Background
from tilework.tiling.discovery.moves import (
    Proposal,
    distribute_tile,
    factor_tiles,
    grow_seed,
    merge_tiles,
    refit_tile,
    swap_tiles,
)
from tilework.tiling.discovery.overlaps import (
    find_chance_overlaps,
    find_factorable_pairs,
    find_similar_pairs,
)
from tilework.tiling.discovery.seeds import find_seeds
from tilework.tiling.discovery.splitting import split_tile
from tilework.tiling.discovery.state import ModelState
from tilework.tiling.discovery.tile_fit import TileStart
from tilework.tiling.discovery.warm_start import add_previous_tiles, list_reversions


class _SearchParameters(NamedTuple):
    # The work at `effort=1`. It keeps discovery faster than an exact summary.
    base_work: float = 3e8
    work_per_nonzero: int = 1400
    tiny_work_per_nonzero: int = 100_000  # Caps the work, as for `summarize`.
    tiny_base_work: float = 2e7
    # The fractions of the remaining work that one round may spend on seeds, and on other moves.
    seed_work_fraction: float = 0.55
    move_work_fraction: float = 0.4
    dominant_work_fraction: float = 0.4
    max_rounds: int = 25
    max_model_repeats: int = 2
    initial_background_steps: int = 6
    background_steps: int = 2

    seeds_per_anchor: int = 3
    min_seed_score: float = -2.0
    max_failures: int = 24  # A round stops adding tiles after this many.
    # Above this many nonzeros a failure takes long, so fewer are allowed, down to one batch.
    large_nonzero_count: int = 10_000_000
    failures_per_success: int = 2  # Each success cancels this many failures.
    # A seed that has failed is tried again once its score times this ratio is this much higher.
    retry_ratio: float = 0.8
    retry_margin: float = 2.0
    min_flat_score: float = 10.0  # Such a strong seed that fails is tried on a flat background.
    # Only a tile with many of an item's rows can hide in its rate, and a flat fit is slow.
    min_flat_excess: float = 0.01  # As a fraction of the anchor's rows.
    max_flat_seeds: int = 4
    max_flat_anchors: int = 2  # Of the seeds of a flat background, for an absorbed tile.
    min_absorbed_score: float = 4.0  # Of those seeds. A tile of 15 rows scores under 10.
    related_score_ratio: float = 0.3  # An anchor's partners above it probably share its tile.

    # Tasks run in batches against one state of the model, so the threads cannot affect them.
    seed_batch_size: int = 8
    move_batch_size: int = 16
    max_deferred_seeds: int = 300
    max_deferred_moves: int = 32
    max_seed_conflict: float = 0.5  # The fraction of a tile's items that a batch may have used.
    max_move_conflict: float = 1 / 3
    evidence_resolution: int = 4  # A move is tried again once log(evidence) changes by 1 / this.


_PARAMETERS = _SearchParameters()
SeedIndex = tuple[int, int]  # An anchor, and the rank of its partner.


class DiscoverySearch:
    """`state` is a usable model at every moment, so `run` may be interrupted."""

    def __init__(
        self, data: Transactions, effort: float, threads: int, previous: Sequence[TileStart] = ()
    ) -> None:
        """`data` must have a nonzero. Its rows should be in a random order."""
        self.state, self.is_converged = ModelState(data, threads), False
        self.tileless_background = self.state.background  # Fitted before any tile.
        stored_count = data.n_ones + data.n_unknown
        self._max_work = effort * min(
            _PARAMETERS.base_work + _PARAMETERS.work_per_nonzero * stored_count,
            _PARAMETERS.tiny_base_work + _PARAMETERS.tiny_work_per_nonzero * stored_count,
        )
        size_ratio = max(stored_count / _PARAMETERS.large_nonzero_count, 1)
        self._max_failures = max(_PARAMETERS.max_failures / size_ratio, _PARAMETERS.seed_batch_size)
        self._max_rounds = round(_PARAMETERS.max_rounds * max(effort, 1))
        self._previous = previous
        self._progress: ProgressCallback[int] | None = None
        self._failed_scores: dict[frozenset[int], float] = {}
        self._tried_moves: set[object] = set()
        self._has_hit_work_limit = False  # Whether a step of this round stopped at its work limit.

    def run(self, progress: ProgressCallback[int] | None = None) -> None:
        state, self._progress = self.state, progress
        model_counts = Counter[object]()
        with reuse_thread_pool(state.threads):
            state.update_background(_PARAMETERS.initial_background_steps)
            self.tileless_background = deepcopy(state.background)
            state.work = 0  # Even the lowest effort gets a fitted background.
            if self._previous:
                work_limit = self._get_work_limit(_PARAMETERS.move_work_fraction)
                add_previous_tiles(state, self._previous, partial(self._has_work_until, work_limit))
                state.update_background(_PARAMETERS.initial_background_steps)
            self._add_dominant_tiles()
            for _ in range(self._max_rounds):
                self._has_hit_work_limit = False
                has_changed = self._add_tiles()
                if state.tiles:
                    state.update_background(_PARAMETERS.background_steps)
                    has_changed |= self._refit_tiles()
                    has_changed |= self._restructure_tiles()
                # Moves may undo each other, so a model that keeps recurring has converged.
                itemsets = frozenset(tile.items.tobytes() for tile in state.tiles.values())
                model = itemsets, len(state.deleted_itemsets)  # A deletion is progress too.
                has_changed &= model_counts[model] < _PARAMETERS.max_model_repeats
                model_counts[model] += 1
                if not has_changed or state.work > self._max_work:
                    break
            self.is_converged = not (has_changed or self._has_hit_work_limit)
            self._apply_moves(list_reversions(state, self._previous), np.inf)

    def _get_work_limit(self, fraction: float) -> float:
        return self.state.work + fraction * (self._max_work - self.state.work)

    def _has_work_until(self, work_limit: float) -> bool:
        """Called before each batch, so it also reports the progress."""
        if self._progress:
            self._progress(min(1.0, self.state.work / self._max_work), len(self.state.tiles))
        self._has_hit_work_limit |= self.state.work > work_limit
        return self.state.work <= work_limit

    def _add_dominant_tiles(self) -> None:
        """Before any seed, since the rows and items outside an absorbed one look like tiles."""
        state, work_limit = self.state, self._get_work_limit(_PARAMETERS.dominant_work_fraction)
        has_added = allows_dominant_tile(state.data)
        while has_added and state.work <= work_limit:
            has_added = self._add_absorbed_tile(state.build_flat_background(), only_dominant=True)

    def _add_tiles(self) -> bool:
        """Grow tiles from the best seeds. Return whether any was added."""
        seeds, work = find_seeds(self.state.inputs, self.state.threads)
        self.state.work += work
        scores = seeds["score"][:, : _PARAMETERS.seeds_per_anchor]
        anchors, ranks = np.nonzero(scores > _PARAMETERS.min_seed_score)
        order = np.argsort(-scores[anchors, ranks], kind="stable")
        pending = list(zip(anchors[order].tolist(), ranks[order].tolist(), strict=True))
        work_limit = self._get_work_limit(_PARAMETERS.seed_work_fraction)
        has_added = self._grow_seeds(seeds, pending, work_limit, None)
        if has_added or not self._has_work_until(work_limit):
            return has_added
        flat = self.state.build_flat_background()
        is_strong = seeds["score"] > _PARAMETERS.min_flat_score
        is_strong &= seeds["excess"] > _PARAMETERS.min_flat_excess * seeds["anchor_count"]
        strong = [index for index in pending if is_strong[index]]
        has_added = self._grow_seeds(seeds, strong[: _PARAMETERS.max_flat_seeds], work_limit, flat)
        return self._add_absorbed_tile(flat) or has_added

    def _add_absorbed_tile(self, flat: Background, only_dominant: bool = False) -> bool:
        """Add a tile that the background mimics, if there is one, and fit that again around it."""
        state = self.state
        seeds, work = find_seeds(state.inputs._replace(background=flat), state.threads)
        state.work += work
        anchors = np.argsort(-seeds["score"][:, 0], kind="stable")[: _PARAMETERS.max_flat_anchors]
        anchors = anchors[seeds["score"][anchors, 0] > _PARAMETERS.min_absorbed_score].tolist()
        for tile in state.run_tasks(
            lambda f, a: grow_absorbed_tile(f, a, seeds[a, 0], flat, only_dominant), anchors
        ):
            if tile is not None and tile.items.tobytes() not in self._tried_moves:
                self._tried_moves.add(tile.items.tobytes())
                state.replace_tiles([], [tile])
                state.reset_background()
                state.update_background(_PARAMETERS.initial_background_steps)
                return True
        return False

    def _grow_seeds(
        self, seeds: Array, pending: list[SeedIndex], work_limit: float, flat: Background | None
    ) -> bool:
        state, failure_count, has_added = self.state, 0, False
        fits_by_item: dict[int, set[int]] = defaultdict(set)  # This round's fits, by number.
        fit_count = 0

        def is_eligible(anchor: int, seed: np.void) -> bool:
            partner = int(seed["partner"])
            failed_score = self._failed_scores.get(frozenset((anchor, partner)), -np.inf)
            is_stronger = (
                _PARAMETERS.retry_ratio * seed["score"] > failed_score + _PARAMETERS.retry_margin
            )
            return (flat or is_stronger) and fits_by_item[anchor].isdisjoint(fits_by_item[partner])

        while pending and failure_count < self._max_failures and self._has_work_until(work_limit):
            batch, pending = _select_seeds(seeds, pending, is_eligible)
            tiles = state.run_tasks(lambda f, i: grow_seed(f, i[0], seeds[i], flat), batch)
            used_items: set[int] = set()
            for (anchor, rank), tile in zip(batch, tiles, strict=True):
                items, seed = set(tile.items.tolist()), seeds[anchor, rank]
                fit_count += 1
                for item in items:
                    fits_by_item[item].add(fit_count)
                if not tile.is_supported or tile.items.tobytes() in state.deleted_itemsets:
                    self._failed_scores[frozenset((anchor, int(seed["partner"])))] = seed["score"]
                    failure_count += 1
                elif len(items & used_items) < _PARAMETERS.max_seed_conflict * len(items):
                    has_added = state.replace_tiles([], [tile])
                    used_items |= items
                    failure_count = max(failure_count - _PARAMETERS.failures_per_success, 0)
            state.refit_changed_items()
        return has_added

    def _refit_tiles(self) -> bool:
        """Refit the weakest tiles first, so that of two duplicates the weaker is deleted."""
        tiles = self.state.tiles
        keys = sorted(tiles, key=lambda key: tiles[key].evidence)
        return self._apply_moves([(refit_tile, (key,)) for key in keys], self._max_work)

    def _restructure_tiles(self) -> bool:
        if not self.state.tiles:
            return False
        data, keys, tiles = self.state.data, list(self.state.tiles), list(self.state.tiles.values())
        proposals: list[Proposal] = [(split_tile, (key,)) for key in keys]
        for first, second in find_similar_pairs(tiles, data.n_rows, data.n_items):
            proposals.append((merge_tiles, (keys[first], keys[second])))
            if np.isin(tiles[first].items, tiles[second].items).any():
                proposals.append((swap_tiles, (keys[first], keys[second])))
        for first, second in find_factorable_pairs(tiles, data.n_items):
            proposals.append((factor_tiles, (keys[first], keys[second])))
        for indices in find_chance_overlaps(tiles, data.n_rows):
            proposals.append((distribute_tile, tuple(keys[index] for index in indices)))
        proposals = [proposal for proposal in proposals if self._mark_as_tried(proposal)]
        return self._apply_moves(proposals, self._get_work_limit(_PARAMETERS.move_work_fraction))

    def _mark_as_tried(self, proposal: Proposal) -> bool:
        """Return whether it is new: for these items, and for about this evidence."""
        move, keys = proposal
        tiles = [self.state.tiles[key] for key in keys]
        levels = [round(_PARAMETERS.evidence_resolution * np.log1p(t.evidence)) for t in tiles]
        signature = move, *(tile.items.tobytes() for tile in tiles), *levels
        is_new = signature not in self._tried_moves
        self._tried_moves.add(signature)
        return is_new

    def _apply_moves(self, proposals: list[Proposal], work_limit: float) -> bool:
        """Run the proposals in batches, and commit their results. Return whether items changed."""
        state, has_changed = self.state, False
        for batch in self._batch_proposals(proposals):
            if not self._has_work_until(work_limit):
                break
            tasks = [(move, [state.tiles[key] for key in keys]) for move, keys in batch]
            results = state.run_tasks(lambda fitter, task: task[0](fitter, task[1]), tasks)
            for (_, keys), new in zip(batch, results, strict=True):
                if new is not None and state.tiles.keys() >= set(keys):
                    has_changed |= state.replace_tiles(keys, new)
            state.refit_changed_items()
        return has_changed

    def _batch_proposals(self, pending: list[Proposal]) -> Iterator[list[Proposal]]:
        """Yield batches of proposals that share few items, and so are nearly independent."""
        while pending:
            tiles, used_items = self.state.tiles, set[int]()
            batch, deferred = list[Proposal](), list[Proposal]()
            for index, (move, keys) in enumerate(pending):
                if (
                    len(batch) == _PARAMETERS.move_batch_size
                    or len(deferred) > _PARAMETERS.max_deferred_moves
                ):
                    deferred += pending[index:]
                    break
                if tiles.keys() >= set(keys):
                    items = {item for key in keys for item in tiles[key].items.tolist()}
                    if len(items & used_items) >= _PARAMETERS.max_move_conflict * len(items):
                        deferred.append((move, keys))
                    else:
                        batch.append((move, keys))
                        used_items |= items
            pending = deferred
            if batch:
                yield batch


def _select_seeds(
    seeds: Array, pending: list[SeedIndex], is_eligible: Callable[[int, np.void], object]
) -> tuple[list[SeedIndex], list[SeedIndex]]:
    """Return a batch of the first seeds that probably lead to different tiles, and the rest."""
    batch, deferred, claimed_items = list[SeedIndex](), list[SeedIndex](), set[int]()
    for index, (anchor, rank) in enumerate(pending):
        if (
            len(batch) == _PARAMETERS.seed_batch_size
            or len(deferred) > _PARAMETERS.max_deferred_seeds
        ):
            deferred += pending[index:]
            break
        seed = seeds[anchor, rank]
        if not is_eligible(anchor, seed):
            continue
        if anchor in claimed_items or seed["partner"] in claimed_items:
            deferred.append((anchor, rank))
        else:
            batch.append((anchor, rank))
            is_related = seeds["score"][anchor] > _PARAMETERS.related_score_ratio * seed["score"]
            claimed_items.update([anchor, seed["partner"], *seeds["partner"][anchor][is_related]])
    return batch, deferred
