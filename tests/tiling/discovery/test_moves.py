"""Each move repairs its kind of wrong model, and gains what the dense model says."""

import pytest
from numpy import s_

from tests.tiling.discovery import dense_model as dense
from tilework.tiling.discovery import moves, splitting

pytestmark = pytest.mark.property
DISJOINT = [s_[:30, :6], s_[60:90, 6:12]]


def apply_move(move, cells, itemsets):
    state = dense.create_state(cells)
    old = [dense.add_tile(state, items) for items in itemsets]
    return state, old, dense.run_task(state, lambda fitter: move(fitter, old))


def list_itemsets(tiles):
    return sorted(tile.items.tolist() for tile in tiles)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("move", "planted", "wrong", "expected"),
    [
        (moves.refit_tile, [s_[:30, :6]], [[0, 1, 2, 3, 20]], [range(6)]),
        (moves.merge_tiles, [s_[:30, :8]], [range(4), range(4, 8)], [range(8)]),
        (splitting.split_tile, [s_[:50, :9], s_[:25, 9:13]], [range(13)], [range(9), range(9, 13)]),
        (
            splitting.split_tile,
            [s_[:30, :7], s_[30:60, 3:10]],
            [range(10)],
            [range(7), range(3, 10)],
        ),
        (moves.swap_tiles, DISJOINT, [range(8), range(8, 12)], [range(6), range(6, 12)]),
    ],
)
def test_a_move_repairs_the_model_and_measures_its_gain(move, planted, wrong, expected, seed):
    cells = dense.generate_cells(seed, planted)
    state, old, new = apply_move(move, cells, wrong)
    assert list_itemsets(new) == list(map(list, expected))

    evidence = [
        dense.run_task(state, lambda f, t=t: f.measure_evidence(t, old)) for t in (old, new)
    ]
    scores = [
        dense.compute_score(cells, state.background, [t.parameters for t in m]) for m in (old, new)
    ]
    assert scores[1] > scores[0]
    assert evidence[1] - evidence[0] == pytest.approx(scores[1] - scores[0], rel=0.1, abs=2)


@pytest.mark.parametrize("move", [moves.merge_tiles, moves.swap_tiles])
def test_a_move_leaves_a_right_model(move):
    assert apply_move(move, dense.generate_cells(0, DISJOINT), [range(6), range(6, 12)])[2] is None


def test_a_uniform_tile_is_not_split():
    assert (
        apply_move(splitting.split_tile, dense.generate_cells(0, [s_[:40, :10]]), [range(10)])[2]
        is None
    )


def test_a_tile_without_evidence_is_deleted():
    assert apply_move(moves.refit_tile, dense.generate_cells(0, []), [range(4)])[2] == []


@pytest.mark.interpreted
def test_factoring_nests_tiles_that_share_items():
    cells = dense.generate_cells(0, [s_[:60, :6], s_[:30, 6:10], s_[30:60, 10:14]])
    _, _, new = apply_move(moves.factor_tiles, cells, [range(10), [*range(6), *range(10, 14)]])
    assert list_itemsets(new) == [[*range(6)], [*range(6, 10)], [*range(10, 14)]]


@pytest.mark.interpreted
def test_distributing_returns_shared_items_to_the_tiles_with_their_rows():
    cells = dense.generate_cells(0, [s_[:30, :8], s_[30:60, 5:13]])
    _, _, new = apply_move(moves.distribute_tile, cells, [range(5, 8), range(5), range(8, 13)])
    assert list_itemsets(new) == [[*range(8)], [*range(5, 13)]]
