"""Forward passes from token ids and their mask to logits."""

from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

# Where transformers keeps the query, key, value and output projections, the first norm, the
# feed-forward's two layers and their activation, and the second norm.
_BERT_PARTS = attrgetter(
    *(f"attention.self.{name}" for name in ("query", "key", "value")),
    *("attention.output.dense", "attention.output.LayerNorm"),
    *("intermediate.dense", "intermediate.intermediate_act_fn", "output.dense", "output.LayerNorm"),
)
_DISTILBERT_PARTS = attrgetter(
    *(f"attention.{name}_lin" for name in ("q", "k", "v", "out")),
    *("sa_layer_norm", "ffn.lin1", "ffn.activation", "ffn.lin2", "output_layer_norm"),
)


def classifier(model: Any) -> nn.Module:
    """The fastest exact forward pass for a sequence classifier of transformers."""
    config, base = model.config, model.base_model
    is_encoder = not getattr(config, "is_decoder", False)
    if config.model_type == "distilbert":
        head = nn.Sequential(model.pre_classifier, nn.ReLU(), model.classifier, nn.Flatten())
        return FirstToken(model, map(_DISTILBERT_PARTS, base.transformer.layer), head)
    if config.model_type == "bert" and is_encoder:
        head = nn.Sequential(base.pooler, model.classifier)
        return FirstToken(model, map(_BERT_PARTS, base.encoder.layer), head)
    if config.model_type in ("roberta", "xlm-roberta") and is_encoder:
        return FirstToken(model, map(_BERT_PARTS, base.encoder.layer), model.classifier)
    return Stock(model)


class FirstToken(nn.Module):
    """A BERT-like encoder whose last layer computes only the token that the head reads."""

    def __init__(self, model: Any, layers: Iterable[tuple[Any, ...]], head: nn.Module) -> None:
        super().__init__()
        self.embeddings = model.base_model.embeddings
        self.layers = nn.ModuleList(_Layer(model.config.num_attention_heads, p) for p in layers)
        self.head = head

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        hidden = self.embeddings(input_ids=ids)
        bias = (1 - mask[:, None, None, :].to(hidden.dtype)) * torch.finfo(hidden.dtype).min
        *layers, last = self.layers
        for layer in layers:
            hidden = layer(hidden, hidden, bias)
        logits: Tensor = self.head(last(hidden[:, :1], hidden, bias))
        return logits


class _Layer(nn.Module):
    def __init__(self, heads: int, parts: tuple[Callable[[Tensor], Tensor], ...]) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.output, self.first_norm = parts[:5]
        self.expand, self.activation, self.contract, self.second_norm = parts[5:]

    def forward(self, wanted: Tensor, hidden: Tensor, bias: Tensor) -> Tensor:
        """The next states of the `wanted` tokens, which attend to all of `hidden`."""
        projected = self.query(wanted), self.key(hidden), self.value(hidden)
        query, key, value = (
            torch.unflatten(x, 2, (self.heads, int(x.shape[2]) // self.heads)).transpose(1, 2)
            for x in projected
        )
        attended = scaled_dot_product_attention(query, key, value, bias).transpose(1, 2)
        wanted = self.first_norm(self.output(attended.flatten(2)) + wanted)
        return self.second_norm(self.contract(self.activation(self.expand(wanted))) + wanted)


class Stock(nn.Module):
    """transformers' own forward pass."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        if getattr(model.config, "pad_token_id", None) is None:
            # Decoders refuse a batch without one, though theirs are never padded here.
            model.config.pad_token_id = -1

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        logits: Tensor = self.model(input_ids=ids, attention_mask=mask, return_dict=True).logits
        return logits


class Pooled(nn.Module):
    """One logit from any backbone's last states: the desklib layout, and what `train` fits."""

    def __init__(self, backbone: Any, pooling: str = "mean") -> None:
        super().__init__()
        backbone.pooler = None  # BERT's own, which nothing here reads.
        self.model = backbone
        self.classifier = nn.Linear(backbone.config.hidden_size, 1)
        self.pooling = pooling

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        hidden = self.model(input_ids=ids, attention_mask=mask)[0].float()
        weights = mask[:, :, None].float()
        is_mean = self.pooling == "mean"
        logits: Tensor = self.classifier(
            (hidden * weights).sum(1) / weights.sum(1) if is_mean else hidden[:, 0]
        )
        return logits
