"""Turns work away once too much of it is waiting, rather than queue it until memory runs out."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from mgtscore.errors import BusyError


class Admission:
    def __init__(self) -> None:
        self._admitted = 0
        self._lock = Lock()

    @contextmanager
    def admit(self, amount: int, limit: int) -> Iterator[None]:
        """Anything is let in while there is room at all, so that nothing waits for ever."""
        with self._lock:
            if self._admitted >= limit:
                raise BusyError("The server is busy.", "Try again shortly, or submit a job.")
            self._admitted += amount
        try:
            yield
        finally:
            with self._lock:
                self._admitted -= amount
