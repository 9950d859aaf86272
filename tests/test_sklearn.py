import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import consensus_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_html_repr
from sklearn.utils.estimator_checks import parametrize_with_checks

import tilework as tw
from tests.examples import FIGURE_1
from tilework.sklearn import TileDiscovery, Tiling

DENSE_MATRIX = tw.as_transactions(FIGURE_1).matrix.toarray()


@parametrize_with_checks([Tiling(effort=0.01), Tiling(3, effort=0.01, sparse_output=False)])
def test_the_estimator_checks(estimator, check):
    check(estimator)


@parametrize_with_checks([TileDiscovery(sparse_output=False)])
def test_the_estimator_checks_of_discovery(estimator, check):
    check(estimator)


def test_discovery_transforms_with_its_model():
    planted = tw.datasets.planted_tiles(400, 80, 4, removed=0.15, strays=0.1, seed=1)
    model = TileDiscovery().fit(planted.data.matrix)
    summary = tw.discover_tiles(planted.data.matrix)
    assert model.n_components_ == 4
    assert np.array_equal(model.summary_.evidence, summary.evidence)
    memberships = model.transform(planted.data.matrix[:50]).toarray()
    assert np.array_equal(memberships, summary.row_matrix[:50].toarray())


def test_in_a_pipeline():
    texts = ["red green blue", "blue red green sky", "cat dog cow", "dog cow cat hen"] * 5
    pipeline = make_pipeline(CountVectorizer(binary=True), Tiling(2), LogisticRegression())
    pipeline.fit(texts, [0, 0, 1, 1] * 5)
    assert pipeline.predict(["a cow, a dog and a cat", "green, blue, red"]).tolist() == [1, 0]
    assert pipeline[:-1].get_feature_names_out().tolist() == ["tiling0", "tiling1"]
    words = pipeline[0].inverse_transform(pipeline[1].components_)
    assert sorted(map(sorted, words)) == [["blue", "green", "red"], ["cat", "cow", "dog"]]


@pytest.mark.parametrize("convert", [np.asarray, sparse.csc_matrix, pd.DataFrame])
def test_an_exact_tiling_can_be_inverted(convert):
    values = np.random.default_rng(0).choice([0, 0, np.nan, 2, -1], (40, 9))
    model = Tiling(effort=0.05)
    memberships = model.fit_transform(convert(values))
    nonzeros = np.nan_to_num(values) != 0
    assert np.array_equal(model.inverse_transform(memberships).toarray(), nonzeros)
    assert np.array_equal((memberships @ model.components_).toarray() > 0, nonzeros)
    with pytest.raises(ValueError, match="what transform returned"):
        model.inverse_transform(np.ones((1, 99)))


def test_transform_allows_false_positives_if_fit_did():
    noisy = 1 - np.eye(8)
    model = Tiling(1, max_false_positives=0.2).fit(noisy)
    assert model.transform(np.r_[noisy, np.eye(8)]).toarray().ravel().tolist() == [1] * 8 + [0] * 8


def test_biclusters():
    model = Tiling().fit(DENSE_MATRIX)
    tile = int(model.components_[1, 0])
    assert model.get_submatrix(tile, np.arange(36).reshape(6, 6))[:, 0].tolist() == [0, 6, 12, 30]
    assert model.get_shape(-1) == (4, 4)
    assert "components_" in dir(model)
    assert "Tiling" in estimator_html_repr(model)
    assert "rows_" not in vars(model)
    rows = np.array([[1, 1, 1, 0, 0, 1], [0, 0, 1, 1, 1, 1]], bool)
    items = np.array([[1, 1, 1, 1, 0, 0], [0, 0, 1, 1, 1, 1]], bool)
    assert consensus_score(model.biclusters_, (rows, items)) == 1
    assert model.fit(DENSE_MATRIX[:2]).rows_.tolist() == [[True, True]]


def test_pandas_input_and_output():
    frame = pd.DataFrame(DENSE_MATRIX, columns=list("abcdef"), index=list("uvwxyz"))
    model = Tiling(sparse_output=False).set_output(transform="pandas")
    assert model.fit_transform(frame).loc["w"].to_dict() == {"tiling0": 1, "tiling1": 1}
    assert sorted("".join(tile.items) for tile in model.summary_) == ["abcd", "cdef"]


def test_all_zero_data():
    model = Tiling().fit(np.zeros((3, 2)))
    restored = model.inverse_transform(model.transform(np.ones((1, 2))))
    assert restored.toarray().tolist() == [[0, 0]]


def test_masked_cells_are_unknown():
    mask = np.eye(*DENSE_MATRIX.shape, dtype=bool)
    array = np.ma.array(np.where(mask, np.inf, DENSE_MATRIX), mask=mask)
    estimator = Tiling(effort=0.01).fit(array)
    assert (estimator.summary_.data.unknown_matrix.toarray() == mask).all()
    assert (estimator.summary_.data.matrix.toarray() == DENSE_MATRIX & ~mask).all()
    expected = estimator.summary_.assign(array).row_matrix
    assert (estimator.transform(array) != expected).nnz == 0
