"""A fresh dashboard server whose memory and idleness can be watched."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread
from time import monotonic, sleep, time

import psutil

from tests.browser.dashboard import serve

_SAMPLE_S = 0.05
_IDLE_S = 0.6
_PATIENCE_S = 120


@dataclass
class Server:
    address: str
    started: float  # as `time.time` gives it
    process: psutil.Process
    peak_bytes: int = 0

    def wait_until_idle(self) -> None:
        """A new server loads its kernels in the background, which would slow the first pages."""
        deadline = monotonic() + _PATIENCE_S
        while monotonic() < deadline:
            if self.process.cpu_percent(_IDLE_S) < 15 and not self.process.children():
                return

    def watch_memory(self, stop: Event) -> None:
        family, turns = [self.process], 0
        while not stop.is_set():
            with suppress(psutil.NoSuchProcess):
                if (turns := turns + 1) % 10 == 0:  # listing children is slow
                    family = [self.process, *self.process.children()]
                self.peak_bytes = max(
                    self.peak_bytes, sum(each.memory_info().rss for each in family)
                )
            sleep(_SAMPLE_S)


@contextmanager
def fresh_server(*paths: Path) -> Iterator[Server]:
    os.environ["STREAMLIT_LOGGER_HIDE_WELCOME_MESSAGE"] = "true"  # it would end up in the tables
    before, started, stop = set(psutil.Process().children()), time(), Event()
    with serve(*map(str, paths)) as address:
        [process] = set(psutil.Process().children()) - before
        server = Server(address, started, process)
        Thread(target=server.watch_memory, args=(stop,), daemon=True).start()
        try:
            yield server
        finally:
            stop.set()
