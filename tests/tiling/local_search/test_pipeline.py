import time
from threading import Barrier, Event

import pytest

import tilework as tw
from tilework.tiling.local_search.context import RunOptions, SearchContext, create_context
from tilework.tiling.local_search.pipeline import run_pipelined
from tilework.tiling.local_search.strategies import neighborhood_search
from tilework.tiling.model.limits import Limits

TIMEOUT = 30


def test_an_interrupt_cancels_the_task_on_the_other_thread(monkeypatch):
    started, timed_out = Event(), Event()

    def raise_interrupt(context):
        started.wait(TIMEOUT)
        raise KeyboardInterrupt

    def run_until_cancelled(context):
        deadline = time.monotonic() + TIMEOUT
        while time.monotonic() < deadline:
            context.notify_observer()
            started.set()
        timed_out.set()

    tasks = iter([raise_interrupt, run_until_cancelled])
    monkeypatch.setattr(
        neighborhood_search, "run_pipelined", lambda context, _: run_pipelined(context, tasks)
    )
    with pytest.raises(tw.Interrupted):
        tw.summarize(tw.datasets.skewed_baskets(300, 50), max_tiles=5, threads=2)
    assert started.is_set()
    assert not timed_out.is_set()


@pytest.mark.parametrize(("effort", "expected_count"), [(1, 2), (4, 4), (16, 8)])
def test_a_longer_search_runs_more_tasks_at_once(effort, expected_count):
    data, limits = tw.datasets.skewed_baskets(300, 50), Limits.from_options(max_tiles=5)
    context = create_context(data, limits, 10**9, RunOptions(effort, 0, 8), lambda _: None)
    barrier = Barrier(expected_count, timeout=TIMEOUT)
    arrivals = run_pipelined(context, iter([lambda _: barrier.wait()] * expected_count))
    assert sorted(arrivals) == list(range(expected_count))


def test_many_concurrent_neighbors_and_chains_do_not_depend_on_the_threads(monkeypatch):
    monkeypatch.setattr(SearchContext, "concurrency", 5)
    data = tw.datasets.skewed_baskets(300, 50)
    first, second = (tw.summarize(data, max_tiles=5, effort=0.1, threads=n) for n in (1, 2))
    assert list(first) == list(second)
