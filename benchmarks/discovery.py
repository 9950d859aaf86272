"""The quality and speed of `discover_tiles`, beside NMF, the trial model and `summarize`.

python -m benchmarks.discovery [recovery] [roles] [nulls] [speed] [likelihood]
"""

import random
import sys
import warnings
from functools import partial

import numpy as np
from scipy import sparse, special, stats
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning

import tilework as tw
from benchmarks.common import SHARED, get_data_path, load_targets, time_call
from benchmarks.discovery_scenarios import SCENARIOS, compute_recovery_score
from tilework.api.tile_sequence import get_tiling
from tilework.core.arrays import to_canonical_matrix
from tilework.tiling.discovery.inference import infer_memberships
from tilework.tiling.discovery.state import ModelState
from tilework.tiling.model.tile_model import TileModel

sys.path += [str(SHARED / "scripts"), str(SHARED / "baselines")]
import noisy_or
import organization
import recovery

SEEDS = range(1, 6)
NMF_THRESHOLDS = 0.1, 0.2, 0.3, 0.4, 0.5, 0.6  # Relative to a component's largest value.
FILES = {target["file"]: {} for target in load_targets("exact")} | {
    "real/groceries.csv": {},
    "real/zoo.csv": {"layout": "categories", "row": 0},
    "real/bob-ross.cxt": {},
    "real/vote.arff": {},
    "real/Market_Basket_Optimisation.csv": {},
    "real/tcga_laml.maf.gz": {"row": "Tumor_Sample_Barcode", "item": "Hugo_Symbol"},
    "real/online_retail_2010-12-01.csv": {"row": "InvoiceNo", "item": "Description"},
}
MAX_TRAINING_NONZEROS, MAX_HELD_OUT_ROWS = 60_000, 1000  # The trial is slow on more.
ROW_RATE_GRID = np.exp(np.arange(-200, 61) / 10)


def iter_files():
    for name, options in FILES.items():
        yield name.split("/")[-1], tw.read(get_data_path(name), **options)


def run_nmf(matrix, n_tiles):
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = NMF(n_tiles, init="nndsvda", random_state=0)
        return model.fit_transform(matrix.astype(float)), model.components_


def score_nmf(truth, row_factors, item_factors):
    """At the threshold that scores best."""
    return max(
        compute_recovery_score(
            *truth,
            sparse.csr_array(row_factors >= threshold * row_factors.max(axis=0)),
            sparse.csr_array(item_factors >= threshold * item_factors.max(axis=1, keepdims=True)),
        )
        for threshold in NMF_THRESHOLDS
    )


def print_recovery():
    """Ours is the mean of five seeds. The slower rivals run on the first."""
    print("| Scenario | Score | Lowest | Trial | NMF | Seconds | Trial | NMF |")
    generators = {
        name: partial(recovery.generate_data, s) for name, s in recovery.SCENARIOS.items()
    }
    noisy_or.Model(SCENARIOS["100-rows"](1)[0]).fit()  # Compiles it.
    for name, generate in (generators | SCENARIOS).items():
        scores = []
        for seed in reversed(SEEDS):
            matrix, *truth = generate(seed)
            seconds, summary = time_call(tw.discover_tiles, matrix)
            scores.append(compute_recovery_score(*truth, summary.row_matrix, summary.item_matrix))
        trial_seconds, trial = time_call(lambda matrix=matrix: noisy_or.Model(matrix).fit())
        nmf_score = nmf_seconds = np.nan
        if n_tiles := truth[1].shape[0]:
            nmf_seconds, factors = time_call(run_nmf, matrix, n_tiles)
            nmf_score = score_nmf(truth, *factors)
        scores = np.mean(scores), min(scores), compute_recovery_score(*truth, *trial), nmf_score
        cells = [f"{score:.3f}" for score in scores]
        cells += [f"{each:.2f}" for each in (seconds, trial_seconds, nmf_seconds)]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def print_roles():
    for seed in SEEDS:
        rng = random.Random(seed)
        roles = organization.generate_roles(rng)
        users = [sorted(organization.generate_user(rng, roles)[1]) for _ in range(2000)]
        found = {frozenset(tile.items) for tile in tw.discover_tiles(users)}
        missing = [name for name, grants in roles.items() if frozenset(grants) not in found]
        print(f"Seed {seed}: {len(found)} tiles, {len(roles) - len(missing)} exact; not {missing}")


def generate_categories(seed):
    """One-hot rows of independent columns, with 2 to 8 unequally frequent values each."""
    rng = np.random.default_rng(seed)
    n_rows, sizes = int(10 ** rng.uniform(2, 4.3)), rng.integers(2, 9, rng.integers(3, 30))
    codes = [rng.choice(size, n_rows, p=rng.dirichlet(np.ones(size))) for size in sizes]
    return np.hstack([np.eye(size, dtype=bool)[c] for size, c in zip(sizes, codes, strict=True)])


def print_nulls():
    counts = [len(tw.discover_tiles(generate_categories(seed))) for seed in range(100)]
    print(f"Independent categories: {np.count_nonzero(counts)} of {len(counts)} runs have a tile")
    counts = [len(tw.discover_tiles(data.shuffled(s))) for _, data in iter_files() for s in (1, 2)]
    print(f"Shuffled files: {np.count_nonzero(counts)} of {len(counts)} runs have a tile")


def print_speed():
    """The best of two alternating runs."""
    print("| File | Tiles | Converged | Seconds | Exact summary |")
    tw.summarize(SCENARIOS["100-rows"](1)[0])  # Compiles it.
    for name, data in iter_files():
        summary = tw.discover_tiles(data)
        calls = tw.discover_tiles, tw.summarize
        seconds, exact_seconds = np.min(
            [[time_call(f, data)[0] for f in calls] for _ in range(2)], 0
        )
        cells = (
            f"{len(summary)} | {summary.options['converged']} | {seconds:.2f} | {exact_seconds:.2f}"
        )
        print(f"| {name} | {cells} |", flush=True)


def compute_log_likelihood(model, matrix):
    """Bits per row. With tiles it is a lower bound, since it sums over only some memberships.

    Those are the inferred ones, and all that differ from them in one tile that shares an item with
    the row. The row's rate is summed out on a grid.
    """
    edges = np.r_[0, np.sqrt(ROW_RATE_GRID[1:] * ROW_RATE_GRID[:-1]), np.inf]
    weights = -np.diff(stats.gamma.sf(edges, model.row_shape, scale=1 / model.row_shape))
    products = np.outer(ROW_RATE_GRID[weights > 0], model.item_rates)
    background = (np.log1p(products) if model.is_logistic else products) + model.item_offsets
    log_weights = np.log(weights[weights > 0]) - background.sum(axis=1)
    items = model.item_matrix
    rates = sparse.csr_array(
        (-np.log1p(-model.densities), items.indices, items.indptr), items.shape
    ).tocsc()
    logits = special.logit(model.priors) - rates.sum(axis=1)
    memberships = infer_memberships(model, tw.Transactions(matrix), 1).row_matrix.toarray()
    total = matrix.shape[0] * np.log1p(-model.priors).sum()
    for row, inferred in zip(
        np.split(matrix.indices, matrix.indptr[1:-1]), memberships, strict=True
    ):
        tile_rates = rates[:, row].toarray()
        tiles = np.flatnonzero(tile_rates.any(axis=1))
        states = inferred[tiles] ^ np.eye(len(tiles) + 1, len(tiles), dtype=bool)
        cell_rates = (states @ tile_rates[tiles])[:, None] + background[:, row]
        terms = (cell_rates + np.log(-np.expm1(-cell_rates))).sum(axis=2)
        total += special.logsumexp(terms + log_weights + (states @ logits[tiles])[:, None])
    return total / matrix.shape[0] / np.log(2)


def build_model(background, tiles):
    """`tiles` has the items, the rate and the prior of each."""
    items = np.zeros((len(tiles), len(background[2])), bool)
    for index, (tile_items, _, _) in enumerate(tiles):
        items[index, tile_items] = True
    rates, priors = (np.array([tile[field] for tile in tiles], float) for field in (1, 2))
    densities = np.repeat(-np.expm1(-rates), items.sum(axis=1))
    item_matrix = to_canonical_matrix(sparse.csr_array(items))
    return TileModel(
        *background, item_matrix, priors, 0 * priors, 0 * priors, densities, 0 * densities
    )


def fit_background(matrix):
    state = ModelState(tw.Transactions(matrix), 1)
    state.update_background(20)
    fitted = state.background
    return build_model(
        (fitted.is_logistic, fitted.shape, fitted.item_rates, fitted.item_offsets), []
    )


def fit_trial(matrix):
    trial = noisy_or.Model(matrix)
    trial.fit()
    item_rates = trial.item_rates * trial.row_rates.mean()
    tiles = [(items, rate, prior) for items, _, rate, prior, _ in trial.tiles]
    return build_model((False, trial.shape, item_rates, 0 * item_rates), tiles)


def print_likelihood():
    print("| File | Tiles | Bits per held-out row | Background alone | Trial |")
    for name, data in iter_files():
        rows = np.random.default_rng(0).permutation(len(data))
        held_out, training = np.split(rows, [min(len(rows) // 5, MAX_HELD_OUT_ROWS)])
        is_kept = np.cumsum(np.diff(data.matrix.indptr)[training]) <= MAX_TRAINING_NONZEROS
        matrix = to_canonical_matrix(data.matrix[training[is_kept]])
        summary = tw.discover_tiles(matrix)
        models = get_tiling(summary).model, fit_background(matrix), fit_trial(matrix)
        bits = [f"{-compute_log_likelihood(m, data.matrix[held_out]):.2f}" for m in models]
        print(f"| {name} | {len(summary)} | {' | '.join(bits)} |", flush=True)


SECTIONS = {
    "recovery": print_recovery,
    "roles": print_roles,
    "nulls": print_nulls,
    "speed": print_speed,
    "likelihood": print_likelihood,
}

if __name__ == "__main__":
    tw.discover_tiles(SCENARIOS["100-rows"](1)[0])  # Compiles it.
    for section in sys.argv[1:] or SECTIONS:
        SECTIONS[section]()
