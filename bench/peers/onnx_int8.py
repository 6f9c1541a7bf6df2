"""ONNX Runtime: its transformer optimiser's fusions, then dynamic int8 by the channel."""

from functools import partial

import onnxruntime

from mgtscore_workers.engines.builds import built
from peers.onnx_export import exported
from peers.processor import weight_bits


def load(task, streams, threads):
    path = task.checkpoint.build_path(f"peer-onnx-int{weight_bits()}.onnx")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(
        built(path, partial(_quantize, task.checkpoint)), options, ["CPUExecutionProvider"]
    )
    return lambda ids, mask: session.run(None, _inputs(session, ids, mask))[0]


def _inputs(session, *arrays):
    """The optimiser may have narrowed them to 32 bits."""
    return {
        each.name: array.astype("int32") if "int32" in each.type else array
        for each, array in zip(session.get_inputs(), arrays, strict=True)
    }


def _quantize(checkpoint, path):
    import onnx
    from onnxruntime.quantization import QuantType, quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model
    from transformers import AutoConfig

    config = AutoConfig.from_pretrained(checkpoint.folder)
    layers, heads = config.num_hidden_layers, config.num_attention_heads
    fused = optimize_model(str(exported(checkpoint)), "bert", heads, config.hidden_size)
    counts = fused.get_fused_operator_statistics()
    if counts["Attention"] != layers or counts["SkipLayerNormalization"] < 2 * layers:
        raise SystemExit(f"ONNX Runtime didn't fuse every layer, which would be unfair: {counts}")
    quantize_dynamic(
        fused.model,
        path,
        op_types_to_quantize=["MatMul", "Attention"],
        weight_type=QuantType.QInt8,
        per_channel=True,
        reduce_range=weight_bits() < 8,
        extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
    )
