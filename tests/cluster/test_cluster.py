"""On a real cluster of worker processes, which listens on the loopback interface only."""

import inspect
import math
import os
import pickle
import re
import signal
import socket
import sys
import time
from collections import Counter
from pathlib import Path
from threading import Event, Thread

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import psutil
import pytest
from distributed import get_task_stream, get_worker
from scipy import sparse

import tilework as tw
from tests import naive
from tilework.cli import main
from tilework.cli.options.reading import ReadingOptions
from tilework.cli.options.scheduler import open_cluster_input
from tilework.cluster import (
    branches,
    connection,
    covering,
    directory_reader,
    partitioned_data,
    partitioned_summary,
    schedule,
    shuffle,
)
from tilework.core.errors import Parameter, Suggestion
from tilework.mining.rules import generation
from tilework.tiling.assignment.row_cover import get_assignment_weights

COLUMNS = {"row": "who", "item": "what"}
TIMEOUT = 60  # Seconds.


@pytest.fixture(scope="module")
def client():
    with tw.cluster.connect("local", n_workers=2, threads_per_worker=1) as client:
        yield client


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def build_pair_table(data):
    """A shuffled table of (row, item) records, some of them duplicated."""
    rows, items = data.matrix.nonzero()
    table = pd.DataFrame({"who": rows, "what": [f"i{item}" for item in items]})
    return pd.concat([table, table[:20]]).sample(frac=1, random_state=0).reset_index(drop=True)


def partition_table(table):
    return dd.from_pandas(table, npartitions=3)


PLANTED = build_pair_table(
    tw.datasets.planted_tiles(3000, 80, 8, items_per_tile=7, strays=0.02).data
)


@pytest.mark.parametrize("kind", ["all", "closed", "maximal"])
@pytest.mark.parametrize(
    "options",
    [{"min_support": 0.1}, {"min_count": 3, "task_ones": 25, "min_length": 2, "max_length": 4}],
)
def test_mining_matches_enumeration(client, kind, options):
    cells = np.random.default_rng(3).random((40, 7)) < [0.2, 0.3, 0.5, 0.5, 0.7, 0.9, 1]
    table = build_pair_table(tw.as_transactions(np.c_[cells, cells[:, 2]]))
    rows = [frozenset(items) for _, items in table.groupby("who").what]
    sets = tw.cluster.mine(partition_table(table), kind, **COLUMNS, **options, client=client)
    lengths = {name: value for name, value in options.items() if name.endswith("length")}
    expected = naive.apply_constraints(naive.mine(rows, kind, sets.min_count), **lengths)
    assert len(sets) == len(expected) > 0
    assert {frozenset(items): count for items, count in sets} == expected


DENSE = build_pair_table(
    tw.as_transactions(np.random.default_rng(4).random((60, 8)) < np.linspace(0.95, 0.3, 8))
)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("all", {"top": 25, "min_length": 2, "exclude": "i1"}),
        ("all", {"min_count": 5, "include": ["i6", "i0"]}),
        ("all", {"min_count": 5, "include": ["i6", "i0"], "max_length": 1}),
        ("closed", {"top": 12, "task_ones": 150}),
        ("closed", {"min_count": 4, "include": "i3", "exclude": ["i1", "i7"]}),
        ("closed", {"min_count": 50, "include": "i7"}),
        ("maximal", {"top": 5, "min_count": 6, "exclude": "i5"}),
    ],
    ids=str,
)
def test_selected_itemsets_and_their_rules_equal_the_local_ones(client, monkeypatch, kind, options):
    monkeypatch.setattr(generation, "_MIN_REMOTE_BATCH_SIZE", 20)
    sets = tw.cluster.mine(partition_table(DENSE), kind, **COLUMNS, **options, client=client)
    options = {name: value for name, value in options.items() if name != "task_ones"}
    local = tw.mine(tw.as_transactions(DENSE, **COLUMNS), kind, **options).sort()
    assert (list(sets), sets.min_count) == (list(local), local.min_count)
    assert list(tw.rules(sets, min_confidence=0.4)) == list(tw.rules(local, min_confidence=0.4))


@pytest.mark.parametrize("kind", ["all", "closed"])
def test_mining_of_shuffled_and_projected_rows_equals_the_local_one(client, monkeypatch, kind):
    monkeypatch.setattr(partitioned_data, "_MAX_PARTITION_PAIRS", 100)
    monkeypatch.setattr("tilework.cluster.mining._MAX_BROADCAST_NONZEROS", 0)
    options = {"min_count": 9, "exclude": "i2"}
    sets = tw.cluster.mine(partition_table(DENSE), kind, **COLUMNS, **options, client=client)
    local = tw.mine(tw.as_transactions(DENSE, **COLUMNS), kind, **options).sort()
    assert list(sets) == list(local)
    assert list(tw.rules(sets, min_confidence=0.4)) == list(tw.rules(local, min_confidence=0.4))


def test_top_breaks_very_many_ties_in_item_order(client):
    """All subsets of the 40 items of rows 0 and 1 tie. The other rows reverse the items' ranks."""
    rows = [range(40), range(40), *([item] for item in range(20))]
    table = build_pair_table(tw.as_transactions(rows))
    options = {"top": 60, "min_length": 4}
    sets = tw.cluster.mine(partition_table(table), **COLUMNS, **options, client=client)
    assert list(sets) == list(tw.mine(tw.as_transactions(table, **COLUMNS), **options))
    with pytest.raises(tw.InputError, match="maximality depends on a threshold"):
        tw.cluster.mine(partition_table(table), "maximal", **COLUMNS, top=3, client=client)


@pytest.mark.parametrize("command", ["mine", "rules"])
def test_command_output_equals_the_local_one(client, tmp_path, capfd, command):
    DENSE.to_csv(tmp_path / "a.csv", index=False)
    flags = ["--row", "who", "--item", "what", "--kind", "closed", "--top", "9", "-o", "-"]
    flags += ["--include", "i2", "--without", "i1"]
    flags += ["--consequent", "i0"] if command == "rules" else []
    assert not main([command, str(tmp_path / "a.csv"), *flags])
    expected = capfd.readouterr().out
    flags += ["--scheduler", client.scheduler.address]
    assert not main([command, str(tmp_path), *flags])
    assert capfd.readouterr().out == expected
    assert main([command, str(tmp_path), *flags, "--without", "i99"]) == 2
    assert "--without has items that the data lacks" in capfd.readouterr().err


def test_itemsets_equal_the_local_result(client):
    local = tw.mine(tw.as_transactions(PLANTED, **COLUMNS), min_count=200, max_length=3).sort()
    sets = tw.cluster.mine(
        partition_table(PLANTED), **COLUMNS, min_count=200, max_length=3, client=client
    )
    assert sets.to_polars().equals(local.to_polars())
    assert list(tw.rules(sets[:], min_lift=3)) == list(tw.rules(local, min_lift=3))
    assert list(tw.rules(sets.filter(min_length=3))) == list(tw.rules(local.filter(min_length=3)))
    copy = pickle.loads(pickle.dumps(sets))
    assert list(tw.rules(copy, min_lift=3)) == list(tw.rules(local, min_lift=3))
    with pytest.raises(tw.InputError, match="on a cluster"):
        tw.rules(copy.filter(min_length=2))
    with pytest.raises(tw.InputError, match="more than 50 itemsets"):
        tw.cluster.mine(
            partition_table(PLANTED), **COLUMNS, min_count=200, max_results=50, client=client
        )
    assert not len(
        tw.cluster.mine(partition_table(PLANTED), **COLUMNS, min_count=10**6, client=client)
    )


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sample_ones": 10**6},
        {"max_false_positives": 0.05},
        {"max_tiles": 5},
        {"max_tiles": 5, "max_false_positives": 0.02},
        {"max_tiles": 5, "max_false_positives": "auto"},
        {"max_tiles": 5, "max_false_positives": math.inf, "sample_ones": 500},
    ],
    ids=str,
)
def test_summary_meets_its_limits_and_is_close_to_the_local_one(client, options):
    options = {"sample_ones": 8000, "effort": 0.2} | options
    result = tw.cluster.summarize(partition_table(PLANTED), **COLUMNS, **options, client=client)
    summary = result.compute()
    nonzeros = set(PLANTED.itertuples(index=False, name=None))
    cells = {(row, item) for tile in summary for row in tile.rows for item in tile.items}
    assert (result.covered, result.false_positives) == (
        len(cells & nonzeros),
        len(cells - nonzeros),
    )
    assert (len(result), result.cost) == (len(summary), sum(tile.cost for tile in summary))
    budget = options.get("max_false_positives", 0)
    assert budget == "auto" or result.false_positives <= budget * len(nonzeros)
    del options["sample_ones"]
    local = tw.summarize(tw.as_transactions(PLANTED, **COLUMNS), **options)
    if "max_tiles" in options:
        assert len(result) <= 5
        assert result.covered >= (1 if budget == math.inf else 0.95) * local.covered
    else:
        assert result.covered == len(nonzeros)
        assert result.cost <= 1.05 * local.cost


def test_the_workers_write_the_rows(client, tmp_path):
    result = tw.cluster.summarize(partition_table(PLANTED), **COLUMNS, effort=0.05, client=client)
    result.to_parquet(tmp_path / "out")
    tables = (
        pl.read_parquet(tmp_path / "out" / name) for name in ("row_tile", "tile_item.parquet")
    )
    cells = next(tables).join(next(tables), on="tile").select("row_name", "item")
    assert set(cells.rows()) == set(PLANTED.itertuples(index=False, name=None))
    with pytest.raises(tw.InputError, match="exists already"):
        result.to_parquet(tmp_path / "out")


@pytest.mark.parametrize("budget", [0, "auto", math.inf])
def test_the_workers_write_false_negatives_and_false_positives(client, tmp_path, budget):
    limits = {"max_tiles": 3, "max_false_positives": budget, "effort": 0.05}
    tw.cluster.summarize(partition_table(PLANTED), **COLUMNS, **limits, client=client).to_parquet(
        output_directory := tmp_path / "out"
    )
    row_tile = pl.read_parquet(output_directory / "row_tile")
    joined = row_tile.join(pl.read_parquet(output_directory / "tile_item.parquet"), on="tile")
    cells = set(joined.select("row_name", "item").rows())
    nonzeros = set(PLANTED.itertuples(index=False, name=None))
    assert cells != nonzeros
    for name, expected in ("missed", nonzeros - cells), ("extra", cells - nonzeros):
        assert (output_directory / name).exists() == bool(expected)
        if expected:
            assert sorted(pl.read_parquet(output_directory / name).rows()) == sorted(expected)


def test_a_partition_writes_its_errors_in_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr(partitioned_summary, "_CELLS_PER_CHUNK", 20)
    random = np.random.default_rng(0)
    dense, memberships, items = (random.random(shape) < 0.4 for shape in [(30, 8), (30, 3), (3, 8)])
    matrix, row_matrix, item_matrix = (
        tw.as_transactions(x).matrix for x in (dense, memberships, items)
    )
    tile_items = item_matrix, range(8)
    partitioned_summary._write_errors(matrix, row_matrix, list(range(30)), tile_items, tmp_path, 0)
    cells = memberships @ items
    for name, expected in ("missed", dense & ~cells), ("extra", cells & ~dense):
        assert len(list((tmp_path / name).iterdir())) > 1
        written = sorted(pl.read_parquet(tmp_path / name).rows())
        assert written == list(map(tuple, np.argwhere(expected).tolist()))


def test_local_cluster_listens_on_loopback_only(client):
    processes = psutil.Process(), *psutil.Process().children(recursive=True)
    sockets = [entry for process in processes for entry in process.net_connections("inet")]
    assert {entry.laddr.ip for entry in sockets if entry.status == psutil.CONN_LISTEN} == {
        "127.0.0.1"
    }


def test_mine_and_summarize_commands(client, tmp_path, capfd, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    PLANTED[:9000].to_csv("in/a.csv.gz", index=False, sep=";")
    PLANTED[9000:].to_parquet("in/b.parquet")
    PLANTED[:0].to_csv("in/empty.csv", index=False)
    Path("in/_SUCCESS").touch()
    source = "in", "--row", "WHO", "--item", "what", "--scheduler", client.scheduler.address
    assert not main(["mine", *source, "--kind", "closed", "--min-count", "200", "-o", "s.parquet"])
    local = tw.mine(tw.as_transactions(PLANTED, **COLUMNS), "closed", min_count=200)
    assert pl.read_parquet("s.parquet").equals(local.sort().to_polars())
    assert not main(["summarize", *source, "--effort", "0.05", "-o", "s.json", "-o", "t.parquet"])
    assert tw.load("s.json").covered == local.data.n_ones
    assert Path("t.parquet/tile_item.parquet").exists()
    assert main(["mine", *source, "--min-count", "9", "--item", "which"]) == 2
    assert "the columns who, what" in capfd.readouterr().err


def mine_directory(client, directory, *options):
    command = "mine", directory, "--scheduler", client.scheduler.address, *options
    return main(list(map(str, command)))


def test_excluding_items_keeps_their_rows(client, tmp_path):
    (directory := tmp_path / "in").mkdir()
    (directory / "a.csv").write_text("who,what\n1,tea\n1,jam\n2,tea\n2,bag\n3,bag\n")
    (directory / "b.csv").write_text("who,what\n4,bag\n")
    options = "--row", "who", "--item", "what", "--exclude", "bag", "--min-support", 0.3
    assert not mine_directory(client, directory, *options, "-o", tmp_path / "s.parquet")
    assert pl.read_parquet(tmp_path / "s.parquet")["itemsets", "support"].rows() == [(["tea"], 0.5)]


def test_columns_by_position(client, tmp_path):
    (tmp_path / "a.csv").write_text("tea,1\njam,1\ntea,2\n")
    frame = tw.cluster.read_folder(tmp_path, row=[1, 1], item=0, header=False)
    assert list(tw.cluster.mine(frame, row=1, item=0, min_count=2, client=client)) == [
        (("tea",), 2)
    ]
    with pytest.raises(tw.InputError, match="both name 0"):
        tw.cluster.read_folder(tmp_path, row=0, item=0)


def test_temporary_files_and_logs_are_skipped(tmp_path):
    for name in "_day=1", "_temporary/0", "_delta_log", ".ipynb_checkpoints":
        (tmp_path / "_in" / name).mkdir(parents=True)
        (tmp_path / "_in" / name / "a.csv").write_text(f"who,what\n1,{name}\n")
    frame = tw.cluster.read_folder(tmp_path / "_in", **COLUMNS)
    assert frame.compute(scheduler="sync").what.tolist() == ["_day=1"]


def test_command_rejects_input_overwrite_and_local_options(client, tmp_path, capfd):
    (file := tmp_path / "a.csv").write_text("who,what\n1,a\n")
    columns = "--row", "who", "--item", "what"
    assert mine_directory(client, tmp_path, *columns, "--min-count", 1, "-o", file) == 2
    assert "would overwrite the input" in capfd.readouterr().err
    source = str(tmp_path), *columns, "--scheduler", client.scheduler.address
    for option, value in ("--threads", "1"), ("--max-cost", "0"), ("--max-items", "2"):
        assert main(["summarize", *source, option, value]) == 2
        assert f"{option} does not work" in capfd.readouterr().err


def test_a_closed_socket_does_not_end_the_command(client, tmp_path):
    (tmp_path / "a.csv").write_text("who,what\n1,a\n")
    previous_handler = signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        with open_cluster_input(
            client.scheduler.address, tmp_path, ReadingOptions(row=["who"], item="what")
        ):
            assert signal.getsignal(signal.SIGPIPE) == signal.SIG_IGN
        assert signal.getsignal(signal.SIGPIPE) == signal.SIG_DFL
    finally:
        signal.signal(signal.SIGPIPE, previous_handler)


@pytest.mark.parametrize("budget", [0, math.inf])
def test_a_full_cover_among_very_many_tiles(budget):
    """The rows contain only item 0. With false positives, no tile has that as its rarest item."""
    n_items = 3000
    tiles = sparse.csr_array(np.eye(n_items, dtype=bool) | (np.arange(n_items) == 0))[
        1 if budget else 0 :
    ]
    counts = np.r_[9 if budget else 1, np.full(n_items - 1, 5)]
    candidates = covering.Candidates(tiles, np.full(tiles.shape[0], 2), np.zeros(0, int), counts)
    partition = sparse.csr_array(np.tile(np.arange(n_items) == 0, (50, 1)))
    previous = sparse.csr_array((50, 0), dtype=bool)
    settings = covering.PassSettings(
        get_assignment_weights(budget, n_items),
        schedule.SINGLE_PASS.reassign,
        (0, 0),
        only_counts=False,
        covers_all=False,
    )
    assert covering.reassign_partition(partition, previous, candidates, settings).covered < 50
    assignment, *metrics = covering.reassign_partition(
        partition, previous, candidates, settings._replace(covers_all=True)
    )
    assert (assignment.nnz, *metrics) == (50, 50, 50 if budget else 0)


NOISY = tw.datasets.planted_tiles(3000, 120, 6, removed=0.1, strays=0.2, seed=1)


def test_discovery_on_all_rows_gives_the_local_tiles(client):
    table = build_pair_table(NOISY.data)
    result = tw.cluster.discover_tiles(
        partition_table(table), **COLUMNS, max_tiles=4, client=client
    )
    fetched, local = result.compute(), tw.discover_tiles(tw.as_transactions(table, **COLUMNS))
    assert [(set(t.rows), t.items) for t in fetched] == [(set(t.rows), t.items) for t in local[:4]]
    assert np.array_equal(result.evidence, local.evidence[:4])
    for metric in "cost", "covered", "false_positives":
        assert getattr(result, metric) == getattr(fetched, metric)
    assert f"{local.evidence[0]:,.0f} bits" in repr(result)
    assert (fetched.assign(fetched.data).row_matrix != fetched.row_matrix).nnz == 0


def test_discovery_on_a_sample_assigns_all_rows(client):
    frame, sample_ones = partition_table(build_pair_table(NOISY.data)), NOISY.data.n_ones // 5
    result = tw.cluster.discover_tiles(frame, **COLUMNS, sample_ones=sample_ones, client=client)
    found = {frozenset(tile.items): set(tile.rows) for tile in result.compute()}
    assert len(found) == 6
    for rows, items in zip(NOISY.row_matrix.T.toarray(), NOISY.item_matrix.toarray(), strict=True):
        found_rows = found[frozenset(f"i{item}" for item in np.flatnonzero(items))]
        assert len(found_rows ^ set(np.flatnonzero(rows))) < 0.02 * rows.sum()


def test_discovery_from_the_command(client, tmp_path, capfd):
    (directory := tmp_path / "pairs").mkdir()
    arguments = ["discover", str(directory), "--row", "who", "--item", "what"]
    arguments += ["--scheduler", client.scheduler.address]
    for data, expected in (NOISY.data, "6 tiles"), (NOISY.data.shuffled(1), "No structure"):
        build_pair_table(data).to_parquet(directory / "0.parquet")
        assert main(arguments) == 0
        assert expected in capfd.readouterr().out
    assert main([*arguments, "--stability"]) == 2
    assert "--stability does not work with --scheduler" in capfd.readouterr().err


def test_closed_or_invalid_client_is_rejected(client, tmp_path):
    with tw.cluster.connect(client.scheduler.address) as closed:
        result = tw.cluster.summarize(
            partition_table(PLANTED[:50]), **COLUMNS, effort=0.05, client=closed
        )
    for fetch_rows in result.compute, lambda: result.to_parquet(tmp_path / "out"):
        with pytest.raises(tw.InputError, match="its client closed"):
            fetch_rows()
    for invalid_client in closed, client.scheduler.address:
        with pytest.raises(tw.InputError, match="that is connected"):
            tw.cluster.mine(partition_table(PLANTED), **COLUMNS, min_count=1, client=invalid_client)


def test_loss_of_all_workers_and_of_the_scheduler(monkeypatch, capfd):
    short_timeout = dask.config.set(
        {"distributed.comm.timeouts.connect": "2s"}
    )  # Speeds up closing.
    with (
        short_timeout,
        tw.cluster.connect("local", n_workers=1, threads_per_worker=1) as own_client,
    ):
        with pytest.raises(ValueError, match="invalid literal"):
            connection.fetch_result(own_client, connection.submit_task(own_client, int, "x"))
        assert not capfd.readouterr().err
        monkeypatch.setattr(connection, "_TIMEOUT", 0.1)
        own_client.cluster.scale(0)
        wait_until(lambda: not own_client.nthreads())
        task = connection.submit_task(own_client, int, "1")
        with pytest.raises(tw.InputError, match="have left the cluster"):
            connection.fetch_result(own_client, task)
        own_client.cluster.sync(own_client.cluster.scheduler.close)
        with (
            pytest.raises(tw.InputError, match="scheduler disconnected"),
            connection.explain_worker_loss(),
        ):
            connection.fetch_result(own_client, task)


def test_unreachable_scheduler_and_missing_dask(tmp_path, capfd, monkeypatch):
    (tmp_path / "a.csv").write_text("who,what\n1,a\n")
    command = ["mine", str(tmp_path), "--row", "who", "--item", "what", "--min-count", "1"]
    monkeypatch.setattr("tilework.cluster.connection._TIMEOUT", 0.5)
    with socket.socket() as closed:  # Bound, which reserves the port, but not listening.
        closed.bind(("127.0.0.1", 0))
        assert main([*command, "--scheduler", f"127.0.0.1:{closed.getsockname()[1]}"]) == 2
    assert re.search("no Dask scheduler answers.*check --scheduler", capfd.readouterr().err)
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "tilework.cluster")
    monkeypatch.delattr(tw, "cluster")
    assert main([*command, "--scheduler", "local"]) == 2
    assert "pip install 'tilework[dask]'" in capfd.readouterr().err


def test_paused_workers_are_reported_or_resumed(client, monkeypatch):
    def set_pause_fraction(fraction, dask_worker):
        dask_worker.memory_manager.memory_pause_fraction = fraction

    def resume_worker(dask_worker):
        set_pause_fraction(0.8, dask_worker)

    def create_event(dask_worker):
        dask_worker.finish_event = Event()

    def run_while_paused():
        set_pause_fraction(1e-9, get_worker())
        return get_worker().finish_event.wait(TIMEOUT)

    def finish_after_stall_limit(dask_worker):
        """Replaces `release_memory`, which the client runs on paused workers at each poll."""
        dask_worker.poll_count = getattr(dask_worker, "poll_count", 0) + 1
        if dask_worker.poll_count > 2 * max_stalled_polls:
            dask_worker.finish_event.set()

    address, max_stalled_polls = next(iter(client.nthreads())), connection._MAX_STALLED_POLLS
    monkeypatch.setattr(connection, "_TIMEOUT", 0.2)
    client.run(create_event)
    try:
        with monkeypatch.context() as patch:  # A paused worker that executes a task is not stalled.
            patch.setattr(connection, "release_memory", finish_after_stall_limit)
            assert connection.fetch_result(client, client.submit(run_while_paused, workers=address))
        with pytest.raises(tw.InputError, match="paused for lack of memory"):
            connection.fetch_result(client, client.submit(int, workers=address))
        client.run(set_pause_fraction, 1e-9)
        with pytest.raises(tw.InputError, match="paused for lack of memory"):
            tw.cluster.mine(partition_table(PLANTED), **COLUMNS, min_count=100, client=client)
        monkeypatch.setattr(connection, "release_memory", resume_worker)
        assert connection.fetch_result(client, client.submit(abs, -7)) == 7
    finally:
        client.run(set_pause_fraction, 0.8)


def test_mining_survives_a_killed_worker(client):
    """The worker is killed once it stores a mining task's result, which Dask must recompute."""
    process_ids, killed_addresses = client.run(os.getpid), []
    task_names = {
        name
        for name, function in inspect.getmembers(branches, inspect.isfunction)
        if function.__module__ == branches.__name__
    }

    def try_kill_worker():
        for address, keys in client.has_what().items():
            if any(str(key).partition("-")[0] in task_names for key in keys):
                psutil.Process(process_ids[address]).kill()
                killed_addresses.append(address)
                return True
        return False

    (kill_thread := Thread(target=wait_until, args=[try_kill_worker])).start()
    options = {"kind": "closed", "min_count": 100}
    sets = tw.cluster.mine(
        partition_table(PLANTED), **COLUMNS, **options, task_ones=20_000, client=client
    )
    assert killed_addresses
    kill_thread.join()
    assert list(sets) == list(tw.mine(tw.as_transactions(PLANTED, **COLUMNS), **options).sort())


def test_error_from_a_worker_keeps_its_parameter_and_value(client, tmp_path, capfd, monkeypatch):
    def raise_error(*arguments):
        raise tw.InputError(
            Parameter("row", ["`a`"]), " is `a`; give ", Suggestion("header", False)
        )

    with pytest.raises(tw.InputError) as raised:
        connection.fetch_result(client, connection.submit_task(client, raise_error))
    assert (raised.value.parameter, raised.value.value) == ("row", ["`a`"])
    assert str(raised.value) == "`row` is `a`; give `header=False`"
    (tmp_path / "a.csv").write_text("who,what\n1,a\n")
    monkeypatch.setattr(directory_reader, "_read_pairs", raise_error)
    assert mine_directory(client, tmp_path, "--row", "who", "--item", "what", "--min-count", 1) == 2
    assert capfd.readouterr().err.endswith("tilework: --row is `a`; give --no-header\n")


def test_a_killed_worker_repeats_only_its_own_share_of_a_summary(client):
    """Recomputed partitions must be consistent with the results that survive elsewhere."""
    client.wait_for_workers(2)
    options = {"effort": 0.05, "sample_ones": 5000, "client": client}
    table = PLANTED.assign(who=PLANTED["who"].map("user {}".format))
    with get_task_stream(client) as first_run:
        summary = tw.cluster.summarize(dd.from_pandas(table, npartitions=4), **COLUMNS, **options)
    expected = summary.compute()

    def count_lost(tasks):
        return sum(address in client.who_has([task])[task.key] for task in tasks)

    address = min(client.who_has(summary._row_matrices[:1]).popitem()[1])
    max_pass_tasks = schedule.EXACT_SCHEDULE.pass_count * count_lost(summary._row_matrices)
    lost_input_count = count_lost(summary._data.shuffle_inputs)
    process_id = client.run(os.getpid)[address]
    with get_task_stream(client) as recovery:
        psutil.Process(process_id).kill()
        wait_until(lambda: address not in client.nthreads())
        assert list(summary.compute()) == list(expected)
    # The workers also recompute what earlier tests left on them.
    keys = {task["key"] for task in first_run.data} & {task["key"] for task in recovery.data}
    repeated = Counter(str(key).partition("-")[0] for key in keys)
    assert 0 < repeated["reassign_partition"] <= max_pass_tasks
    assert repeated["_encode_pairs"] <= lost_input_count
    assert not repeated["summarize_samples"] + repeated["compute_totals"]
    reversed_frame = dd.from_pandas(table[::-1].reset_index(drop=True), npartitions=4)
    assert list(tw.cluster.summarize(reversed_frame, **COLUMNS, **options).compute()) == list(
        expected
    )


def test_a_shuffle_in_several_stages_joins_equal_row_labels(client, monkeypatch):
    """The row labels are integers in some input partitions, and floats in the others."""
    monkeypatch.setattr(shuffle, "_FAN_OUT", 2)
    tables = [DENSE[index::5].astype({"who": float if index % 2 else int}) for index in range(5)]
    frame = dd.from_map(lambda i: tables[i], range(5), meta=DENSE[:0], enforce_metadata=False)
    data = partitioned_data.PartitionedData.from_frame(frame, "who", "what", client)
    parts = zip(client.gather(data.partitions), client.gather(data.row_labels), strict=True)
    pairs = [
        (labels[row], data.item_labels[item])
        for matrix, labels in parts
        for row, item in zip(*matrix.nonzero(), strict=True)
    ]
    assert sorted(pairs) == sorted(set(DENSE.itertuples(index=False, name=None)))
    assert (len(data.partitions), data.n_rows) == (5, DENSE["who"].nunique())


@pytest.mark.parametrize("shape", [(0, 0), (0, 3), (50, 1), (50, 30)])
def test_pair_counts_equal_the_dense_product(shape):
    cells = np.random.default_rng(0).random(shape) < 0.3
    result = covering.PartitionResult(sparse.csr_array(cells), 0, 0)
    pair_counts = covering.compute_totals(result, counts_pairs=True).pair_counts
    assert np.array_equal(pair_counts.toarray(), np.triu(cells.T.astype(int) @ cells, 1))


def test_several_item_columns_and_empty_rows(client, tmp_path):
    (tmp_path / "a.csv").write_text("who,app,what\n1,x,admin\n1,y,admin\n2,x,admin\n3,,\n4,z,z\n")
    columns = {"row": "who", "item": ["app", "what"]}
    frame = tw.cluster.read_folder(tmp_path, **columns, keep_empty_rows=True, exclude="z / z")
    sets = tw.cluster.mine(frame, **columns, max_length=1, min_count=1, client=client)
    assert list(sets) == [((("x", "admin"),), 2), ((("y", "admin"),), 1)]
    assert sets.supports.tolist() == [0.5, 0.25]


@pytest.mark.parametrize("name", ["summarize", "discover_tiles"])
def test_constraints_are_refused_by_name(client, name):
    with pytest.raises(tw.InputError, match="`protected_items` does not work on a cluster"):
        getattr(tw.cluster, name)(
            partition_table(PLANTED), **COLUMNS, protected_items=[1], client=client
        )
