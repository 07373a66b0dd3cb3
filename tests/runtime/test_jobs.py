"""Jobs take turns, and one that is paused or left stops using the cores."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event
from time import sleep

import pytest

from mobviz.runtime import jobs
from mobviz.runtime.jobs import Queue
from mobviz.runtime.parallel import core_count, thread_map


class Left(Exception):
    pass


def leave(_):
    raise Left


def test_jobs_run_in_the_order_they_came():
    queue, order = Queue(at_once=1), []
    queue.wait("first", leave)

    def run(job, queued):
        queue.wait(job, lambda ahead: queued.set())
        order.append(job)
        queue.leave(job)

    with ThreadPoolExecutor(3) as pool:
        for job in "abc":
            pool.submit(run, job, queued := Event())
            assert queued.wait(30)
        assert queue.is_crowded
        assert order == []
        queue.leave("first")
    assert order == list("abc")


def test_a_job_that_gives_up_frees_its_place():
    queue = Queue(at_once=1)
    queue.wait("first", leave)
    with pytest.raises(Left):
        queue.wait("second", leave)
    queue.leave("second")
    queue.leave("first")
    queue.wait("third", leave)
    assert not queue.is_crowded


def test_work_pauses_while_progress_blocks_and_ends_when_it_raises():
    started = []

    def pause_then_leave(_):
        sleep(0.3)
        raise Left

    with pytest.raises(Left):
        thread_map(started.append, range(1_000 * core_count()), pause_then_leave)
    assert len(started) <= 2 * core_count()


@pytest.mark.parametrize("progress", [None, lambda done: None])
def test_results_keep_their_order_and_the_first_failure_is_raised(progress):
    assert thread_map(lambda x: sleep(x % 3 / 500) or x, range(40), progress) == list(range(40))
    with pytest.raises(ValueError, match="'x'"):
        thread_map(int, [*"123", "x", "y", *"456789"], progress)


def test_a_long_job_gives_way_to_a_click(monkeypatch):
    monkeypatch.setattr(jobs, "_SHORT_S", 0)
    monkeypatch.setattr(jobs, "_GIVE_WAY_S", 60)
    reported = Event()

    def long_job():
        with jobs.watched_by(lambda *_: None), jobs.job("Long") as progress:
            progress(0.5)
            reported.set()

    with ThreadPoolExecutor(1) as pool:
        with jobs.watched_by(lambda *_: None):
            pool.submit(long_job)
            assert not reported.wait(0.3)
        assert reported.wait(30)
