import pytest

pytest.importorskip("psutil")

from benchmarks import tables
from benchmarks.__main__ import ON_REQUEST, USUAL, with_section
from benchmarks.timing import Peer, compare


def test_each_section_replaces_its_own_part_of_the_manual():
    sections = ("hardware", *USUAL, *ON_REQUEST)
    manual = "".join(with_section("", section, "old") for section in sections)
    for section in sections:
        twice = with_section(with_section(manual, section, "first run"), section, r"| \1 |")
        assert "first run" not in twice
        assert twice.count(r"| \1 |") == 1
        assert twice.count("\n## ") == manual.count("\n## ")


def test_a_missing_peer_is_reported(capsys):
    compare("Task", "Input", lambda: None, Peer("no_such_peer", lambda module: module.work))
    assert "| no_such_peer is not installed |" in capsys.readouterr().out


def test_a_miss_stands_out():
    assert tables.at_most(0.5, 0.5) == "0.50 s ✓ 0.5"
    assert tables.at_most(0.51, 0.5) == "**0.51 s ✗ 0.5**"
