"""A fresh dashboard server whose memory and idleness can be watched."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from time import monotonic, time
from unittest.mock import patch

import psutil

from benchmarks.memory import PeakMemory
from tests.browser.dashboard import serve

_IDLE_S = 0.6
_IDLE_PERCENT = 15
_PATIENCE_S = 120
_SILENT = {"STREAMLIT_LOGGER_HIDE_WELCOME_MESSAGE": "true"}  # or it would end up in the tables


@dataclass(frozen=True)
class Server:
    address: str
    started: float  # as `time.time` gives it
    process: psutil.Process
    memory: PeakMemory

    def wait_until_idle(self) -> None:
        """A new server loads its kernels in the background, which would slow the first pages."""
        deadline = monotonic() + _PATIENCE_S
        while monotonic() < deadline:
            if self.process.cpu_percent(_IDLE_S) < _IDLE_PERCENT and not self.process.children():
                return


@contextmanager
def fresh_server(*paths: Path, **environment: str) -> Iterator[Server]:
    before, started = set(psutil.Process().children()), time()
    with (
        patch.dict(os.environ, _SILENT | {"MOBVIZ_WARM_UP": "1"} | environment),
        serve(*map(str, paths)) as address,
    ):
        [process] = set(psutil.Process().children()) - before
        yield Server(address, started, process, PeakMemory(process))
