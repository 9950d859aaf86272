import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tilework as tw
from tests import naive, shared
from tests.examples import FIGURE_1, generate_baskets, parse_baskets, small_baskets
from tilework.core.structures.heap import HEAP_ENTRY
from tilework.core.structures.item_bitmaps import build_item_bitmaps
from tilework.core.structures.ragged_array import RaggedArray
from tilework.tiling.hyper.findhyper import FindHyperWorkspace
from tilework.tiling.hyper.hyper import price_candidates


def test_figure_1_costs_16():
    summary = tw.hyper(FIGURE_1, tw.mine(FIGURE_1, "maximal", min_count=4))
    assert summary.cost == 16
    assert {(tile.rows, tile.items) for tile in summary} == {
        ((0, 1, 2, 5), (1, 2, 3, 4)),
        ((2, 3, 4, 5), (3, 4, 5, 6)),
    }


def test_example_1_stops_at_four_rows():
    gains = {1: 2, 3: 1, 4: 4, 6: 2, 8: 4, 9: 1}  # For each row, its number of uncovered items.
    data = tw.as_transactions([range(4) if row in gains else [] for row in range(10)])
    bitmaps = build_item_bitmaps(data.matrix)
    workspace = FindHyperWorkspace.allocate(bitmaps.n_words, bitmaps.bits.copy())
    queue = np.empty(1, HEAP_ENTRY)
    for item in range(4):
        workspace.uncovered[item] = sum(1 << row for row, gain in gains.items() if item < gain)
    candidate = RaggedArray(np.array([0, 4]), np.arange(4, dtype=np.uint32))
    price_candidates(candidate, 0, bitmaps, workspace, queue)
    assert queue["key"][0] == 8 / 12
    tile_rows = workspace.supporting_rows[0] ^ workspace.excluded_rows[0]
    assert tile_rows == sum(1 << row for row in (4, 8, 1, 6))


@pytest.mark.property
@given(rows=small_baskets(7, 5), data=st.data())
def test_each_tile_is_the_cheapest_of_all_row_subsets(rows, data):
    items = set().union(*rows)
    itemsets = [
        itemset for itemset in data.draw(small_baskets(8, 5)) if itemset and itemset <= items
    ]
    candidates = itemsets + [frozenset([item]) for item in items]
    covered = set()
    for tile in naive.check_metrics(tw.hyper(rows, itemsets), rows):
        assert tile[1] in candidates
        min_price = min(naive.find_lowest_price(rows, itemset, covered) for itemset in candidates)
        assert naive.compute_price(tile, covered) == min_price
        covered |= naive.get_cells([tile])
    assert covered == naive.get_nonzeros(rows)


@pytest.mark.property
@pytest.mark.parametrize("padding", [1, 50, 3000])
def test_interleaved_empty_rows_do_not_change_the_tiles(padding):
    """The paddings exercise dense bitmaps, bitmaps with a directory, and binary search."""
    rows = generate_baskets(5, 70, 12, 0.3)
    itemsets = tw.mine(rows, "closed", min_count=2)
    padded_rows = [basket for row in rows for basket in [row] + [()] * padding]
    expected = [
        (tuple(row * (padding + 1) for row in tile.rows), tile.items)
        for tile in tw.hyper(rows, itemsets)
    ]
    assert [(tile.rows, tile.items) for tile in tw.hyper(padded_rows, itemsets)] == expected


@shared.requires_data
@pytest.mark.parametrize("target", shared.load_targets("exact"))
def test_cover_is_exact_and_close_to_the_reference_cost(target):
    data = shared.read_dataset(target["file"])
    summary = tw.hyper(data, tw.mine(data, "closed", min_count=int(target["hyper_min_count"])))
    assert ((summary.row_matrix @ summary.item_matrix) != data.matrix).nnz == 0
    assert summary.cost == summary.row_matrix.nnz + summary.item_matrix.nnz
    assert summary.cost <= 1.07 * int(target["hyper"])


def test_candidates_from_other_data_are_matched_by_label():
    itemsets = tw.mine(parse_baskets("yz yz"), "closed", min_count=2)
    assert tw.hyper(parse_baskets("a yz yz yz"), itemsets)[0].items == ("y", "z")


@pytest.mark.parametrize(
    ("candidates", "message"),
    [([["a", "q"]], "lacks: 'q'"), ("closed", "candidates"), (3, "lists")],
)
def test_invalid_candidates_are_rejected(candidates, message):
    with pytest.raises(tw.InputError, match=message):
        tw.hyper(parse_baskets("ab"), candidates)
