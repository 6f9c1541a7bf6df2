"""Keeps an engine busy from several threads, urgent work first."""

from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future
from itertools import count
from queue import PriorityQueue
from threading import Lock, Thread

import numpy as np

from mgtscore_workers.engines.batching import Batch, Batcher
from mgtscore_workers.engines.checkpoint import Checkpoint
from mgtscore_workers.engines.devices import Device
from mgtscore_workers.engines.engine import Logits, Window, load_engine

_URGENT, _BULK, _STOP = range(3)

_Task = tuple[Batch, Callable[[], bool], Future[Logits]]


class Lanes:
    def __init__(
        self, checkpoint: Checkpoint, device: Device, precision: str, window_tokens: int
    ) -> None:
        self._engine = load_engine(checkpoint, device, precision)
        self._batcher = Batcher(
            self._engine.token_budget,
            self._engine.length_step if checkpoint.is_paddable else 1,
            window_tokens,
            checkpoint.pad_id,
        )
        self._queue: PriorityQueue[tuple[int, int, _Task | None]] = PriorityQueue()
        self._turns = count()
        self._closed = False
        self._closing = Lock()
        self._threads = [Thread(target=self._work, daemon=True) for _ in range(device.lanes)]
        for thread in self._threads:
            thread.start()

    def run(
        self,
        windows: Sequence[Window],
        *,
        urgent: bool = False,
        abandoned: Callable[[], bool] = lambda: False,
    ) -> Logits:
        """One row of logits for each of at least one window.

        Raises CancelledError if `abandoned` turns true before the last batch starts.
        """
        rows: list[int] = []
        futures: list[Future[Logits]] = []
        for batch in self._batcher.cut(windows):
            rows += batch.rows
            futures.append(Future())
            task = batch, abandoned, futures[-1]
            with self._closing:
                if self._closed:
                    raise CancelledError
                self._queue.put((_URGENT if urgent else _BULK, next(self._turns), task))
        try:
            return np.concatenate([future.result() for future in futures])[np.argsort(rows)]
        finally:
            for future in futures:
                future.cancel()

    def close(self) -> None:
        """Drop the queued batches, and stop."""
        with self._closing:
            self._closed = True
        for _ in self._threads:
            self._queue.put((_STOP, next(self._turns), None))
        for thread in self._threads:
            thread.join()

    def _work(self) -> None:
        while task := self._queue.get()[2]:
            batch, abandoned, future = task
            if future.set_running_or_notify_cancel():
                try:
                    if self._closed or abandoned():
                        raise CancelledError
                    future.set_result(self._engine.run(batch.ids, batch.mask))
                except Exception as error:
                    future.set_exception(error)
