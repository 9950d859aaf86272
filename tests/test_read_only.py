"""Results stay read-only in every kind of copy, since kernels do not check indices."""

import copy
import math
import pickle

import numpy as np
import pytest
from scipy import sparse

import tilework as tw
from tests.examples import generate_baskets

ROWS = generate_baskets(0, 20, 6, 0.5)


@pytest.fixture(scope="module")
def results():
    sets = tw.mine(ROWS, "closed", min_count=3, weights=range(20))
    summary = tw.summarize(ROWS, max_tiles=2, max_false_positives=0.2, effort=0.1)
    assignment = summary.assign(ROWS, max_false_positives=math.inf)
    return [
        *(sets.data, sets, tw.rules(sets), summary, summary.missed(), summary.extra()),
        *(assignment, assignment.extra(), tw.arrange(summary)),
        tw.tradeoff(ROWS, max_tiles=2, effort=0.1),
    ]


def collect_stored_arrays(result):
    """The public arrays that the result keeps, and not those that it computes for each access."""
    for name in dir(result):
        value = None if name.startswith("_") else getattr(result, name)
        if value is None or value is not getattr(result, name):
            continue
        if isinstance(value, np.ndarray):
            yield name, value
        elif sparse.issparse(value):
            yield from ((name, array) for array in (value.data, value.indices, value.indptr))
        elif isinstance(value, tw.Transactions | tw.Summary):
            yield from collect_stored_arrays(value)


@pytest.mark.parametrize(
    "clone",
    [
        copy.copy,
        copy.deepcopy,
        lambda result: pickle.loads(pickle.dumps(result, 4)),
        lambda result: pickle.loads(pickle.dumps(result, 5)),
    ],
)
def test_copies_are_equal_and_read_only(results, clone):
    for result in results:
        originals = list(collect_stored_arrays(result))  # This also fills the caches.
        copies = list(collect_stored_arrays(clone(result)))
        assert originals
        assert [name for name, array in originals + copies if array.flags.writeable] == []
        for (_, original), (_, copied) in zip(originals, copies, strict=True):
            np.testing.assert_array_equal(copied, original)


def test_copies_still_work(results):
    _, sets, rules, summary, *_, curve = pickle.loads(pickle.dumps(results))
    assert list(tw.rules(sets)) == list(rules) == list(results[2])
    assert summary.assign(ROWS).covered == results[3].assign(ROWS).covered
    assert curve.summary(2).covered == curve.covered[1]


def test_the_column_index_is_read_only():
    with pytest.raises(TypeError):
        tw.as_transactions([["a"]]).item_index["a"] = 99
