"""The parts of a BERT, DistilBERT or RoBERTa classifier, under names that they all share."""

from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

from torch import Tensor, nn

from mgtscore_workers.engines.networks import Pooled

_BERT_LAYER = attrgetter(
    *(f"attention.self.{name}" for name in ("query", "key", "value")),
    *("attention.output.dense", "attention.output.LayerNorm"),
    *("intermediate.dense", "output.dense", "output.LayerNorm"),
)
_DISTILBERT_LAYER = attrgetter(
    *(f"attention.{name}_lin" for name in ("q", "k", "v", "out")),
    *("sa_layer_norm", "ffn.lin1", "ffn.lin2", "output_layer_norm"),
)


class Layer(NamedTuple):
    query: nn.Linear
    key: nn.Linear
    value: nn.Linear
    output: nn.Linear
    first_norm: nn.LayerNorm
    expand: nn.Linear
    """GELU follows it."""
    contract: nn.Linear
    second_norm: nn.LayerNorm


@dataclass(frozen=True)
class Anatomy:
    words: Tensor
    positions: Tensor
    """With the first token type's embedding added."""
    pad_position: int | None
    """RoBERTa's kin put the token of this id at this position, and count the others on from it."""
    embedding_norm: nn.LayerNorm
    heads: int
    layers: list[Layer]
    reads_mean: bool
    """Whether the head reads the mean of all tokens, and not just the first."""
    head: nn.Sequential
    """Of Linear, ReLU and Tanh modules."""


def dissect(network: Any) -> Anatomy:
    """What `load_network` gave, for a checkpoint that `is_bert_like`."""
    is_pooled, model = isinstance(network, Pooled), network.model
    base, kind = model.base_model, model.config.model_type
    embeddings = base.embeddings
    positions = embeddings.position_embeddings.weight
    if kind == "distilbert":
        layers = map(_DISTILBERT_LAYER, base.transformer.layer)
    else:
        layers = map(_BERT_LAYER, base.encoder.layer)
        positions = positions + embeddings.token_type_embeddings.weight[0]
    return Anatomy(
        words=embeddings.word_embeddings.weight,
        positions=positions,
        pad_position=embeddings.padding_idx if "roberta" in kind else None,
        embedding_norm=embeddings.LayerNorm,
        heads=model.config.num_attention_heads,
        layers=[Layer(*parts) for parts in layers],
        reads_mean=is_pooled and network.pooling == "mean",
        head=nn.Sequential(network.classifier) if is_pooled else _head(model, kind),
    )


def _head(model: Any, kind: str) -> nn.Sequential:
    if kind == "distilbert":
        return nn.Sequential(model.pre_classifier, nn.ReLU(), model.classifier)
    if kind == "bert":
        return nn.Sequential(model.bert.pooler.dense, nn.Tanh(), model.classifier)
    return nn.Sequential(model.classifier.dense, nn.Tanh(), model.classifier.out_proj)
