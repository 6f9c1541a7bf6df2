"""ONNX Runtime without its telemetry. Import it from here and nowhere else."""

import os
from pathlib import Path
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

GRAPH_FILE = "graph.onnx"
_FATAL_ONLY = 4  # It raises each error too.


def open_session(folder: Path, threads: int = 1) -> Any:
    """With one thread, each caller computes on its own, and all share the weights."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = _FATAL_ONLY
    options.enable_mem_pattern = False  # It would keep a plan for every shape.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(folder / GRAPH_FILE, options, ["CPUExecutionProvider"])
