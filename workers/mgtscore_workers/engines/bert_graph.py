"""The BERT family's forward pass as an ONNX graph, with no mask and no work that isn't read."""

from pathlib import Path

from onnx import TensorProto
from torch import Tensor, nn

from mgtscore_workers.engines.anatomy import Anatomy, Layer, dissect
from mgtscore_workers.engines.checkpoint import Checkpoint
from mgtscore_workers.engines.loading import load_network
from mgtscore_workers.engines.onnx_writing import FUSED, Writer, empty_model, save

_ACTIVATIONS: dict[type, str] = {nn.ReLU: "Relu", nn.Tanh: "Tanh"}


def export(checkpoint: Checkpoint, folder: Path) -> None:
    model = empty_model()
    _Bert(Writer(model, "bert"), dissect(load_network(checkpoint))).write()
    save(model, folder)


class _Bert:
    """States are windows by tokens by channels."""

    def __init__(self, op: Writer, anatomy: Anatomy) -> None:
        self._op = op
        self._anatomy = anatomy

    def write(self) -> None:
        op, anatomy = self._op, self._anatomy
        states = self._embedded()
        *layers, last = anatomy.layers
        for layer in layers:
            states = self._layer(layer, states, self._attended(layer, states))
        if anatomy.reads_mean:
            states = self._layer(last, states, self._attended(last, states))
            states = op("ReduceMean", states, [1])
        else:
            first = op("Gather", states, [0], axis=1)
            states = self._layer(last, first, self._attended_by(first, last, states))
        for part in anatomy.head:
            if isinstance(part, nn.Linear):
                states = self._linear(part, states)
            else:
                states = op(_ACTIVATIONS[type(part)], states)
        op("Squeeze", states, [1], result="logits")

    def _embedded(self) -> str:
        op, anatomy = self._op, self._anatomy
        if (pad := anatomy.pad_position) is None:
            positions = op("Range", 0, op("Gather", op("Shape", "ids"), 1), 1)
        else:
            counts = op("Cast", op("Not", op("Equal", "ids", pad)), to=TensorProto.INT64)
            positions = op("Add", op("Mul", op("CumSum", counts, 1), counts), pad)
        words = op("Gather", anatomy.words, "ids")
        return self._norm(anatomy.embedding_norm, words, op("Gather", anatomy.positions, positions))

    def _attended(self, layer: Layer, states: str) -> str:
        """A key's bias moves all of a query's scores alike, and a value's is added later."""
        key, value = (
            self._op("MatMul", states, each.weight.T) for each in (layer.key, layer.value)
        )
        query = self._linear(layer.query, states)
        heads = self._anatomy.heads
        return self._op("MultiHeadAttention", query, key, value, num_heads=heads, domain=FUSED)

    def _attended_by(self, first: str, layer: Layer, states: str) -> str:
        """For one query, the key and value weights are applied once, and not to every token."""
        op, heads = self._op, self._anatomy.heads
        keys, values = (
            each.weight.view(heads, -1, each.in_features) for each in (layer.key, layer.value)
        )
        width = keys.shape[1]
        query = op("Reshape", self._linear(layer.query, first), [0, heads, 1, width])
        probes = op("Squeeze", op("MatMul", query, keys / width**0.5), [2])
        shares = op("Softmax", op("FusedMatMul", probes, states, transB=1, domain=FUSED))
        mixed = op("Unsqueeze", op("MatMul", shares, states), [2])
        return op("Reshape", op("MatMul", mixed, values.mT), [0, 1, heads * width])

    def _layer(self, layer: Layer, states: str, attended: str) -> str:
        bias = layer.output(layer.value.bias)
        states = self._norm(layer.first_norm, self._linear(layer.output, attended, bias), states)
        expanded = self._op("Gelu", self._linear(layer.expand, states), domain=FUSED)
        return self._norm(layer.second_norm, self._linear(layer.contract, expanded), states)

    def _linear(self, linear: nn.Linear, states: str, bias: Tensor | None = None) -> str:
        product = self._op("MatMul", states, linear.weight.T)
        return self._op("Add", product, linear.bias if bias is None else bias)

    def _norm(self, norm: nn.LayerNorm, *terms: str) -> str:
        total = self._op("Add", *terms)
        return self._op("LayerNormalization", total, norm.weight, norm.bias, epsilon=norm.eps)
