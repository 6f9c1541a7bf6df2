"""The calls that one method of a client makes: they share a deadline, and are given up together."""

import math
import random
import time
from threading import Event, Lock
from typing import Any, Self

from mgtscore.client.failures import UnreachableError
from mgtscore.errors import BusyError, MgtscoreError, NotReadyError

PATIENCE_SECONDS = 120
"""How long a call without a timeout waits for a server that has gone, or has no workers."""

_FIRST_DELAY = 0.05
_LONGEST_DELAY = 2


class Scope:
    def __init__(self, timeout: float | None = None) -> None:
        self.deadline = math.inf if timeout is None else time.monotonic() + timeout
        self.cancelled = Event()
        self._open: set[Any] = set()
        self._lock = Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.cancel()

    @property
    def seconds_left(self) -> float | None:
        return None if self.deadline == math.inf else self.deadline - time.monotonic()

    def hold(self, call: Any) -> None:
        with self._lock:
            self._open.add(call)
        call.add_done_callback(self._let_go)
        if self.cancelled.is_set():
            call.cancel()

    def cancel(self) -> None:
        self.cancelled.set()
        with self._lock:
            calls = list(self._open)
        for call in calls:
            call.cancel()

    def _let_go(self, call: Any) -> None:
        with self._lock:
            self._open.discard(call)


class Backoff:
    """For one call, from its last success on."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._delay = _FIRST_DELAY
        self._failing_since: float | None = None

    def delay_after(self, error: MgtscoreError, *, may_return: bool) -> float:
        """Raises the error, unless another try may succeed in time."""
        now, deadline = time.monotonic(), self._scope.deadline
        if isinstance(error, BusyError):
            self._failing_since = None
        elif isinstance(error, NotReadyError) or (may_return and type(error) is UnreachableError):
            self._failing_since = self._failing_since or now
            deadline = self._failing_since + PATIENCE_SECONDS if deadline == math.inf else deadline
        else:
            raise error
        # At random, so that the clients which were turned away together don't return together.
        delay = random.uniform(self._delay / 2, self._delay)
        self._delay = min(2 * self._delay, _LONGEST_DELAY)
        if now + delay >= deadline or self._scope.cancelled.is_set():
            raise error
        return delay
