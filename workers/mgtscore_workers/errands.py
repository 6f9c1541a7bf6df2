"""Whom a piece of work is for, and how long they will wait."""

import math
import time
from typing import Any

from mgtscore.errors import DeadlineError


class Errand:
    """For a job's run or, given None, an online call."""

    def __init__(self, run_id: str | None = None, seconds: float = math.inf) -> None:
        self.run_id = run_id
        self._deadline = time.monotonic() + seconds

    def __reduce__(self) -> tuple[Any, ...]:
        # As the time left, since another machine has another clock.
        return Errand, (self.run_id, self._deadline - time.monotonic())

    @property
    def has_expired(self) -> bool:
        return time.monotonic() >= self._deadline


ONLINE = Errand()
"""A call without a deadline."""


def dropped() -> DeadlineError:
    return DeadlineError("Nobody waits for this work any more.", "Allow a longer timeout.")
