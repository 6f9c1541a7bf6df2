"""DeBERTa v1, v2 and v3 as a BERT whose attention also reads distances."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers.activations import ACT2FN

from mgtscore_workers.engines.anatomy import Anatomy, Layer
from mgtscore_workers.engines.networks import Pooled
from mgtscore_workers.engines.packed.weights import (
    TILE,
    Affine,
    Convolution,
    Distances,
    Norm,
    Place,
)

# DeBERTa divides its three terms by sqrt(3 * head size). With the 3 in the queries' weights,
# it scales as any attention does.
_SCALE = 3**-0.5


def is_usual_deberta(config: Any) -> bool:
    """Whether it is built as the published ones are. The format allows much else."""
    if config.model_type not in ("deberta", "deberta-v2"):
        return False
    usual = {
        "relative_attention": True,
        "hidden_act": "gelu",
        "talking_head": False,
        "conv_groups": 1,
        "embedding_size": config.hidden_size,
        "attention_head_size": config.hidden_size // config.num_attention_heads,
    }
    return (
        all(getattr(config, name, value) == value for name, value in usual.items())
        and sorted(config.pos_att_type or []) == ["c2p", "p2c"]
        and config.num_hidden_layers > 1
    )


def dissect_deberta(network: Any, longest: int) -> Anatomy:
    is_pooled, model = isinstance(network, Pooled), network.model
    config, embeddings = model.config, model.base_model.embeddings
    positions = torch.zeros(longest, config.hidden_size)
    if embeddings.position_embeddings is not None:
        positions += embeddings.position_embeddings.weight[:longest]
    if embeddings.token_type_embeddings is not None:
        positions += embeddings.token_type_embeddings.weight[0]
    if is_pooled:
        head = [network.classifier]
    else:
        head = [model.pooler.dense, ACT2FN[config.pooler_hidden_act], model.classifier]
    return Anatomy(
        words=embeddings.word_embeddings.weight,
        positions=positions,
        pad_position=None,
        embedding_norm=_norm(embeddings, config),
        heads=config.num_attention_heads,
        layers=[_layer(layer, config) for layer in model.base_model.encoder.layer],
        reads_mean=is_pooled and network.pooling == "mean",
        head=nn.Sequential(*head),
    )


def distances_of(model: Any, longest: int) -> list[Distances]:
    """For each layer. transformers projects them anew for each batch, though they never change."""
    encoder, heads = model.base_model.encoder, model.config.num_attention_heads
    reach = -(-longest // TILE) * TILE
    embeddings = encoder.get_rel_embedding()
    span = len(embeddings) // 2
    # The bucket of each distance by which a query follows its key, from 1 - reach to reach.
    buckets = encoder.get_rel_pos(torch.empty(1, 1), torch.empty(reach + 1, 1)).flatten()
    buckets = torch.cat([-buckets[1:reach].flip(0), buckets])

    def table(projection: nn.Linear, buckets: Tensor) -> Tensor:
        rows: Tensor = projection(embeddings)[(span + buckets).clamp(0, 2 * span - 1)]
        return rows.view(2 * reach, heads, -1).transpose(0, 1)

    projections = [_position_projections(layer.attention.self) for layer in encoder.layer]
    return [
        Distances(table(keys, -buckets), table(queries, buckets) * _SCALE)
        for queries, keys in projections
    ]


def convolution_of(model: Any, place: Place) -> Convolution | None:
    layer = getattr(model.base_model.encoder, "conv", None)
    if layer is None:
        return None
    taps = Affine(place(layer.conv.weight.transpose(1, 2).flatten(1)), place(layer.conv.bias))
    return Convolution(taps, ACT2FN[layer.conv_act], Norm.of(place, layer.LayerNorm))


def _position_projections(attention: Any) -> tuple[nn.Linear, nn.Linear]:
    """To queries, and to keys."""
    if hasattr(attention, "in_proj"):
        return attention.pos_q_proj, attention.pos_proj
    if attention.share_att_key:
        return attention.query_proj, attention.key_proj
    return attention.pos_query_proj, attention.pos_key_proj


def _layer(layer: Any, config: Any) -> Layer:
    attention = layer.attention.self
    if hasattr(attention, "in_proj"):  # v1 has one matrix, which goes head by head.
        by_head = attention.in_proj.weight.unflatten(0, (config.num_attention_heads, 3, -1))
        weights = by_head.transpose(0, 1).flatten(1, 2)
        biases = [attention.q_bias, torch.zeros_like(attention.q_bias), attention.v_bias]
    else:
        linears = attention.query_proj, attention.key_proj, attention.value_proj
        weights, biases = [each.weight for each in linears], [each.bias for each in linears]
    return Layer(
        query=_linear(weights[0] * _SCALE, biases[0] * _SCALE),
        key=_linear(weights[1], biases[1]),
        value=_linear(weights[2], biases[2]),
        output=layer.attention.output.dense,
        first_norm=_norm(layer.attention.output, config),
        expand=layer.intermediate.dense,
        contract=layer.output.dense,
        second_norm=_norm(layer.output, config),
    )


def _linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    linear = nn.Linear(weight.shape[1], len(weight), device="meta")
    linear.load_state_dict({"weight": weight, "bias": bias}, assign=True)
    return linear


def _norm(owner: Any, config: Any) -> nn.LayerNorm:
    """v1 has a class of its own for the same arithmetic."""
    norm = nn.LayerNorm(config.hidden_size, config.layer_norm_eps)
    norm.load_state_dict(owner.LayerNorm.state_dict())
    return norm
