"""Counts the seconds that one piece of work keeps a worker busy, stage by stage."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from mgtscore.records import StageSeconds
from mgtscore_workers.stalls import step


class Stopwatch:
    def __init__(self) -> None:
        self._seconds: defaultdict[str, float] = defaultdict(float)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """One step, by this thread's CPU time: waits for a lock, a disk or a server don't count."""
        started = time.thread_time()
        with step():
            yield
        self.add(name, time.thread_time() - started)

    def add(self, name: str, seconds: float) -> None:
        self._seconds[name] += seconds

    @property
    def seconds(self) -> StageSeconds:
        return StageSeconds(**self._seconds)
