"""Discovery finds planted tiles, nothing in noise, and the known groups of public data."""

import numpy as np
import pytest
from scipy import stats

import tilework as tw
from benchmarks.discovery_scenarios import SCENARIOS, compute_recovery_score, plant_tiles
from tests import shared


@pytest.mark.parametrize("name", SCENARIOS)
def test_data_outside_the_model_gives_its_tiles(name):
    scores = []
    for seed in 11, 12, 13:
        matrix, *truth = SCENARIOS[name](seed)
        summary = tw.discover_tiles(matrix)
        assert len({frozenset(tile.items) for tile in summary}) == len(summary)
        scores.append(compute_recovery_score(*truth, summary.row_matrix, summary.item_matrix))
    assert np.mean(scores) > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_tiles_that_share_items_by_chance_stay_whole(seed):
    matrix, _, items = plant_tiles(seed, 200, 450, 20, (15, 40), background=0.005)
    assert len(tw.discover_tiles(matrix)) == items.shape[0]


@pytest.mark.parametrize("noise", [0, 0.002, 0.02])
def test_a_single_narrow_tile_is_found_at_any_noise(noise):
    cells = np.random.default_rng(0).random((1000, 50)) < noise
    cells[:100, :3] = True
    assert [sorted(tile.items) for tile in tw.discover_tiles(cells)] == [[0, 1, 2]]


@shared.requires_data
@pytest.mark.parametrize("name", ["domino", "firewall1"])
def test_evidence_and_background_agree_with_models_without_tiles(name):
    data = tw.read(shared.get_path(f"roles/{name}.dat"))
    summary, shuffled = tw.discover_tiles(data), data.shuffled().matrix.astype(int)
    supports = data.matrix.sum(axis=0) / len(data)
    column_bits = len(data) * stats.bernoulli.entropy(supports) / np.log(2)
    assert (summary.evidence < summary.item_matrix @ column_bits).all()
    figures = summary.figures()
    counts = (summary.row_matrix.T @ shuffled).multiply(summary.item_matrix).sum(axis=1)
    expected = counts / (figures["n_rows"] * figures["n_items"])
    assert np.abs(figures["background_density"] - expected).mean() < 0.1


@pytest.mark.parametrize("seed", range(1, 6))
def test_pairs_that_are_added_and_deleted_do_not_hide_a_dominant_tile(seed):
    assert len(tw.discover_tiles(SCENARIOS["one-dominant-tile"](seed)[0])) == 1


@pytest.mark.parametrize(
    ("shape", "tile_count", "tile_shape", "noise"),
    [
        ((500, 1000), 1, (100, 300), 0.02),  # The row rates absorb it, and its complement is left.
        ((500, 1000), 2, (100, 300), 0.02),
        ((3000, 700), 2, (120, 250), 0.004),  # The items that they share are found first.
        ((100, 400), 3, (15, 60), 0.03),  # Its pairs of items are weak seeds.
    ],
)
def test_wide_tiles_are_recovered_exactly(shape, tile_count, tile_shape, noise):
    rng = np.random.default_rng(0)
    cells, expected = rng.random(shape) < noise, set()
    for _ in range(tile_count):
        rows, items = (rng.permutation(n)[:k] for n, k in zip(shape, tile_shape, strict=True))
        cells[np.ix_(rows, items)] |= rng.random(tile_shape) < 0.9
        expected.add((frozenset(rows), frozenset(items)))
    tiles = [(frozenset(tile.rows), frozenset(tile.items)) for tile in tw.discover_tiles(cells)]
    assert (len(tiles), set(tiles)) == (tile_count, expected)


def generate_categories(seed):
    codes = np.random.default_rng(seed).choice(3, (500, 12), p=[0.6, 0.3, 0.1])
    return np.eye(3, dtype=bool)[codes].reshape(500, -1)


@pytest.mark.parametrize(
    "generate",
    [
        generate_categories,
        lambda seed: plant_tiles(seed, 1000, 100, 0, background=0.05)[0],
        lambda seed: tw.as_transactions(plant_tiles(seed, 600, 100, 3)[0]).shuffled(seed),
    ],
)
def test_noise_seldom_gives_a_tile(generate):
    assert sum(len(tw.discover_tiles(generate(seed))) > 0 for seed in range(20)) <= 1


def test_a_few_very_long_rows_make_no_tile():
    rng = np.random.default_rng(0)
    products = np.outer(np.where(np.arange(1500) < 100, 50, 1), rng.lognormal(-6, 1.5, 2000))
    assert not len(tw.discover_tiles(rng.random(products.shape) < products / (1 + products)))


def test_nearly_universal_items_join_no_tile():
    rng = np.random.default_rng(0)
    groups = np.eye(12, dtype=bool)[rng.integers(12, size=1500)].repeat(5, axis=1)
    cells = np.hstack([groups, np.ones((1500, 8), bool)])
    summary = tw.discover_tiles(cells & (rng.random(cells.shape) > 0.02))
    expected = [list(range(start, start + 5)) for start in range(0, 60, 5)]
    assert sorted(sorted(tile.items) for tile in summary) == expected
    assert "in the background (8 items)" in repr(summary)


@shared.requires_data
@pytest.mark.parametrize(
    ("name", "options", "groups"),
    [
        (
            "groceries.csv",
            {},
            [
                "bottled beer,liquor,red/blush wine",
                "ham,processed cheese,white bread",
                "flour,sugar",
            ],
        ),
        (
            "zoo.csv",
            {"layout": "categories", "row": 0},
            ["type=1,milk,hair", "type=2,feathers", "type=4,fins", "type=6,legs=6"],
        ),
        ("bob-ross.cxt", {}, ["MOUNTAIN,SNOWY_MOUNTAIN", "BEACH,OCEAN,WAVES", "WINTER,SNOW"]),
    ],
)
def test_public_data_gives_its_known_groups(name, options, groups):
    summary = tw.discover_tiles(tw.read(shared.get_path(f"real/{name}"), **options))
    assert len(summary) < 40
    for group in groups:
        assert any(set(tile.items) >= set(group.split(",")) for tile in summary), group
