"""The public data sets and their expected results, in the directory ../shared.

Mark a test that reads them with `requires_data`. conftest.py skips it if the directory is missing.
"""

import csv
import functools
from pathlib import Path

import pytest

import tilework as tw

DIRECTORY = Path(__file__).parents[2] / "shared"
IS_PRESENT = DIRECTORY.is_dir()
_PLACEHOLDER_ID = "missing-table"
_SOURCES = """\
The data belongs to its authors and is not distributed with Tilework. It comes from the FIMI
repository (with retail by Brijs et al. and BMS-WebView from KDD Cup 2000), the UCI Machine Learning
Repository, HP Labs' role mining data (Ene et al., SACMAT 2008), Groceries (Hahsler et al., 2006),
The Cancer Genome Atlas, SPMF, Weka, vispubdata, FiveThirtyEight and SuiteSparse, among others.
"""

requires_data = pytest.mark.public_data


def load_targets(name, directory="targets"):
    """Return a test parameter for each record of a table of expected results."""
    if not IS_PRESENT:
        return [pytest.param(None, id=_PLACEHOLDER_ID)]
    with (DIRECTORY / directory / f"{name}.tsv").open() as file:
        records = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    return [pytest.param(record, id="-".join(list(record.values())[:4])) for record in records]


def get_path(name):
    return DIRECTORY / "data" / name


@functools.cache
def read_dataset(name):
    return tw.read(get_path(name))


def describe_skipped_tests(test_ids):
    """Return the notice for the tests that were skipped because ../shared is missing."""
    notice = f"Tests skipped because the public data in ../shared is missing: {len(test_ids)}.\n"
    if n_placeholders := sum(_PLACEHOLDER_ID in test_id for test_id in test_ids):
        notice += (
            f"That counts {n_placeholders} of them once each, although they run a case for every "
            "record of a table there.\n"
        )
    return notice + _SOURCES
