"""The int8 CPU engine. Once its graph is on disk, it needs neither torch nor transformers."""

import logging
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import numpy as np

from mgtscore_workers.engines.batching import pad
from mgtscore_workers.engines.builds import built
from mgtscore_workers.engines.checkpoint import Checkpoint
from mgtscore_workers.engines.devices import Device, int8_weight_bits
from mgtscore_workers.engines.engine import VERSION, Logits, Window
from mgtscore_workers.engines.openvino_runtime import ov

log = logging.getLogger(__name__)


class OpenVinoEngine:
    token_budget = 512
    length_step = 1

    def __init__(self, checkpoint: Checkpoint, device: Device, precision: str) -> None:
        def export(path: Path) -> None:
            log.info("Quantising %s to int8. This is done once.", checkpoint.name)
            import_module(f"{__package__}.int8_graph").export(checkpoint, path)

        graph = built(checkpoint.build_path(f"int{int8_weight_bits()}-{VERSION}.xml"), export)
        settings = {
            # Streams of one thread each share the weights and never wait for one another.
            "NUM_STREAMS": device.lanes,
            "INFERENCE_NUM_THREADS": device.lanes,
            "ENABLE_HYPER_THREADING": True,
            # Two encoders on one machine would pin themselves to the same cores.
            "ENABLE_CPU_PINNING": False,
            "INFERENCE_PRECISION_HINT": "f32",
        }
        compiled = ov.Core().compile_model(graph, "CPU", settings)
        self._idle: SimpleQueue[Any] = SimpleQueue()
        for _ in range(device.lanes):
            self._idle.put(compiled.create_infer_request())
        # OpenVINO's bindings set themselves up on first use, and deadlock if two threads do so.
        self.run([np.ones(8, np.int32)])

    def run(self, windows: Sequence[Window]) -> Logits:
        ids, mask = pad(windows, len(windows[0]), 0)
        request = self._idle.get()
        try:
            request.start_async([ids, mask])
            request.wait()
            logits: Logits = request.get_output_tensor().data.copy()
            return logits
        finally:
            self._idle.put(request)


load = OpenVinoEngine
