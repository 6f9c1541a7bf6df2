"""A one-process peer: length-sorted batches through a runtime, on all cores."""

import time
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

_RUNTIMES = {"loop": "torch_fp32", "onnx": "onnx_int8", "openvino": "openvino_int8"}


class Layout(NamedTuple):
    streams: int
    """Batches that run at once."""
    threads: int
    """For each of them."""
    batch_tokens: int
    """The most in a batch, with its padding, unless one window has more."""

    def __str__(self):
        size = f"{self.batch_tokens:,} tokens" if self.batch_tokens > 1 else "one window"
        return f"{self.streams} x {self.threads} threads, batches of {size}"


def load_runtime(name, task, streams, threads):
    """A function from token ids and their mask to logits, which `streams` threads may call."""
    return import_module(f"peers.{_RUNTIMES[name]}").load(task, streams, threads)


def sorted_batches(windows, batch_tokens):
    """The windows' numbers, longest first, so that the streams end together."""
    order = sorted(range(len(windows)), key=lambda row: -len(windows[row]))
    start = 0
    while start < len(order):
        size = max(1, batch_tokens // len(windows[order[start]]))
        yield order[start : start + size]
        start += size


def padded(windows, pad_id):
    lengths = np.array(list(map(len, windows)))
    mask = np.arange(lengths.max()) < lengths[:, None]
    ids = np.full(mask.shape, pad_id, np.int64)
    ids[mask] = np.concatenate(windows)
    return ids, mask.astype(np.int64)


class Script:
    def __init__(self, name, task, layout):
        self._task, self._layout = task, layout
        self._forward = load_runtime(name, task, layout.streams, layout.threads)
        self._streams = ThreadPoolExecutor(layout.streams)

    def score(self, texts):
        return self._task.score(texts, self._run_windows)

    def score_file(self, source, target):
        """The seconds that it took."""
        started = time.perf_counter()
        table = pq.read_table(source)
        results = self.score(table["text"].to_pylist())
        pq.write_table(pa.table({"id": table["id"], **results}), target)
        return time.perf_counter() - started

    def _run_windows(self, windows):
        def run(rows):
            return self._forward(*padded([windows[r] for r in rows], self._task.checkpoint.pad_id))

        batches = list(sorted_batches(windows, self._layout.batch_tokens))
        logits = np.concatenate(list(self._streams.map(run, batches)))
        return logits[np.argsort(np.concatenate(batches))]
