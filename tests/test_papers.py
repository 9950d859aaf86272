import itertools
from importlib.util import find_spec

import numpy as np
import polars as pl
import pytest
from scipy import sparse

import tilework as tw
from benchmarks.papers.__main__ import EXPERIMENTS, main
from benchmarks.papers.greedy import tile_greedily
from benchmarks.papers.measure import ExperimentSize, choose_counts


def generate_matrix(n_rows, n_items, density):
    return np.random.default_rng(1).random((n_rows, n_items)) < density


@pytest.mark.slow
def test_the_command_measures_and_redraws(tmp_path):
    dense = generate_matrix(300, 14, 0.3)
    dense[:, 0] = True
    text = "".join(" ".join(map(str, np.flatnonzero(row))) + "\n" for row in dense)
    (tmp_path / "007.dat").write_text(text)
    output_directory = tmp_path / "out"
    main(
        [str(tmp_path), str(output_directory), "--max-itemsets=500", "--points=2", "--effort=0.01"]
    )
    support, tiles, coverage, mining = (
        pl.read_csv(output_directory / f"{name}.csv") for name in EXPERIMENTS
    )

    assert support["itemsets"].max() <= 500
    assert len(support) == 2 * (3 + 3) + 4
    assert (support["false_positives"] <= support["budget"] * dense.sum()).all()
    record = support.filter(kind="maximal").row(-1, named=True)
    sets = tw.mine(dense, "maximal", min_count=record["min_count"])
    assert (record["itemsets"], record["cost"]) == (len(sets), tw.hyper(dense, sets).cost)

    assert (tiles["tiles"] <= tiles["k"]).all()
    assert tiles.filter(method="HYPER+", k=10)["false_positives"].min() > 0

    assert set(coverage["method"]) == {"HYPER", "greedy tiling", "summarize"}
    assert (coverage["covered"] <= coverage["ones"]).all()
    assert coverage["ones"].max() < dense.sum()
    first = coverage.filter(k=1, kind="closed")
    assert first.filter(method="greedy tiling")["covered"].item() == first["covered"].max()

    assert mining["agrees"].all()
    assert ("PyFIM eclat" in mining["method"]) == bool(find_spec("fim"))

    picture = output_directory / "mining.png"
    before = picture.read_bytes()
    picture.unlink()
    main([str(output_directory), "--redraw", "--only", "mining"])
    assert picture.read_bytes() == before
    assert {path.stem for path in output_directory.glob("*.png")} == set(EXPERIMENTS)


def test_greedy_tiling_always_takes_the_best_of_all_tiles():
    dense = generate_matrix(30, 8, 0.6)
    itemsets = np.array(list(itertools.product([False, True], repeat=8)))
    every_tile = [np.outer(dense[:, items].all(axis=1), items) for items in itemsets]
    closed = sparse.csr_array(tw.mine(dense, "closed", min_count=1).matrix)
    uncovered = dense.copy()
    for rows, items in tile_greedily(dense, closed, k=100):
        tile = np.outer(rows, items)
        assert dense[tile].all()
        assert uncovered[tile].sum() == max(uncovered[other].sum() for other in every_tile) > 0
        uncovered &= ~tile
    assert not uncovered.any()


def test_no_support_is_chosen_where_all_have_too_many_itemsets():
    data = tw.as_transactions(np.ones((3, 40), bool))
    assert choose_counts(data, "all", ExperimentSize(max_itemsets=100)) == []
    assert choose_counts(data, "maximal", ExperimentSize(max_itemsets=100)) == [3, 2, 1]


@pytest.mark.parametrize(("flags", "cause"), [([], "no .dat"), (["--redraw"], "no measurements")])
def test_an_empty_directory_is_refused(tmp_path, capsys, flags, cause):
    with pytest.raises(SystemExit, match="2"):
        main([str(tmp_path), *flags])
    assert cause in capsys.readouterr().err
