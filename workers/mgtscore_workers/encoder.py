"""Runs the model for many callers at once, and only once for each distinct input of a job."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import CancelledError, Future
from functools import partial
from itertools import compress, islice
from threading import Lock
from typing import NamedTuple

import numpy as np

from mgtscore_workers.detectors import Detector
from mgtscore_workers.detectors.detector import Encoding
from mgtscore_workers.engines.devices import Device
from mgtscore_workers.engines.engine import Logits, Window
from mgtscore_workers.engines.lanes import Lanes
from mgtscore_workers.engines.tokenizer import Tokenized
from mgtscore_workers.errands import Errand, dropped

# About 130 bytes each. Past this a job's oldest inputs are left to Redis.
_REMEMBERED_INPUTS = 1_000_000
_REMEMBERED_ENDINGS = 1024

_Memory = dict[bytes, Encoding | Future[dict[bytes, Encoding]]]


class Encoded(NamedTuple):
    encodings: dict[bytes, Encoding]
    new: list[bytes]
    """The keys that this call ran the model for."""
    tokens: int
    """How many the model read for them."""
    seconds: float
    """How long that kept lanes busy."""


class Encoder:
    def __init__(self, detector: Detector, device: Device, precision: str) -> None:
        self.info = detector.describe(detector.runner.engine_name(device, precision), precision)
        self._detector = detector
        self._load = partial(Lanes, detector.runner, device, precision)
        self._lanes: Lanes | None = None
        self._loading = Lock()
        self._memories: dict[str, _Memory] = {}
        self._ended: deque[str] = deque(maxlen=_REMEMBERED_ENDINGS)
        self._closed = False
        self._lock = Lock()

    def warm_up(self) -> None:
        """Load the weights now, and see that they answer."""
        self._loaded().run(self._detector.tokenize(["A text."]).windows)

    def encode(self, errand: Errand, keys: Sequence[bytes], documents: Tokenized) -> Encoded:
        """Encode documents with distinct keys."""
        run_id = errand.run_id
        own: Future[dict[bytes, Encoding]] = Future()
        with self._lock:
            is_live = run_id not in self._ended
            memory = self._memories.setdefault(run_id, {}) if run_id and is_live else {}
            found = [memory.setdefault(key, own) for key in keys]
        is_new = [entry is own for entry in found]
        new_keys = list(compress(keys, is_new))
        fresh: dict[bytes, Encoding] = {}
        try:
            encodings, tokens, seconds = self._run(errand, documents.where(np.array(is_new, bool)))
            fresh = dict(zip(new_keys, encodings, strict=True))
            own.set_result(fresh)
        except BaseException as error:
            own.set_exception(error)
            raise
        finally:
            self._settle(memory, new_keys, fresh)
        answers = {
            key: entry.result()[key] if isinstance(entry, Future) else entry
            for key, entry in zip(keys, found, strict=True)
        }
        return Encoded(answers, new_keys, tokens, seconds)

    def end(self, run_id: str) -> None:
        """Forget a run's inputs, and drop whatever it still has queued."""
        with self._lock:
            self._ended.append(run_id)
            self._memories.pop(run_id, None)

    def close(self) -> None:
        self._closed = True
        if self._lanes:
            self._lanes.close()

    def is_dropped(self, errand: Errand) -> bool:
        with self._lock:
            return self._closed or errand.has_expired or errand.run_id in self._ended

    def _run(self, errand: Errand, documents: Tokenized) -> tuple[list[Encoding], int, float]:
        """The encodings, and the tokens and the seconds that they took."""
        tokens: list[int] = []
        seconds: list[float] = []

        def run(windows: Sequence[Window]) -> Logits:
            tokens.append(sum(map(len, windows)))
            abandoned = partial(self.is_dropped, errand)
            return self._loaded().run(
                windows, queue=errand.run_id, abandoned=abandoned, spent=seconds.append
            )

        try:
            encodings = self._detector.encode(documents, run) if documents else []
        except CancelledError:
            raise dropped() from None
        return encodings, sum(tokens), sum(seconds)

    def _loaded(self) -> Lanes:
        """On first use: a run that the cache answers never needs the weights."""
        with self._loading:
            if self._lanes is None:
                self._lanes = self._load()
            return self._lanes

    def _settle(self, memory: _Memory, claimed: list[bytes], fresh: dict[bytes, Encoding]) -> None:
        with self._lock:
            for key in claimed:
                memory.pop(key, None)
            memory.update(fresh)
            if len(memory) > _REMEMBERED_INPUTS:
                for key in list(islice(memory, _REMEMBERED_INPUTS // 10)):
                    del memory[key]
