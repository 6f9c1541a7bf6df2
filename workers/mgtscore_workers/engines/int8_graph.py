"""Traces any checkpoint into an OpenVINO graph, and turns its linear layers into int8."""

import warnings
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from mgtscore.errors import ModelError
from mgtscore_workers.engines.checkpoint import Checkpoint
from mgtscore_workers.engines.devices import int8_weight_bits
from mgtscore_workers.engines.engine import Window
from mgtscore_workers.engines.loading import load_network
from mgtscore_workers.engines.openvino_runtime import ops, ov, passes
from mgtscore_workers.engines.quantization import (
    ACTIVATION_STEPS,
    TINY,
    Floats,
    InputScaling,
    fit_scaling,
    quantize_weights,
)
from mgtscore_workers.engines.samples import sample_texts
from mgtscore_workers.engines.tokenizer import WindowTokenizer


def export(checkpoint: Checkpoint, path: Path) -> None:
    windows = WindowTokenizer(checkpoint)(sample_texts("calibration")).windows
    graph = _trace(checkpoint, max(windows, key=len))
    layers = _linear_layers(graph)
    for source, inputs in _observe(graph, list(layers), windows).items():
        _quantize(source, layers[source], inputs)
    ov.save_model(graph, path, compress_to_fp16=False)


def _trace(checkpoint: Checkpoint, window: Window) -> Any:
    network = load_network(checkpoint)
    ids = torch.from_numpy(np.stack([window, window])).long()
    mask = torch.ones_like(ids)
    # With nothing masked, transformers would trace a path that ignores the mask.
    mask[1, -1] = 0
    try:
        with warnings.catch_warnings(action="ignore"):
            graph = ov.convert_model(network, example_input=(ids, mask), input=[[-1, -1]] * 2)
    except Exception as error:
        raise ModelError(
            f"{checkpoint.name} can't be turned into an int8 graph.", "Choose another --precision."
        ) from error
    folding = passes.Manager()
    folding.register_pass(passes.ConstantFolding())
    folding.run_passes(graph)
    return graph


def _linear_layers(graph: Any) -> dict[Any, list[Any]]:
    """The products of a sequence with constant weights, grouped by the input that they share."""
    layers = defaultdict(list)
    for node in graph.get_ordered_ops():
        if node.get_type_name() == "MatMul" and not node.get_transpose_a():
            source, weights = node.input_values()
            is_constant = weights.get_node().get_type_name() == "Constant"
            if is_constant and (len(source.partial_shape), len(weights.partial_shape)) == (3, 2):
                layers[source].append(node)
    return layers


def _observe(graph: Any, sources: list[Any], windows: list[Window]) -> dict[Any, Floats]:
    """What each source gives for the windows, as tokens by channels."""
    spy = ov.Model(sources, graph.get_parameters())
    compiled = ov.Core().compile_model(spy, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    seen: list[list[Floats]] = [[] for _ in sources]
    for window in windows:
        ids = window[None].astype(np.int64)
        for rows, output in zip(seen, compiled([ids, np.ones_like(ids)]).values(), strict=True):
            rows.append(output[0])
    tokens = sum(map(len, windows))
    # What is computed for the first token alone costs little and matters most, so it stays fp32.
    return {
        source: np.concatenate(rows)
        for source, rows in zip(sources, seen, strict=True)
        if sum(map(len, rows)) == tokens
    }


def _quantize(source: Any, products: list[Any], inputs: Floats) -> None:
    matrices = [_weights_of(product) for product in products]
    scaling = fit_scaling(inputs, np.concatenate(matrices))
    rounded, token_steps = _rounded_tokens(source, scaling)
    for product, matrix in zip(products, matrices, strict=True):
        weights = quantize_weights(matrix, scaling, int8_weight_bits())
        # OpenVINO runs this pattern, a FakeQuantize times converted weights, as an integer product.
        dequantized = ops.multiply(ops.convert(ops.constant(weights.values), "f32"), weights.steps)
        shift = (-scaling.zero_point * weights.values.sum(1) * weights.steps[:, 0]).astype("f4")
        in_steps = ops.add(ops.matmul(rounded, dequantized, False, True), shift[None, None])
        result = ops.multiply(in_steps, token_steps)
        product.output(0).replace(ops.add(result, weights.bias[None, None]).output(0))


def _rounded_tokens(source: Any, scaling: InputScaling) -> tuple[Any, Any]:
    """Each token as whole steps of a size of its own, which no other token or text can change."""
    low = np.float32(-scaling.zero_point)
    high = low + ACTIVATION_STEPS
    centred = ops.subtract(source, scaling.centre[None, None]) if scaling.centre.any() else source
    scaled = ops.multiply(centred, 1 / scaling.spread[None, None])
    below = ops.divide(ops.reduce_min(scaled, [2], keep_dims=True), low)
    above = ops.divide(ops.reduce_max(scaled, [2], keep_dims=True), high)
    steps = ops.maximum(ops.maximum(below, above), np.float32(TINY))
    in_steps = ops.multiply(scaled, ops.divide(np.float32(1), steps))
    # Shifted to be unsigned: with only AVX2, a signed product is a hundred times slower.
    unsigned = np.float32(0), np.float32(ACTIVATION_STEPS)
    return ops.fake_quantize(in_steps, low, high, *unsigned, ACTIVATION_STEPS + 1), steps


def _weights_of(product: Any) -> Floats:
    """As outputs by channels."""
    weights: Floats = product.input_value(1).get_node().get_data()
    return weights if product.get_transpose_b() else weights.T
