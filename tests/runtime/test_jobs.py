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


def unwatched():
    return jobs.watched_by(lambda *_: None)


@pytest.fixture
def all_long(monkeypatch):
    monkeypatch.setattr(jobs, "_LONG_CPU_S", 0)
    monkeypatch.setattr(jobs, "_GIVE_WAY_S", 60)


def test_a_long_job_gives_way_to_a_click_even_in_nested_work(all_long):
    done = []

    def long_job():
        with unwatched(), jobs.job("Long", "task") as progress:
            progress(0.5)
            thread_map(lambda _: thread_map(done.append, range(100)), range(2))

    with ThreadPoolExecutor(1) as pool, unwatched():
        pool.submit(long_job)
        sleep(0.3)
        assert len(done) <= 2 * core_count()
    assert len(done) == 200


def test_waiting_does_not_make_a_job_long():
    said = []
    with jobs.watched_by(lambda label, _: said.append(label)), jobs.job("Idle", "task") as progress:
        sleep(jobs._LONG_CPU_S + 0.1)
        progress(0.5)
    assert set(said) == {"Idle", None}


def test_a_second_visitor_follows_the_same_job_and_does_not_hold_it_up(all_long):
    began, followed, order = Event(), Event(), []

    def first():
        with unwatched(), jobs.job("Long", "task") as progress:
            progress(0.5)
            began.set()
            assert followed.wait(30)
            progress(0.9)
            order.append("first")

    def watch(label, done):
        if (label, done) == ("Long (a long job)", 0.5):
            followed.set()

    with ThreadPoolExecutor(1) as pool:
        pool.submit(first)
        assert began.wait(30)
        with jobs.watched_by(watch), jobs.job("Long", "task"):
            order.append("second")
    assert order == ["first", "second"]


def test_a_page_that_is_left_ends_its_nested_work():
    done = []

    def watch(label, _):
        if label and done:
            raise Left

    def nested(_):
        thread_map(lambda each: sleep(0.01) or done.append(each), range(1_000))

    with pytest.raises(Left), jobs.watched_by(watch), jobs.job("Long", "task") as progress:
        thread_map(nested, range(2), progress)
    assert len(done) < 1_000
