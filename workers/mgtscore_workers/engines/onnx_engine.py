"""The CPU engine for fp32 and int8. Once its graph is on disk, it needs no torch."""

import logging
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from pathlib import Path

import numpy as np

from mgtscore_workers.engines.builds import intact
from mgtscore_workers.engines.checkpoint import Checkpoint
from mgtscore_workers.engines.devices import Device
from mgtscore_workers.engines.engine import VERSION, Logits, Window
from mgtscore_workers.engines.onnx_sessions import open_session

log = logging.getLogger(__name__)

_CORES_FOR_A_BATCH = 4


class OnnxEngine:
    token_budget = 256  # A core is fastest while a batch stays in its cache.
    length_step = 1

    def __init__(self, folder: Path, cores: int, threads: int = 1) -> None:
        self._session = open_session(folder, threads)
        # It must not refer to this engine, whose weights would then outlive their last use.
        self._divided = cache(lambda: OnnxEngine(folder, cores, cores)) if cores > threads else None

    def on_all_cores(self) -> "OnnxEngine":
        return self._divided() if self._divided else self

    def run(self, windows: Sequence[Window]) -> Logits:
        logits: Logits = self._session.run(None, {"ids": np.array(windows, np.int64)})[0]
        return logits


def graph_folder(checkpoint: Checkpoint, precision: str) -> Path:
    def build(folder: Path) -> None:
        log.info("Compiling %s for %s. This is done once.", checkpoint.name, precision)
        if precision == "fp32":
            module = "bert_graph" if checkpoint.is_bert_like else "traced_graph"
            import_module(f"{__package__}.{module}").export(checkpoint, folder)
        else:
            export = import_module(f"{__package__}.int8_graph").export
            export(checkpoint, graph_folder(checkpoint, "fp32"), folder, precision == "int8-static")

    return intact(checkpoint.build_path(f"{precision}-{VERSION}.onnx"), build)


def load(checkpoint: Checkpoint, device: Device, precision: str) -> OnnxEngine:
    return OnnxEngine(graph_folder(checkpoint, precision), min(device.lanes, _CORES_FOR_A_BATCH))
