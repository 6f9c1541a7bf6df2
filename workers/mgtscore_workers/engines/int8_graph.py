"""Turns the linear layers of any ONNX graph into int8."""

from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper

from mgtscore_workers.engines.checkpoint import Checkpoint
from mgtscore_workers.engines.engine import Window
from mgtscore_workers.engines.onnx_sessions import GRAPH_FILE, open_session
from mgtscore_workers.engines.onnx_writing import FUSED, Writer, save
from mgtscore_workers.engines.quantization import (
    ACTIVATION_STEPS,
    TINY,
    Floats,
    fit_scaling,
    quantize_weights,
)
from mgtscore_workers.engines.samples import sample_texts
from mgtscore_workers.engines.tokenizer import WindowTokenizer

_ONE = np.float32(1)
_ABSENT = ""


def export(checkpoint: Checkpoint, source: Path, folder: Path, prefers_static: bool) -> None:
    windows = WindowTokenizer(checkpoint)(sample_texts("calibration")).windows
    model = onnx.load(source / GRAPH_FILE)
    rewriter = _Rewriter(model, prefers_static)
    rewriter.rewrite(_observe(source, list(rewriter.products), windows, folder))
    save(model, folder)


def _observe(
    source: Path, names: list[str], windows: list[Window], scratch: Path
) -> dict[str, Floats]:
    """What each result holds for the windows, as tokens by channels."""
    spy = onnx.load(source / GRAPH_FILE)
    spy.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, names))
    save(spy, scratch)
    session = open_session(scratch)
    runs = [session.run(names, {"ids": window[None].astype(np.int64)}) for window in windows]
    # What is computed for the first token alone costs little and matters most, so it stays fp32.
    return {
        name: np.concatenate([output.reshape(-1, output.shape[-1]) for output in outputs])
        for name, outputs in zip(names, zip(*runs, strict=True), strict=True)
        if [output.shape[:-1] for output in outputs] == [(1, len(window)) for window in windows]
    }


class _Rewriter:
    def __init__(self, model: onnx.ModelProto, prefers_static: bool) -> None:
        self._prefers_static = prefers_static
        self._op = Writer(model, "int8_")
        self._graph = model.graph
        self._nodes = list(model.graph.node)
        self._constants = {tensor.name: tensor for tensor in model.graph.initializer}
        self._readers: defaultdict[str, list[Any]] = defaultdict(list)
        self.products: defaultdict[str, list[Any]] = defaultdict(list)
        """Those with constant weights, by the input that they share."""
        for node in self._nodes:
            for name in node.input:
                self._readers[name].append(node)
            if node.op_type == "MatMul" and self._rank(node.input[1]) == 2:
                self.products[node.input[0]].append(node)

    def rewrite(self, samples: dict[str, Floats]) -> None:
        self._graph.ClearField("node")
        written: set[str] = set()
        for node in self._nodes:
            if node.output[0] in written:
                continue
            if node.input and node.input[0] in samples and node in self.products[node.input[0]]:
                written.update(self._quantize(node.input[0], samples[node.input[0]]))
                continue
            if (node.domain, node.op_type) == (FUSED, "Gelu"):
                node.op_type = "FastGelu"  # By tanh, which errs far less than the rounding does.
            self._graph.node.append(node)
        used = {name for node in self._graph.node for name in node.input}
        for index in reversed(range(len(self._graph.initializer))):
            if self._graph.initializer[index].name not in used:
                del self._graph.initializer[index]

    def _quantize(self, source: str, samples: Floats) -> list[str]:
        """Gives the names of the results that it has replaced."""
        op, products = self._op, self.products[source]
        matrices = [self._value(product.input[1]).T for product in products]
        scaling = fit_scaling(samples, np.concatenate(matrices), self._prefers_static)
        zero = np.uint8(scaling.zero_point)
        centred = op("Sub", source, scaling.centre) if scaling.centre.any() else source
        scaled = op("Mul", centred, 1 / scaling.spread)
        if not scaling.is_static:
            token_steps = self._token_steps(scaled, scaling.zero_point)
            scaled = op("Mul", scaled, op("Reciprocal", token_steps))
        rounded = op("QuantizeLinear", scaled, _ONE, zero)
        replaced = []
        for product, matrix in zip(products, matrices, strict=True):
            weights = quantize_weights(matrix, scaling)
            result, bias = self._with_bias(product.output[0])
            factors = rounded, weights.values.T, _ONE, weights.steps[:, 0], zero
            multiply = partial(op, "MatMulIntegerToFloat", *factors, domain=FUSED)
            if scaling.is_static:
                multiply(_ABSENT, weights.bias + bias, result=result)
            else:
                op("Add", op("Mul", multiply(), token_steps), weights.bias + bias, result=result)
            replaced += [product.output[0], result]
        return replaced

    def _token_steps(self, scaled: str, zero_point: int) -> str:
        """Each token's own, which no other token or text can change."""
        op, low = self._op, np.float32(-zero_point)
        below = op("Div", op("ReduceMin", scaled, [2]), low)
        above = op("Div", op("ReduceMax", scaled, [2]), low + ACTIVATION_STEPS)
        return op("Max", below, above, np.float32(TINY))

    def _with_bias(self, product: str) -> tuple[str, Floats | float]:
        """The result once its bias is added, and that bias."""
        match self._readers[product]:
            case [reader] if reader.op_type == "Add":
                for name in reader.input:
                    if self._rank(name) == 1:
                        return reader.output[0], self._value(name)
        return product, 0.0

    def _rank(self, name: str) -> int | None:
        return len(self._constants[name].dims) if name in self._constants else None

    def _value(self, name: str) -> Floats:
        return numpy_helper.to_array(self._constants[name])
