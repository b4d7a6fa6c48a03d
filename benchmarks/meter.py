"""The CPU and the memory of some processes and their children."""

import statistics
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Self

import psutil

INTERVAL = 0.5
SAMPLES_A_CENSUS = 20
"""Looking for children is dear, and would take from what is measured."""


class Meter:
    """Measures while its block runs. Memory is the sum of resident sets, so shared libraries count in each process."""

    def __init__(self, pids: Sequence[int]) -> None:
        self._roots = [psutil.Process(pid) for pid in pids]
        self._processes = set(self._roots)
        self.memory: list[tuple[float, float]] = []
        """Seconds from the start, and megabytes."""
        self._cpu: dict[int, float] = {}
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> Self:
        self._began = time.monotonic()
        self._sample()
        self._before = sum(self._cpu.values())
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()
        self._sample()

    @property
    def cores(self) -> float:
        return (sum(self._cpu.values()) - self._before) / self.memory[-1][0]

    @property
    def peak(self) -> float:
        return max(megabytes for _, megabytes in self.memory)

    def growth(self, since: float) -> float:
        """Megabytes an hour: the slope of the best line through the memory after so many seconds."""
        return 3600 * statistics.linear_regression(*zip(*(at for at in self.memory if at[0] >= since), strict=True))[0]

    def _watch(self) -> None:
        while not self._stopping.wait(INTERVAL):
            self._sample()

    def _sample(self) -> None:
        if len(self.memory) % SAMPLES_A_CENSUS == 0:
            for root in self._roots:
                with suppress(psutil.NoSuchProcess):
                    self._processes.update(root.children(recursive=True))
        resident = 0
        for process in self._processes:
            with suppress(psutil.NoSuchProcess):
                self._cpu[process.pid] = sum(process.cpu_times()[:2])
                resident += process.memory_info().rss
        self.memory.append((time.monotonic() - self._began, resident / 1e6))
