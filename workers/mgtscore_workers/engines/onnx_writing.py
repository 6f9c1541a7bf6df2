"""Writes ONNX graphs an operation at a time."""

import math
import shutil
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import external_data_helper, helper, numpy_helper

from mgtscore_workers.engines.onnx_sessions import GRAPH_FILE

OPSET = 20
FUSED = "com.microsoft"
"""The domain of ONNX Runtime's own operations."""

_IR_VERSION = 9
_WEIGHTS_FILE = "weights.bin"
_FEWEST_MAPPED = 256  # Shapes and axes must stay in the graph.


class Writer:
    """Appends to a model's graph. An input is an earlier result's name, or else a constant."""

    def __init__(self, model: onnx.ModelProto, prefix: str) -> None:
        self.graph = model.graph
        self._names = (f"{prefix}{number}" for number in count())

    def __call__(self, operation: str, *inputs: Any, result: str = "", **settings: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        result = result or next(self._names)
        self.graph.node.append(helper.make_node(operation, names, [result], result, **settings))
        return result

    def _constant(self, value: Any) -> str:
        name = next(self._names)
        self.graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def empty_model() -> onnx.ModelProto:
    """From the `ids` of equally long windows to their `logits`."""
    ids = helper.make_tensor_value_info("ids", onnx.TensorProto.INT64, ["windows", "length"])
    logits = helper.make_tensor_value_info("logits", onnx.TensorProto.FLOAT, None)
    return helper.make_model(
        helper.make_graph([], "classifier", [ids], [logits]),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=_IR_VERSION,
    )


def save(model: onnx.ModelProto, folder: Path) -> None:
    """The weights go into a file of their own, which has no size limit and is mapped, not read."""
    if all(opset.domain != FUSED for opset in model.opset_import):
        model.opset_import.append(helper.make_opsetid(FUSED, 1))
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    # `save_as_external_data` would fail on a file of that name in the working directory.
    for tensor in model.graph.initializer:
        if math.prod(tensor.dims) >= _FEWEST_MAPPED:
            external_data_helper.set_external_data(tensor, _WEIGHTS_FILE)
    onnx.save_model(model, folder / GRAPH_FILE)
