"""With NUMBA_DISABLE_JIT=1, kernels run as plain Python and give the same results."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from tests.core.jit import workload
from tilework.core.jit.interpreter import interpret_kernel
from tilework.core.jit.numba_internals import IS_JIT_DISABLED, compile_kernel

HIGH_BIT = np.uint64(2**63)
RECORD = np.dtype([("narrow", "u4"), ("word", "u8"), ("ratio", "f8")])


class Workspace(NamedTuple):
    records: np.ndarray
    results: np.ndarray


def apply_scalar_operations(workspace):
    """Operations on which Numba differs from NumPy's scalars or from Python's."""
    record, results = workspace.records[0], workspace.results
    results[0] = record.narrow * 4 + 1
    results[1] = (record.word - 1) >> 1
    results[2] = (record.word - np.uint64(1)) >> 1
    results[3] = (~record.word + HIGH_BIT) * np.uint64(3)
    results[4] = np.uint32(record.narrow * -3) + np.uint64(-2)
    results[5] = (record.word < HIGH_BIT) + (record.narrow > 0)
    results[6] = HIGH_BIT << 1 | HIGH_BIT >> 63
    record.ratio = 3 / (2 * record.ratio - 1)
    record.narrow, record.word = record.narrow + 2, -5
    workspace.records[1] = record


@pytest.mark.skipif(IS_JIT_DISABLED, reason="NUMBA_DISABLE_JIT is set")
def test_scalar_operations_match_numba():
    def run_with(decorator):
        workspace = Workspace(np.array([(2**32 - 1, 0, 0.5)] * 2, RECORD), np.zeros(7, np.int64))
        decorator(apply_scalar_operations)(workspace)
        return [array.tolist() for array in workspace]

    assert run_with(interpret_kernel) == run_with(compile_kernel)


@pytest.fixture(scope="module")
def results_in_other_mode():
    """The workload's results in a subprocess: compiled if this one interprets, and vice versa."""
    process = subprocess.run(
        [sys.executable, "-m", workload.__name__],
        cwd=Path(__file__).parents[3],
        env=os.environ | {"NUMBA_DISABLE_JIT": str(int(not IS_JIT_DISABLED))},
        capture_output=True,
        text=True,
        check=False,
    )
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout)


@pytest.mark.slow
@pytest.mark.interpreted
@pytest.mark.parametrize("feature", workload.FEATURES)
def test_interpreted_results_equal_compiled_results(feature, results_in_other_mode):
    assert workload.run_feature(feature) == results_in_other_mode[feature]
