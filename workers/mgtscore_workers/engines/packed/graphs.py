"""Runs the packed pass on a GPU as CUDA graphs, one for each of a few shapes."""

import gc
from collections.abc import Sequence
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from triton import knobs

from mgtscore_workers.engines.engine import Logits, Window
from mgtscore_workers.engines.packed.batch import Batch, Shape, pack, static_shapes
from mgtscore_workers.engines.packed.fused import Fused
from mgtscore_workers.engines.packed.network import PackedNetwork


class _Recording(NamedTuple):
    packed: Tensor
    graph: torch.cuda.CUDAGraph
    logits: Tensor


class Graphs:
    """They share their memory, so they run in turn on one stream, and so does each one's reader."""

    def __init__(self, network: PackedNetwork, token_budget: int, kernel_cache: Path) -> None:
        self._network = network
        self._device = network.words.device
        self._uploading, self._computing = torch.cuda.Stream(), torch.cuda.Stream()
        self._pool = torch.cuda.graph_pool_handle()
        self._lock = Lock()
        self._shapes = static_shapes(token_budget, network.longest)
        # All are recorded now, before any other thread has work for this GPU. An earlier engine's
        # graphs go first: if they were freed in the midst of a recording, it would fail.
        gc.collect()
        torch.cuda.synchronize()
        with knobs.cache.scope(), torch.cuda.stream(self._computing):
            knobs.cache.dir = str(kernel_cache)
            # The largest first, so that the others fit in its memory.
            self._recordings = {shape: self._record(shape) for shape in reversed(self._shapes)}

    def __call__(self, windows: Sequence[Window]) -> Logits:
        needed, longest = Shape.of(windows), self._network.longest
        shape = next((shape for shape in self._shapes if shape.holds(needed, longest)), None)
        if shape is None:  # More windows than slots.
            middle = len(windows) // 2
            return np.concatenate([self(windows[:middle]), self(windows[middle:])])
        recording = self._recordings[shape]
        packed = pack(windows, shape, longest, self._network.pad_position).pin_memory()
        logits = torch.empty(recording.logits.shape).pin_memory()
        with torch.cuda.stream(self._uploading):
            uploaded = packed.to(self._device, non_blocking=True)
        done = torch.cuda.Event(blocking=True)  # Its waiter sleeps, and leaves the core to others.
        with self._lock, torch.cuda.stream(self._computing):
            self._computing.wait_stream(self._uploading)
            recording.packed.copy_(uploaded)
            recording.graph.replay()
            logits.copy_(recording.logits, non_blocking=True)
            done.record(self._computing)
        # `uploaded` lives until here, or the next upload could take its memory too soon.
        done.synchronize()
        return logits[: len(windows)].numpy().copy()

    def _record(self, shape: Shape) -> _Recording:
        network, windows = self._network, [np.zeros(1, np.int32)]
        packed = pack(windows, shape, network.longest, network.pad_position).to(self._device)
        batch = Batch.over(packed, shape, network.longest)
        network(batch, Fused())  # Kernels can't be loaded while recording.
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, self._pool, self._computing, "thread_local"):
            logits = network(batch, Fused())
        return _Recording(packed, graph, logits)
