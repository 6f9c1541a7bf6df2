"""Online calls of one new text each, at rates below and above what the server can take."""

import math
import random
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

from mgtscore import Client
from mgtscore.errors import BusyError, DeadlineError, NotReadyError
from mgtscore_cli.benchmark.report import Latency, Step
from mgtscore_cli.benchmark.texts import Texts

LOADS = (0.3, 0.6, 0.9, 1.2)
PERCENTILES = (50, 95, 99)

_FEWEST_BEYOND = 2
"""A percentile is quoted only if so many calls lie beyond it."""
_MOST_IN_FLIGHT = 256
_CALLERS = range(8, 65)
_CAPACITY_SHARE = 0.12
_STEPS_SHARE = 0.8
_DEADLINE_SHARE = 0.1
_SHORTEST_DEADLINE = 5
_BUSY_GENERATOR = 0.8

Call = Callable[[float], float]
"""Takes a deadline, and gives the time of its answer or else infinity."""


class Capacity(NamedTuple):
    per_second: float
    generator_busy: float
    """This process's CPU time, as a share of the time."""


def measure_latency(
    client: Client, texts: Texts, job_pace: float, seconds: float, notes: list[str]
) -> Latency | None:
    def call(deadline: float) -> float:
        with suppress(BusyError, DeadlineError, NotReadyError):
            if (left := deadline - time.monotonic()) > 0:
                client.score(texts.take(1), timeout=left)
                return time.monotonic()
        return math.inf

    patience = max(_SHORTEST_DEADLINE, seconds * _DEADLINE_SHARE)
    callers = min(max(round(job_pace / 2), _CALLERS[0]), _CALLERS[-1])
    # Twice, as the first calls also wait for threads to start and for tables to load.
    burst = seconds * _CAPACITY_SHARE / 2
    capacity = max(closed_loop(call, callers, burst, patience) for _ in range(2))
    if not capacity.per_second:
        notes.append("No online call ended in time, so there is no latency. Raise --seconds.")
        return None
    if capacity.generator_busy > _BUSY_GENERATOR:
        notes.append("This process could send no more online calls. The server may take more.")
    # As many in each step, as their number decides which percentiles can be quoted.
    stepping = seconds * _STEPS_SHARE
    calls = math.ceil(stepping * capacity.per_second / sum(1 / load for load in LOADS))
    steps = [open_loop(call, load, load * capacity.per_second, calls, patience) for load in LOADS]
    if calls < (enough := fewest_calls(PERCENTILES[-1])):
        notes.append(
            f"A step had time for {calls:,} calls, and p{PERCENTILES[-1]} takes {enough}. "
            "Raise --seconds for more."
        )
    return Latency(capacity.per_second, patience, steps)


def closed_loop(call: Call, callers: int, seconds: float, patience: float) -> Capacity:
    """Each caller sends its next call as soon as it has an answer. The last calls count too."""
    started, cpu_before = time.monotonic(), time.process_time()
    end = started + seconds

    def keep_calling(_: int) -> int:
        answered = 0
        while (now := time.monotonic()) < end:
            answered += math.isfinite(call(now + patience))
        return answered

    threads = ThreadPoolExecutor(callers)
    try:
        answered = sum(threads.map(keep_calling, range(callers)))
    finally:
        end = started  # After Ctrl-C, too, the callers stop.
        threads.shutdown(wait=False)
    taken = time.monotonic() - started
    return Capacity(answered / taken, (time.process_time() - cpu_before) / taken)


def open_loop(call: Call, load: float, rate: float, calls: int, patience: float) -> Step:
    """Calls are due at random times, whatever became of the earlier ones.

    Each is timed from when it was due, so a server that holds the sender up can't hide it.
    """
    chance, started, seconds = random.Random(0), time.monotonic(), calls / rate
    due = sorted(started + chance.uniform(0, seconds) for _ in range(calls))
    threads, sent = ThreadPoolExecutor(_MOST_IN_FLIGHT), []
    try:
        for moment in due:
            time.sleep(max(0, moment - time.monotonic()))
            sent.append(threads.submit(call, moment + patience))
        ends = [each.result() for each in sent]
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
    waits = sorted(1000 * (end - moment) for end, moment in zip(ends, due, strict=True))
    answered = list(filter(math.isfinite, ends))
    return Step(
        load=load,
        offered_per_second=rate,
        answered_per_second=len(answered) / (max([started + seconds, *answered]) - started),
        calls=calls,
        missed=calls - len(answered),
        milliseconds={f"p{each}": percentile(waits, each) for each in PERCENTILES},
    )


def percentile(ascending: list[float], percent: int) -> float | None:
    if len(ascending) < fewest_calls(percent):
        return None
    return ascending[math.ceil(len(ascending) * percent / 100) - 1]


def fewest_calls(percent: int) -> int:
    return math.ceil(100 * _FEWEST_BEYOND / (100 - percent))
