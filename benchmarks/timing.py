"""Time rivals within one run and print their ratio."""

from collections.abc import Callable
from time import perf_counter


def best_time(work: Callable[[], object], *, repeats: int = 3, warm: bool = True) -> float:
    """The shortest of a few runs, in seconds, after one untimed run if `warm`."""
    if warm:
        work()
    times = []
    for _ in range(repeats):
        start = perf_counter()
        work()
        times.append(perf_counter() - start)
    return min(times)


def report(task: str, ours_s: float, peer: str | None = None, peer_s: float | None = None) -> None:
    line = f"{task}: {ours_s:.3f} s"
    if peer_s is not None:
        line += f"; {peer}: {peer_s:.3f} s; speed-up {peer_s / ours_s:.2f}"
    print(line, flush=True)
