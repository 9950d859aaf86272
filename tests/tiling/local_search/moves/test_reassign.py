"""The three tasks of `reassign_tiles`, and through IMPROVE the set cover of each major."""

import numpy as np
import pytest

from tests.tiling.local_search.moves import naive_moves as naive
from tilework.core.validation import UNLIMITED
from tilework.tiling.local_search.moves import reassign
from tilework.tiling.local_search.moves.candidates import PassParameters, index_by_rarest
from tilework.tiling.local_search.moves.reassign import COUNT, EXPAND, IMPROVE, reassign_tiles
from tilework.tiling.model.objective import PROHIBITIVE, ObjectiveWeights

pytestmark = [pytest.mark.interpreted, pytest.mark.property]

TOLERANCE = 1e-6
BALANCED = ObjectiveWeights(1.0, 1.5, 2.0)
OBJECTIVES = [BALANCED, ObjectiveWeights(1.0, 0.25, 50.0), ObjectiveWeights(2.0, 30.0, 1.5)]
# Finite, so that objectives keep their precision, yet no saving in cost outweighs a false negative.
FULL_EXACT_COVER = ObjectiveWeights(1.0, PROHIBITIVE, 1e4)


def draw_parameters(instance, n_tiles, task, n_rebuilds=2):
    costs, shares = np.random.default_rng(instance.seed).uniform(0.5, 1.5, (2, n_tiles))
    return PassParameters(task, n_rebuilds, UNLIMITED, costs, shares, instance.seed)


def run_reassign(instance, tiles, objective_weights, parameters, threads=1):
    """Return the reassigned tiles and the `TileChoices`, after recounting the reported totals."""
    encoded = naive.encode_tiles(tiles)
    result = reassign_tiles(instance.matrix, encoded, objective_weights, parameters, threads)
    after = naive.decode_tiles(result.tiles)
    assert [tile.minors for tile in after] == [tile.minors for tile in tiles]
    cells = naive.get_covered_cells(after)
    assert result.covered == instance.count_cells(cells & instance.nonzeros)
    assert result.false_positives == instance.count_cells(cells - instance.nonzeros)
    return after, result.choices


def generate_solutions(instance, tiles, objective_weights, parameters):
    """Run one pass, and yield (problem, choice before, choice after) for each major."""
    after, _ = run_reassign(instance, tiles, objective_weights, parameters)
    for major in instance.majors:
        problem = naive.SetCoverProblem(instance, major, tiles, objective_weights, parameters)
        yield problem, naive.get_choice(tiles, major), naive.get_choice(after, major)


def test_count_keeps_the_tiles_and_reports_their_exclusive_cells(axis):
    for instance in naive.generate_instances(axis):
        tiles = instance.draw_tiles(10)
        parameters = draw_parameters(instance, len(tiles), COUNT)
        after, choices = run_reassign(instance, tiles, BALANCED, parameters)
        assert after == tiles
        for major in instance.majors:
            nonzeros, choice = instance.minors_by_major[major], naive.get_choice(tiles, major)
            covered = naive.unite_minors(tiles[index] for index in choice)
            expected_totals = map(instance.count_minors, [covered & nonzeros, covered - nonzeros])
            assert choices.totals[major].tolist() == list(expected_totals)
            for offset in choices.offsets[major] + np.arange(choices.n_tiles[major]):
                index = int(choices.tiles[offset])
                others = naive.unite_minors(tiles[other] for other in choice - {index})
                minors = tiles[index].minors - others
                assert choices.exclusive_nonzeros[offset] == instance.count_minors(
                    minors & nonzeros
                )
                assert choices.exclusive_zeros[offset] == instance.count_minors(minors - nonzeros)


def test_expand_adds_the_tiles_that_add_no_false_positive(axis):
    for instance in naive.generate_instances(axis):
        tiles = instance.draw_tiles(10, max_majors=3, max_minors=3)
        parameters = draw_parameters(instance, len(tiles), EXPAND)
        for problem, before, after in generate_solutions(instance, tiles, BALANCED, parameters):
            allowed = problem.nonzeros | naive.unite_minors(tiles[index] for index in before)
            eligible = {
                index
                for index, tile in enumerate(tiles)
                if tile.minors <= allowed and tile.minors & problem.nonzeros
            }
            assert before <= after <= before | eligible
            assert len(after - before) == min(len(eligible - before), len(problem.nonzeros))


@pytest.mark.parametrize("objective_weights", OBJECTIVES)
def test_improve_never_raises_the_objective_and_rebuilds_only_lower_it(axis, objective_weights):
    for instance in naive.generate_instances(axis):
        tiles = instance.draw_tiles(10)
        solutions = (
            generate_solutions(
                instance,
                tiles,
                objective_weights,
                draw_parameters(instance, 10, IMPROVE, n_rebuilds),
            )
            for n_rebuilds in (0, 4)
        )
        for (problem, current, improved), (_, _, rebuilt) in zip(*solutions, strict=True):
            objectives = list(map(problem.compute_objective, [current, improved, rebuilt]))
            assert np.diff(objectives).max() <= TOLERANCE


@pytest.mark.parametrize("objective_weights", [*OBJECTIVES, FULL_EXACT_COVER])
def test_improve_is_optimal_if_the_tiles_have_disjoint_minors(axis, objective_weights):
    for instance in naive.generate_instances(axis):
        tiles = [
            tile._replace(minors=frozenset(instance.minors[index::4]))
            for index, tile in enumerate(instance.draw_tiles(4))
        ]
        parameters = draw_parameters(instance, len(tiles), IMPROVE)
        for problem, _, after in generate_solutions(instance, tiles, objective_weights, parameters):
            assert problem.compute_objective(after) <= problem.compute_optimum() + TOLERANCE


def test_improve_meets_the_greedy_bound_for_an_exact_cover(axis):
    # Chvátal: greedy set cover is within H(d) of the optimum, where d is the largest set's size.
    for instance in naive.generate_instances(axis):
        tiles = instance.draw_tiles(7, max_minors=3)
        tiles = [tile._replace(majors=frozenset()) for tile in tiles]
        max_size = max(instance.count_minors(tile.minors) for tile in tiles)
        harmonic_number = sum(1 / size for size in range(1, max_size + 1))
        parameters = draw_parameters(instance, len(tiles), IMPROVE, n_rebuilds=0)
        for problem, _, after in generate_solutions(instance, tiles, FULL_EXACT_COVER, parameters):
            coverable = naive.unite_minors(
                tile for tile in tiles if tile.minors <= problem.nonzeros
            )
            assert naive.unite_minors(tiles[index] for index in after) == coverable
            cost = sum(problem.assignment_costs[index] for index in after)
            optimal_cost = problem.compute_optimum() - (problem.compute_objective(after) - cost)
            assert cost <= harmonic_number * optimal_cost + TOLERANCE


@pytest.mark.parametrize(
    ("minor_sets", "current", "n_rebuilds", "expected"),
    [
        pytest.param([{0, 3}, {1, 4}, {2, 5}, {0, 1, 2}, {3, 4, 5}], set(), 0, {3, 4}, id="greedy"),
        pytest.param([{0}, {1}, {2, 3}, {0, 1}], {0, 1, 2}, 0, {2, 3}, id="exchange"),
        pytest.param([{0}, {1, 2}, {3}, {0, 1}, {2, 3}], {0, 1, 2}, 8, {3, 4}, id="rebuild"),
        pytest.param([{minor} for minor in range(20)], set(), 0, set(range(20)), id="long-major"),
    ],
)
def test_improve_finds_the_optimum_of_small_cases(axis, minor_sets, current, n_rebuilds, expected):
    n_minors = len(set().union(*minor_sets))
    # Major 0 contains all minors. The diagonal keeps them distinct.
    dense = np.r_[np.ones((1, n_minors), bool), np.eye(n_minors, dtype=bool)]
    instance = naive.Instance(dense.T if axis else dense, axis)
    tiles = [
        naive.Tile(frozenset([0, 1] if index in current else [1]), frozenset(minors))
        for index, minors in enumerate(minor_sets)
    ]
    costs, shares = np.ones(len(tiles)), np.zeros(len(tiles))
    parameters = PassParameters(IMPROVE, n_rebuilds, UNLIMITED, costs, shares, 0)
    after, _ = run_reassign(instance, tiles, FULL_EXACT_COVER, parameters)
    assert naive.get_choice(after, 0) == expected


def test_result_is_independent_of_threads_and_chunks(axis, monkeypatch):
    monkeypatch.setattr(reassign, "_MIN_PARALLEL_LOAD", 0)
    for instance in naive.generate_instances(axis, n_instances=3):
        tiles = instance.draw_tiles(10)
        parameters = draw_parameters(instance, len(tiles), IMPROVE)
        expected, _ = run_reassign(instance, tiles, BALANCED, parameters)
        assert run_reassign(instance, tiles, BALANCED, parameters, threads=2)[0] == expected


@pytest.mark.parametrize("n_keys", [1, 2, UNLIMITED])
def test_tiles_are_indexed_by_their_rarest_minors(axis, n_keys):
    for instance in naive.generate_instances(axis, n_instances=3):
        minor_sets = [tile.minors for tile in instance.draw_tiles(6)]
        by_key = index_by_rarest(instance.matrix, naive.encode_sets(minor_sets), n_keys)
        postings, counts = naive.decode_sets(by_key), instance.matrix.by_minor.get_lengths()
        for index, minors in enumerate(minor_sets):
            expected = sorted(minors, key=lambda minor: (counts[minor], minor))[:n_keys]
            assert {minor for minor in instance.minors if index in postings[minor]} == set(expected)
