import threading

import pytest

from tilework.core.parallel import (
    distribute_tasks,
    limit_threads,
    map_on_threads,
    resolve_threads,
    reuse_thread_pool,
)


def test_every_task_is_processed_once():
    processed = []

    def process_tasks(tasks):
        for task in tasks:
            processed.append(task)
            yield

    distribute_tasks(range(100), process_tasks, threads=3)
    assert sorted(processed) == list(range(100))


@pytest.mark.parametrize("fails_in_main", [True, False])
def test_a_failure_stops_the_other_threads(fails_in_main):
    def process_tasks(tasks):
        if (threading.current_thread() is threading.main_thread()) == fails_in_main:
            raise KeyError
        while True:
            yield

    with pytest.raises(KeyError):
        distribute_tasks(range(2), process_tasks, threads=2)


def test_results_are_in_task_order():
    assert map_on_threads(str, range(50), threads=3) == [str(task) for task in range(50)]


def test_a_block_reuses_one_worker_and_joins_it():
    barrier = threading.Barrier(2, timeout=60)

    def get_thread(_):
        barrier.wait()
        return threading.current_thread()

    with reuse_thread_pool(2):
        used_threads = {
            thread for _ in range(3) for thread in map_on_threads(get_thread, range(2), 2)
        }
    (worker,) = used_threads - {threading.current_thread()}
    assert not worker.is_alive()


def test_an_inner_call_does_not_wait_for_a_busy_worker():
    barrier, inner_finished = threading.Barrier(2, timeout=60), threading.Event()

    def run_outer_task(_):
        barrier.wait()
        if threading.current_thread() is threading.main_thread():
            assert map_on_threads(abs, [-1, -2], 2) == [1, 2]
            inner_finished.set()
        return inner_finished.wait(60)

    assert map_on_threads(run_outer_task, range(2), 2) == [True, True]


@pytest.fixture
def _eight_cores(monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(8), raising=False)


@pytest.mark.usefixtures("_eight_cores")
def test_nested_blocks_inherit_and_restore_the_limit():
    with limit_threads(3):
        with limit_threads(None) as inherited:
            assert inherited == 3
        with pytest.raises(KeyError), limit_threads(1):
            raise KeyError(resolve_threads(None))
        assert resolve_threads(None) == 3
    assert resolve_threads(None) == 8


@pytest.mark.usefixtures("_eight_cores")
def test_the_limit_applies_on_worker_threads():
    barrier = threading.Barrier(3, timeout=60)

    def get_limit(_):
        barrier.wait()
        with limit_threads(None) as inherited:
            return inherited

    with limit_threads(3) as threads:
        assert map_on_threads(get_limit, range(3), threads) == [3, 3, 3]


def test_nested_calls_on_worker_threads_share_the_pool():
    barrier = threading.Barrier(2, timeout=60)

    def get_pool(_):
        barrier.wait()
        with reuse_thread_pool(2) as pool:
            return pool

    first, second = map_on_threads(get_pool, range(2), 2)
    assert first is second


def test_a_limit_of_one_runs_every_task_on_the_calling_thread():
    with limit_threads(1):
        used_threads = map_on_threads(
            lambda _: threading.current_thread(), range(20), resolve_threads(None)
        )
    assert set(used_threads) == {threading.current_thread()}
