"""The most memory that a process and its children hold at once."""

from contextlib import suppress
from threading import Thread
from time import sleep

import psutil

_SAMPLE_S = 0.025
_SAMPLES_PER_LISTING = 20  # listing children is slow


class PeakMemory:
    """Samples resident memory until the process ends."""

    def __init__(self, process: psutil.Process) -> None:
        self.gigabytes = 0.0
        Thread(target=self._watch, args=(process,), daemon=True).start()

    def _watch(self, process: psutil.Process) -> None:
        while process.is_running():
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children()]
                for _ in range(_SAMPLES_PER_LISTING):
                    held = sum(each.memory_info().rss for each in family)
                    self.gigabytes = max(self.gigabytes, held / 1e9)
                    sleep(_SAMPLE_S)
