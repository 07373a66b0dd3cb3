import pytest

pytest.importorskip("psutil")

from benchmarks import tables
from benchmarks.timing import Peer, compare


def test_a_missing_peer_is_reported(capsys):
    compare("Task", "Input", lambda: None, Peer("no_such_peer", lambda module: module.work))
    assert "| no_such_peer is not installed |" in capsys.readouterr().out


def test_a_miss_stands_out():
    assert tables.at_most(0.5, 0.5) == "0.50 s ✓ 0.5"
    assert tables.at_most(0.51, 0.5) == "**0.51 s ✗ 0.5**"
