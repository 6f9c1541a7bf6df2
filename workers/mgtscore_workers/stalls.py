"""Tells a process that hangs from one that is busy: by how long any one step of work has taken."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

STEP_PATIENCE = 3
"""A step may take this many times as long as a process may stay silent."""

_started: dict[object, float] = {}


@contextmanager
def step() -> Iterator[None]:
    """Work of bounded size, which waits for no other worker."""
    key = object()
    _started[key] = time.monotonic()
    try:
        yield
    finally:
        del _started[key]


def longest_step() -> float:
    """The age in seconds of the oldest step that is still running."""
    now = time.monotonic()
    return now - min(_started.copy().values(), default=now)
