"""`expected`, `surprise` and `shuffled`."""

from collections import Counter

import numpy as np
import pytest

import tilework as tw


def get_margins(data):
    return data.matrix.sum(axis=0).tolist(), data.matrix.sum(axis=1).tolist()


@pytest.mark.property
@pytest.mark.parametrize("seed", range(8))
def test_shuffling_keeps_lengths_and_counts(seed):
    rng = np.random.default_rng(seed)
    data = tw.as_transactions(
        rng.random((30 + seed, 20)) < rng.random(20) * rng.random((30 + seed, 1))
    )
    shuffled = data.shuffled(seed)
    assert get_margins(shuffled) == get_margins(data)
    assert (shuffled.row_labels, shuffled.item_labels) == (data.row_labels, data.item_labels)
    assert (shuffled.matrix != data.shuffled(seed).matrix).nnz == 0
    assert (shuffled.matrix != data.shuffled(seed + 1).matrix).nnz > 0


def test_shuffles_are_uniform():
    data = tw.as_transactions([["a", "b"], ["a"], ["c"]])  # Five matrices have these margins.
    seen = Counter(data.shuffled(seed).matrix.toarray().tobytes() for seed in range(1000))
    assert len(seen) == 5
    assert 155 < min(seen.values()) <= max(seen.values()) < 245


@pytest.mark.property
@pytest.mark.parametrize("shape", ["skewed", "dense", "long rows"])
def test_expected_is_the_mean_over_shuffles(shape):
    rng = np.random.default_rng(1)
    probabilities = {
        "skewed": rng.pareto(2, (1500, 1)) * 0.5 / np.arange(1, 41),
        "dense": np.full((400, 1), 0.9) * np.linspace(0.2, 1.1, 14),
        "long rows": np.where(rng.random((600, 1)) < 0.05, 0.7, 0.02) * np.ones(60),
    }[shape]
    data = tw.as_transactions(rng.random(probabilities.shape) < probabilities)
    sets = tw.mine(data, min_count=16, min_length=2, max_length=4)[::7]
    means = np.mean([tw.count(data.shuffled(seed), sets) for seed in range(60)], axis=0)
    assert len(sets) > 10
    assert np.all(np.abs(sets.expected - means) < 0.06 * means + 0.5 * np.sqrt(means))
    assert sets.expected.sum() == pytest.approx(means.sum(), rel=0.03)


def test_long_rows_raise_lift_but_not_surprise():
    rng = np.random.default_rng(0)
    data = tw.as_transactions(
        rng.random((2000, 50)) < np.where(rng.random((2000, 1)) < 0.05, 0.6, 0.02)
    )
    rules = tw.rules(tw.mine(data.shuffled(), min_count=20, max_length=2))
    assert rules.lift.min() > 2.5
    assert abs(rules.surprise.mean()) < 0.2


@pytest.mark.property
def test_exact_cases():
    sets = tw.mine([["all", "a"], ["all", "b"]] * 10, min_count=1)
    assert sets.expected == pytest.approx(sets.counts, rel=1e-4)
    assert np.abs(sets.surprise).max() < 0.01
    pairs = tw.mine([["a", "b"], ["c", "d"]] * 300, min_count=1, min_length=2)
    assert pairs.expected == pytest.approx([100, 100], rel=0.03)  # One pair of six.


def test_long_sets_keep_their_rank():
    rows = [range(900), range(900), range(1000, 1500), range(1000, 1500)]
    rows += [range(start, start + 900) for start in range(2000, 40_000, 900)]
    sets = tw.mine(rows, "closed", min_count=2).sort("surprise")
    assert sets.lengths.tolist() == [900, 500]
    assert np.isfinite(sets.surprise).all()


def test_sorting_and_filtering():
    sets = tw.mine(tw.datasets.planted_tiles(300, 30, 4, strays=0.3, seed=1).data, top=300)
    min_surprise = float(np.median(sets.surprise))
    assert list(sets.filter(min_surprise=min_surprise)) == list(sets[sets.surprise >= min_surprise])
    assert sets.top(5, "surprise").surprise.tolist() == sorted(sets.surprise, reverse=True)[:5]
    rules = tw.rules(sets, min_surprise=min_surprise)
    assert list(rules) == list(tw.rules(sets).filter(min_surprise=min_surprise))
    assert len(tw.mine([], min_count=1).expected) == 0


def test_a_tile_has_the_expected_count_of_its_itemset():
    data = tw.datasets.planted_tiles(300, 30, 4, seed=1).data
    summary, sets = (
        tw.summarize(data, max_tiles=4, effort=0.1),
        tw.mine(data, "closed", min_count=2),
    )
    expected_values = {
        items: values
        for (items, _), *values in zip(sets, sets.expected, sets.surprise, strict=True)
    }
    mined_tiles = [tile for tile in summary if tile.items in expected_values]
    assert mined_tiles
    assert all(
        [tile.expected, tile.surprise] == expected_values[tile.items] for tile in mined_tiles
    )
    printed = summary.describe(by="surprise", min_surprise=np.sort(summary.surprise)[1]).split(
        "\n\n"
    )
    tiles = [int(line.split()[0]) for line in printed[1].splitlines()[1:]]
    assert tiles == np.argsort(-summary.surprise)[:3].tolist()


@pytest.mark.property
@pytest.mark.interpreted
def test_row_lengths_fix_the_count_of_all_items():
    cells = np.random.default_rng(0).random((200, 4)) < [0.3, 0.6, 0.7, 0.9]
    sets = tw.mine(cells, min_count=1, min_length=4)
    assert sets.expected == pytest.approx(sets.counts)
    assert tw.count(sets.data.shuffled(), sets) == sets.counts
