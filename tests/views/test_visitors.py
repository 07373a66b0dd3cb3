"""A hosted server holds work for a stated time and within a budget; one's own holds it all."""

import pytest
from cachetools import TLRUCache

from mobviz import InputError
from mobviz.ui import visitors

MB = 2**20


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(visitors, "_visitors", TLRUCache(99, visitors._expiry, lambda: now[0]))
    monkeypatch.setattr(visitors, "BUDGET_BYTES", 10 * MB)
    return now


def test_work_lasts_the_stated_time_from_the_last_visit(clock):
    hosted, local = visitors.visit(None, True), visitors.visit(None, False)
    for _ in range(3):
        clock[0] += 0.9 * visitors.KEPT_FOR.total_seconds()
        assert visitors.visit(hosted.token, True) is hosted
    clock[0] += 1.1 * visitors.KEPT_FOR.total_seconds()
    assert visitors.visit(hosted.token, True) is not hosted
    assert visitors.visit(local.token, False) is local


def test_a_token_that_the_server_did_not_issue_is_not_adopted(clock):
    assert visitors.visit("chosen", True).token != "chosen"


def test_a_full_server_refuses_new_work_and_drops_none(clock):
    first, second = visitors.visit(None, True), visitors.visit(None, True)
    visitors.reserve(first, "data", 6 * MB)
    visitors.reserve(first, "data", 7 * MB)
    with pytest.raises(InputError, match="no room"):
        visitors.reserve(second, "data", 4 * MB)
    assert (first.held_bytes, second.held_bytes) == ({"data": 7 * MB}, {})
    visitors.reserve(visitors.visit(None, False), "data", 99 * MB)
    clock[0] += 2 * visitors.KEPT_FOR.total_seconds()
    visitors.reserve(second, "data", 4 * MB)
