"""Scores a batch that seems to crash its workers, in a process whose crash names the cause."""

import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from threading import Lock, Thread

import pyarrow as pa

from mgtscore.corpus import batch_of
from mgtscore.records import ModelInfo, Tally
from mgtscore_workers.child import Child, CrashError
from mgtscore_workers.engines.devices import Device
from mgtscore_workers.engines.samples import sample_texts
from mgtscore_workers.errands import ONLINE, Errand, dropped
from mgtscore_workers.pipeline import Scored
from mgtscore_workers.scorer import Setup, open_scorer

log = logging.getLogger(__name__)

CRASHED = "The text crashes the worker that scores it."

_ROWS_AT_ONCE = 32
# The process is kept this long, as one crash makes suspects of all the shards in flight.
_IDLE_SECONDS = 15


class Quarantine:
    def __init__(
        self, setup: Setup, device: Device, model: ModelInfo, is_dropped: Callable[[Errand], bool]
    ) -> None:
        opener = partial(open_scorer, replace(setup, redis_url=None), device, model)
        self._start = partial(Child, opener, setup.stall_seconds)
        self._is_dropped = is_dropped
        self._child: Child | None = None
        self._last_used = 0.0
        self._lock = Lock()

    def score(self, errand: Errand, documents: pa.RecordBatch, fpr: float | None) -> Scored:
        parts: list[Scored] = []
        for start in range(0, len(documents), _ROWS_AT_ONCE):
            with self._lock:
                parts += self._sifted(errand, documents.slice(start, _ROWS_AT_ONCE), fpr)
                self._last_used = time.monotonic()
        results, tallies = zip(*parts, strict=True)
        return Scored(pa.concat_batches(results), sum(tallies, Tally()))

    def close_if_idle(self) -> None:
        if self._child and self._lock.acquire(blocking=False):
            if self._child and time.monotonic() - self._last_used >= _IDLE_SECONDS:
                Thread(target=self._child.close, daemon=True).start()
                self._child = None
            self._lock.release()

    def close(self) -> None:
        if child := self._child:
            child.close()

    def _sifted(self, errand: Errand, rows: pa.RecordBatch, fpr: float | None) -> Iterator[Scored]:
        attempt = partial(self._attempt, errand, fpr)
        if scored := attempt(rows):
            yield scored
            return
        for row in (rows.slice(at, 1) for at in range(len(rows))):
            # Twice, so that a process which was killed from outside condemns no text.
            if not (scored := attempt(row) or attempt(row)):
                log.warning("A text crashes its worker, and gets an error in place of a score.")
                scored = self._sound_child().call("score", errand, _condemned(row), fpr).result()
            yield scored

    def _attempt(self, errand: Errand, fpr: float | None, rows: pa.RecordBatch) -> Scored | None:
        if self._is_dropped(errand):
            raise dropped()
        child = self._sound_child()
        try:
            # Copied, as a slice would be sent with all of its batch.
            scored: Scored = child.call("score", errand, pa.concat_batches([rows]), fpr).result()
        except CrashError:
            # Even if it lives, it may be left unable to score anything, as a GPU can be.
            child.close()
            return None
        return scored

    def _sound_child(self) -> Child:
        """One that has scored an ordinary text: if none can, no document is to blame."""
        if self._child is None or self._child.ended.is_set():
            child = self._start()
            try:
                child.opened.result()
                child.call("score", ONLINE, batch_of(sample_texts("probe")[:1]), None).result()
            except BaseException:
                child.close()
                raise
            self._child = child
        return self._child


def _condemned(row: pa.RecordBatch) -> pa.RecordBatch:
    for name, value in ("text", None), ("error", CRASHED):
        row = row.set_column(row.schema.get_field_index(name), name, pa.array([value], pa.string()))
    return pa.concat_batches([row])
