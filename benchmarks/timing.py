"""Time mobviz and its peers within one run, and print the ratio."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import version
from time import perf_counter
from types import ModuleType

from benchmarks import tables

SPEED_UP = 2  # the target, over the fastest peer on the same work

Work = Callable[[], object]


@dataclass(frozen=True)
class Peer:
    """`prepare` is handed the imported module, and returns the work to time."""

    module: str
    prepare: Callable[[ModuleType], Work]
    how: str = ""
    distribution: str = ""  # if not named like the module
    share: float = 1.0  # of mobviz's work that it is given; its time is scaled up
    target: float | None = SPEED_UP


def best_time(work: Work, *, repeats: int = 3, warm: bool = True) -> float:
    """The shortest of a few runs, in seconds, after one untimed run if `warm`."""
    if warm:
        work()
    return min(_once(work) for _ in range(repeats))


def fair_time(work: Work) -> float:
    """The shortest of up to five runs. No more are started once they have taken two seconds."""
    times = [_once(work)]
    while len(times) < 5 and sum(times) < 2:
        times.append(_once(work))
    return min(times)


def start_table() -> None:
    tables.header("Task", "Input", "mobviz", "Peer", "Its time", "Speed-up")


def compare(task: str, size: str, ours: Work, *peers: Peer) -> None:
    """One row for each peer, or one without. A peer that is not installed is said to be so."""
    ours_s = fair_time(ours)
    for cells in [_against(peer, ours_s) for peer in peers] or [("", "", "")]:
        tables.row(task, size, tables.seconds(ours_s), *cells)


def _against(peer: Peer, ours_s: float) -> tuple[str, str, str]:
    name = peer.distribution or peer.module.partition(".")[0]
    try:
        module = import_module(peer.module)
    except ImportError:
        return f"{name} is not installed", "", ""
    peer_s = fair_time(peer.prepare(module)) / peer.share
    ratio = peer_s / ours_s
    mark = tables.marked(tables.rounded(ratio), peer.target, ratio >= (peer.target or 0))
    title = f"{name} {version(name)}" + f", {peer.how}" * bool(peer.how)
    return title, tables.seconds(peer_s), mark


def _once(work: Work) -> float:
    start = perf_counter()
    work()
    return perf_counter() - start
