from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from time import sleep

from mobviz.runtime.lazy import cached_property


class Lazy:
    def __init__(self, work):
        self.work = work

    @cached_property
    def value(self):
        return self.work()


def in_threads(instances):
    with ThreadPoolExecutor(len(instances)) as pool:
        return list(pool.map(lambda each: each.value, instances))


def test_threads_share_one_result():
    first, second = in_threads([Lazy(lambda: sleep(0.05) or object())] * 2)
    assert first is second


def test_instances_do_not_wait_for_each_other():
    both_inside = Barrier(2, timeout=30)
    assert sorted(in_threads([Lazy(both_inside.wait), Lazy(both_inside.wait)])) == [0, 1]
