import hashlib
import json
import math
import pickle
import subprocess
import sys
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tilework as tw
from tests import naive
from tests.examples import FIGURE_1, parse_baskets, small_baskets
from tilework.api.tile_sequence import get_tiling
from tilework.tiling.model.measured_tiling import MeasuredTiling
from tilework.tiling.serialization import index_lists

VERSION_1_PATH = Path(__file__).with_name("version_1.json")
VERSION_2_PATH = Path(__file__).with_name("version_2.json")


@pytest.fixture
def saved_path(tmp_path):
    tw.hyper(FIGURE_1, [[1, 2, 3, 4]]).save(tmp_path / "s.json")
    return tmp_path / "s.json"


def assert_summaries_equal(loaded, summary):
    assert list(loaded) == list(summary)
    assert (loaded.data.matrix != summary.data.matrix).nnz == 0
    assert loaded.data.row_labels == summary.data.row_labels
    assert loaded.data.item_labels == summary.data.item_labels
    assert loaded.options == summary.options


def compute_checksum(content):
    """The definition in docs/format.md."""
    text = "".join(
        f'"{name}":{json.dumps(value, sort_keys=True, separators=(",", ":"))}\n'
        for name, value in sorted(content.items())
        if name != "sha256"
    )
    return hashlib.sha256(text.encode()).hexdigest()


@pytest.mark.property
@given(rows=small_baskets(10, 9), max_tiles=st.integers(1, 9), n_kept=st.integers(0, 9))
def test_round_trip(tmp_path_factory, rows, max_tiles, n_kept):
    full = tw.hyper_plus(tw.hyper(rows), max_tiles=max_tiles)
    tiles = get_tiling(full).copy_tiles().take(np.arange(len(full))[:n_kept])
    summary = tw.Summary(MeasuredTiling(full.data, tiles, full.options))
    naive.check_metrics(summary, rows)
    path = tmp_path_factory.getbasetemp() / "round_trip.json"
    pickle.loads(pickle.dumps(summary)).save(path)
    content = json.loads(path.read_text())
    assert content["sha256"] == compute_checksum(content)
    assert_summaries_equal(tw.load(path), summary)


@pytest.mark.parametrize(
    ("rows", "saved_field", "omitted_field"),
    [("ab ab a", "false_positives", "covered"), ("a b c d", "covered", "false_positives")],
)
def test_the_smaller_cell_set_is_saved(tmp_path, rows, saved_field, omitted_field):
    tw.hyper_plus(tw.hyper(parse_baskets(rows)), max_tiles=1).save(tmp_path / "s.json")
    content = json.loads((tmp_path / "s.json").read_text(), parse_constant=pytest.fail)
    assert content[saved_field]["rows"]
    assert omitted_field not in content


@pytest.mark.parametrize("text", ["plain", chr(0xD800), chr(0xDC00), "\U0001f600", "\x7f/"])
def test_labels_keep_their_types(tmp_path, text):
    labels = ["007", 7, 2.5, math.inf, True, ("a", (1,)), date(2020, 1, 2), datetime(2020, 1, 2, 3)]
    labels += [Decimal("1.10"), b"\xff", 'é\n"', text, 2**70, -(10**400), 1e22, 1e-7]
    summary = tw.hyper([labels])
    summary.save(tmp_path / "s.json")
    loaded = tw.load(tmp_path / "s.json").data.item_labels
    assert [(type(x), x) for x in loaded] == [(type(x), x) for x in summary.data.item_labels]


def test_a_nan_label_is_saved_as_standard_json(tmp_path):
    data = tw.Transactions(tw.as_transactions([[0]]).matrix, [math.nan])
    tw.hyper(data).save(path := tmp_path / "s.json")
    content = json.loads(path.read_text(), parse_constant=pytest.fail)
    assert content["row_labels"] == [{"float": "nan"}]
    assert math.isnan(tw.load(path).data.row_labels[0])


def test_numpy_labels_are_saved_as_python_values(tmp_path):
    data = tw.Transactions(
        tw.as_transactions([[0, 1]]).matrix, np.array([5]), [(np.int8(1),), 2**70]
    )
    tw.hyper(data).save(tmp_path / "s.json")
    loaded = tw.load(tmp_path / "s.json").data
    assert (loaded.row_labels, loaded.item_labels) == ((5,), ((1,), 2**70))


def test_a_failed_save_preserves_the_existing_file(saved_path):
    before = saved_path.read_bytes()
    with pytest.raises(tw.InputError, match="cannot save the label"):
        tw.hyper([[object()]]).save(saved_path)
    assert saved_path.read_bytes() == before


def test_version_1_loads():
    summary = tw.load(VERSION_1_PATH)
    assert naive.get_tiles(summary) == [({0, 1, 2}, {"a", "b"})]
    assert summary.data.item_labels == ("a", "b", "c")
    assert summary.data.matrix.toarray().tolist() == [[1, 1, 0], [1, 1, 0], [1, 0, 0], [0, 0, 1]]
    assert summary.options["max_false_positives"] == math.inf


def test_version_1_is_saved_as_version_2_with_default_names(tmp_path):
    tw.load(VERSION_1_PATH).save(path := tmp_path / "s.json")
    expected = json.loads(VERSION_1_PATH.read_text()) | {"version": 2}
    expected["tile_names"] = {"names": ["b + a"], "given": [], "retired": []}
    assert json.loads(path.read_text()) == expected | {"sha256": compute_checksum(expected)}


def test_version_2_loads_and_is_saved_byte_for_byte(tmp_path):
    summary = tw.load(VERSION_2_PATH)
    assert naive.get_tiles(summary) == [(set(range(12)), {"jam", "scone", "tea"})]
    assert summary.assign([["tea", "jam", "scone"], ["tea"]]).row_matrix.nonzero()[0].tolist() == [
        0
    ]
    assert (summary.figures()["stability"].tolist(), summary.tile_names) == ([1], ("Cream tea",))
    summary.save(path := tmp_path / "s.json")
    assert path.read_bytes() == VERSION_2_PATH.read_text().encode()


def load_edited(source, path, edit):
    content = json.loads(source.read_text())
    edit(content)
    path.write_text(json.dumps(content | {"sha256": compute_checksum(content)}))
    return tw.load(path)


def test_only_version_1_ignores_an_unknown_field(tmp_path):
    def add_field(content):
        content["later"] = {"rows": [0], "items": [0]}

    assert len(load_edited(VERSION_1_PATH, tmp_path / "s.json", add_field)) == 1
    with pytest.raises(tw.InputError, match="'later' of a newer release"):
        load_edited(VERSION_2_PATH, tmp_path / "s.json", add_field)


@pytest.mark.parametrize(
    "edit",
    [
        lambda model: model.update(link="probit"),
        lambda model: model.update(row_shape=0),
        lambda model: model["item_rates"].pop(),
        lambda model: model["item_offsets"].__setitem__(0, -1),
        lambda model: model["tiles"].clear(),
        lambda model: model["tiles"][0].update(prior=1),
        lambda model: model["tiles"][0].update(evidence=None),
        lambda model: model["tiles"][0]["densities"].pop(),
        lambda model: model["tiles"].append(model["tiles"][0] | {"items": [0, 1, 999]}),
        lambda model: model["tiles"].append(model["tiles"][0] | {"items": [1, 1, 2]}),
        lambda model: model["tiles"].append(model["tiles"][0] | {"items": [0, 1, 1.5]}),
    ],
)
def test_an_invalid_model_is_rejected(tmp_path, edit):
    with pytest.raises(tw.InputError, match="not a valid summary"):
        load_edited(VERSION_2_PATH, tmp_path / "s.json", lambda content: edit(content["model"]))


def test_loading_and_saving_do_not_import_polars(tmp_path):
    """Polars hangs in a process that was forked after its threads had started."""
    code = (
        "import pathlib, sys, tilework as tw\n"
        "from tilework.api.tile_sequence import get_tiling\n"
        "from tilework.tiling.serialization.json_file import save_json\n"
        "save_json(get_tiling(tw.load(sys.argv[1])), pathlib.Path(sys.argv[2]))\n"
        "assert 'polars' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, VERSION_1_PATH, tmp_path / "s.json"], check=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ensure_ascii", [True, False])
def test_reformatting_preserves_the_checksum(tmp_path, encoding, ensure_ascii):
    summary = tw.hyper([*FIGURE_1, ["é"]])
    summary.save(path := tmp_path / "s.json")
    text = json.dumps(json.loads(path.read_text()), indent=4, ensure_ascii=ensure_ascii)
    path.write_text(text, encoding=encoding)
    assert_summaries_equal(tw.load(path), summary)


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda text: text[: len(text) // 2], "truncated"),
        (lambda text: text.replace("[1,2,3,4,5,6]", "[1,2,3,4,5,7]"), "edited"),
        (lambda text: text.replace('"version":2', '"version":3'), "upgrade Tilework"),
        (lambda text: text.replace('"version":2', '"version":"2"'), "edited"),
        (lambda text: text.replace('"sha256"', '"other"'), "edited"),
        (lambda text: text + "}", "damaged"),
        (lambda text: "[" * 100_000, "not a Tilework summary"),
        (lambda text: "", "not a Tilework summary"),
        (lambda text: "[1]", "not a Tilework summary"),
    ],
)
def test_a_corrupt_file_is_rejected_with_the_cause(saved_path, corrupt, message):
    saved_path.write_text(corrupt(saved_path.read_text()))
    with pytest.raises(tw.InputError, match=message):
        tw.load(saved_path)


@pytest.mark.parametrize(
    "fields",
    [
        *({"tiles": [{"rows": rows, "items": [0]}]} for rows in ([6], [-1], [], [0.5], [[0]], 3)),
        *({"tiles": [{"rows": rows, "items": [0]}]} for rows in ([2**32], [True], "0,1", [[0, 1]])),
        {"tiles": [{"rows": [0]}]},
        {"tiles": {}},
        {"shape": [10**12, 6]},
        {"shape": "x"},
        {"item_labels": [1]},
        {"figures": {}},
        {"uncovered": {"rows": [0], "items": []}},
        {"reading": {}},
    ],
)
@pytest.mark.parametrize("chunk_size", [1, 1000])
def test_invalid_fields_with_a_valid_checksum_are_rejected(
    saved_path, monkeypatch, fields, chunk_size
):
    monkeypatch.setattr(index_lists, "_CHUNK_SIZE", chunk_size)
    content = json.loads(saved_path.read_text()) | fields
    content["sha256"] = compute_checksum(content)
    saved_path.write_text(json.dumps(content))
    with pytest.raises(tw.InputError, match="not a valid summary"):
        tw.load(saved_path)


@pytest.mark.parametrize("indent", [None, 2])
def test_long_lists_are_standard_json(tmp_path, monkeypatch, indent):
    monkeypatch.setattr(index_lists, "_CHUNK_SIZE", 300)
    json_like_label = '"rows":[' + "1," * 999 + "1]"
    summary = tw.summarize([["a", "b"], ["a", "b", json_like_label]] * 700, max_tiles=1)
    summary.save(path := tmp_path / "s.json")
    content = json.loads(path.read_text())
    assert content["tiles"] == [{"rows": list(range(1400)), "items": [1, 2]}]
    assert content["uncovered"] == {"rows": list(range(1, 1400, 2)), "items": [0] * 700}
    path.write_text(json.dumps(content, indent=indent))
    loaded = tw.load(path)
    assert loaded.data.item_labels == (json_like_label, "a", "b")
    assert (loaded.data.matrix != summary.data.matrix).nnz == 0


@pytest.mark.parametrize("chunk_size", [1, 2, 3, 7])
def test_many_tiles_are_standard_json_in_any_key_order(tmp_path, monkeypatch, chunk_size):
    monkeypatch.setattr(index_lists, "_CHUNK_SIZE", chunk_size)
    summary = tw.hyper([*FIGURE_1, ['"tiles":[]']])
    summary.save(path := tmp_path / "s.json")
    content = json.loads(path.read_text())
    assert content["tiles"] == [
        {"rows": rows.nonzero()[0].tolist(), "items": items.nonzero()[0].tolist()}
        for rows, items in zip(
            summary.row_matrix.T.toarray(), summary.item_matrix.toarray(), strict=True
        )
    ]
    content["tiles"][1] = dict(reversed(content["tiles"][1].items()))
    path.write_text(json.dumps(content, indent="\t"))
    assert_summaries_equal(tw.load(path), summary)
